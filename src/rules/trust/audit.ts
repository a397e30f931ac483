// The chance that a claim is re-run.

import type { Flag } from "../../generated/types.js";
import type { Policy } from "../../policy/policy.js";
import { patchKey } from "../../records/keys.js";
import type { Entry } from "../../records/record.js";
import { plural, shortId } from "../../text/plain.js";
import { type Standing, standingOf } from "../actors.js";
import { claimState } from "../claims/claims.js";
import { DEFAULT_CLASS, toleranceOf } from "../claims/classes.js";
import { memo } from "../memo.js";
import { getOf, type World } from "../world.js";
import { auditSettings, dossierOf } from "./dossier.js";
import { isOwed, MOVES_THE_BAR, tags, trustView, type Who, whoOf } from "./samples.js";
import { type Dossier, probationOf, type Rate, scoreOf } from "./score.js";

/** A claim's change as the verifier sees it. */
export interface SeenChange {
  tree: string;
  patch: string | undefined;
  classes: string[];
  flags?: Flag[];
}

export interface Chance {
  p: number;
  why: string;
}

export const percent = (share: number): string => `${Number((100 * share).toFixed(1))}%`;

const always = (why: string): Chance => ({ p: 1, why });

/** Where a change has several classes, the highest chance wins. */
export function chanceOfCheck(world: World, claim: Entry<"claim">, change: SeenChange): Chance {
  const { policy, now } = world;
  const who = whoOf(claim.actor);
  const tolerance = toleranceOf(policy, change.classes);
  const bar = whyAlways(world, who, standingOf(policy, claim), tolerance) ?? whyThisChange(world, claim, change);
  if (bar) return always(bar);
  return (change.classes.length > 0 ? change.classes : [DEFAULT_CLASS])
    .map((cls) => earnedChance(policy, dossierOf(world, who, cls), who, tolerance, now.getTime()))
    .map(({ p, why }) => ({ p, why }))
    .reduce((highest, chance) => (chance.p > highest.p ? chance : highest));
}

/** What makes every claim by this actor be checked, however good their record. */
export function whyAlways(world: World, { name }: Who, standing: Standing, tolerance: number): string | undefined {
  const { records, policy } = world;
  if (tolerance === 0) return "the tolerance is 0";
  if (standing === "borrowed") return "not signed by a key of that name";
  if (standing === "unsigned" && !auditSettings(policy).unsigned)
    return "unsigned: the policy lists no key for this name, and audit.unsigned is off";
  const [owed] = records.rows(trustView, policy, tags.owed(name), { limit: 1, oldestFirst: true });
  const id = owed && shortId(owed.subject);
  return id && `claim ${id} was drawn and has neither pass nor fail (git loop verify ${id})`;
}

function whyThisChange(
  world: World,
  claim: Entry<"claim">,
  { tree, patch, flags = [] }: SeenChange,
): string | undefined {
  // A failure on other code than the claimed may not count against the claimant, who could then try their luck for free.
  if (claim.body.subject?.tree !== tree) return "the code is not the code that was claimed";
  const flag = flags.find(({ kind }) => MOVES_THE_BAR.includes(kind));
  if (flag) return flag.message;
  const twin = patch && doubtedTwin(world, patch);
  return twin ? `claim ${shortId(twin.id)} to the same change has failed, or awaits its check` : undefined;
}

/** A claim to this very change, under any name, that failed or was drawn and not yet judged. */
export const doubtedTwin = (basis: Pick<World, "records" | "policy">, patch: string): Entry<"claim"> | undefined =>
  memo(basis, `doubted ${patch}`, () => firstDoubted(basis, patch));

function firstDoubted(basis: Pick<World, "records" | "policy">, patch: string): Entry<"claim"> | undefined {
  const { records } = basis;
  const judgements = [...records.find(patchKey(patch), "draw"), ...records.find(patchKey(patch), "verdict")];
  return [...new Set(judgements.flatMap(({ about = [] }) => about))]
    .flatMap((id) => getOf(records, id, "claim") ?? [])
    .find((twin) => {
      const state = claimState(basis, twin);
      return state.failures.length > 0 || isOwed(state);
    });
}

/** What the record alone earns: `p = max(floor, 1 − tolerance / U)`, once probation is over. */
export function earnedChance(
  policy: Policy,
  dossier: Dossier,
  who: Who,
  tolerance: number,
  now: number,
): Chance & Rate {
  const { floor, probation: length, priorWeight } = auditSettings(policy);
  const rate = scoreOf(dossier, who, priorWeight, now);
  const probation = probationOf(dossier, who, length);
  if (probation) {
    const cause = probation.cause === "newcomer" ? "as a newcomer" : "after a failure";
    return { ...rate, ...always(`on probation ${cause}: ${plural(probation.left, "pass", "passes")} to go`) };
  }
  const [, upper] = rate.interval;
  // Rounded up, so that a record holds a short number and the bound still holds.
  const p = Math.max(floor, Math.ceil(1000 * (1 - tolerance / upper)) / 1000);
  const why = `up to ${percent(upper)} of claims may be false, and ${percent(tolerance)} may go unchecked`;
  return { ...rate, p, why: p === floor ? `the floor: up to ${percent(upper)} of claims may be false` : why };
}

// What each claim, violation and import adds to a track record.

import type { Actor, Proof } from "../../generated/types.js";
import type { Policy } from "../../policy/policy.js";
import { patchKey, treeKey } from "../../records/keys.js";
import { type Entry, oldestFirst } from "../../records/record.js";
import { fold, shortId } from "../../text/plain.js";
import { isAuthentic, isSameActor, may } from "../actors.js";
import { type ClaimState, claimState } from "../claims/claims.js";
import { DEFAULT_CLASS, GRAVE_FLAGS } from "../claims/classes.js";
import { countingBasis } from "../definitions.js";
import { memo } from "../memo.js";
import { about, getOf, type Records, type Row, type View } from "../world.js";

/** At or under this chance of a check an actor is trusted: most of their claims are not looked at. */
export const TRUSTED = 0.5;

/** The parts of an identity that a record is kept by, in the form in which they are compared. */
export interface Who {
  name: string;
  model?: string;
  instructions?: string;
}

export const whoOf = ({ name, model, instructions }: Omit<Actor, "kind">): Who => ({
  name: fold(name),
  model: model ? fold(model) : undefined,
  instructions: instructions && shortId(instructions),
});

/** One judged claim or, from a track record that was imported, many. */
export interface Sample extends Who {
  /** By the judge's clock, in milliseconds. */
  time: number;
  /** Equal for samples of the same work. */
  work: string;
  passed: number;
  failed: number;
  /** The chance that it had of being checked, if there was a draw. */
  p?: number;
  /** What running it took. */
  ms?: number;
  proof?: Proof;
}

export const tags = {
  /** Every name with a claim or an import, in no useful order. */
  names: "names",
  all: (name: string) => `all\n${name}`,
  samples: (name: string, cls: string) => `samples\n${cls}\n${name}`,
  model: (model: string, cls: string) => `model\n${cls}\n${model}`,
  imported: (name: string, cls: string) => `imported\n${cls}\n${name}`,
  importOf: (name: string, work: string) => `import\n${work}\n${name}`,
  drawn: (name: string, cls: string) => `drawn\n${cls}\n${name}`,
  notReRun: (name: string, cls: string) => `not-re-run\n${cls}\n${name}`,
  /** Drawn for a check, with neither pass nor fail so far. */
  owed: (name: string) => `owed\n${name}`,
  violations: (name: string) => `violations\n${name}`,
};

const NAME = "name:";

type Rows = Omit<Row<Sample | number | null>, "subject">[];

/** Tags of samples hold a `Sample`, `drawn` holds the draw's `p`, and the others nothing. */
export const trustView: View<Sample | number | null> = {
  name: "trust",
  basis: countingBasis,
  types: ["claim", "verdict", "draw", "violation"],
  subjectsOf(entry, records, isNew) {
    const own = ownSubjects(entry);
    const twins = (verdicts: Entry<"verdict">[]) =>
      verdicts.flatMap(codeKeysOf).flatMap((key) => (isNew(key) ? claimsJudgedOn(records, key) : []));
    if (entry.type === "claim") return [...own, ...twins(about(records, entry.id, "verdict"))];
    if (own.length > 0) return own;
    return [...(entry.about ?? []), ...(entry.type === "verdict" ? twins([entry]) : [])];
  },
  *candidates(records) {
    for (const type of ["claim", "violation", "verdict"] as const) {
      for (const entry of records.newest({ type })) yield* ownSubjects(entry);
    }
  },
  rowsOf(subject, records, policy) {
    if (subject.startsWith(NAME)) return [{ tag: tags.names, at: "", value: null }];
    const entry = records.get(subject);
    if (!entry || !isAuthentic(policy, entry)) return [];
    if (entry.type === "claim") return claimRows(records, policy, claimState({ records, policy }, entry));
    if (entry.type === "verdict") return importRows(policy, entry);
    if (entry.type !== "violation") return [];
    return [{ tag: tags.violations(fold(entry.actor.name)), at: entry.at, value: null }];
  },
};

/** A claim, a violation and an import each have rows of their own. Other records only bear on a claim's. */
function ownSubjects(entry: Entry): string[] {
  if (entry.type === "violation") return [entry.id];
  const imported = entry.type === "verdict" && entry.body.kind === "import" ? entry.body.imported : undefined;
  const claimant = entry.type === "claim" ? entry.actor : imported?.claimant;
  return claimant ? [entry.id, NAME + fold(claimant.name)] : [];
}

export const namesIn = (records: Records, policy: Policy): string[] =>
  records.rows(trustView, policy, tags.names, { oldestFirst: true }).map(({ subject }) => subject.slice(NAME.length));

/** The claimant chooses the base, and so the patch: the tree must be compared as well. */
const codeKeysOf = ({ body: { tree, patch } }: Entry<"verdict">): string[] => [
  ...(tree ? [treeKey(tree)] : []),
  ...(patch ? [patchKey(patch)] : []),
];

const claimsJudgedOn = (records: Records, key: string): string[] =>
  memo({ records }, `judged on ${key}`, () => [
    ...new Set(records.find(key, "verdict").flatMap((verdict) => verdict.about ?? [])),
  ]);

export const isOwed = ({ draws, runs, reviews }: ClaimState): boolean =>
  draws.some(({ body }) => body.checked) &&
  ![...runs, ...reviews].some(({ body }) => ["pass", "fail", "waived"].includes(body.result));

function claimRows(records: Records, policy: Policy, state: ClaimState): Rows {
  const { claim, draws, runs } = state;
  const who = whoOf(claim.actor);
  const classes = classesSeen([...runs, ...state.reviews, ...draws]);
  const forClasses = (tag: (key: string, cls: string) => string, key: string) => classes.map((cls) => tag(key, cls));
  const rows: Rows = [];
  const add = (names: string[], at: string, value: Sample | number | null = null) =>
    rows.push(...names.map((tag) => ({ tag, at, value })));

  const [draw] = draws;
  if (draw) add(forClasses(tags.drawn, who.name), draw.at, draw.body.p);
  if (draw && isOwed(state)) add([tags.owed(who.name)], draw.at);
  if (draw && draws.every(({ body }) => !body.checked) && runs.length === 0)
    add(forClasses(tags.notReRun, who.name), draw.at);

  const verdict = decidingVerdict(state);
  if (!verdict || isRepeat(records, policy, claim, verdict)) return rows;
  const failed = Number(verdict.body.result === "fail");
  const attempts = (verdict.body.runs ?? []).flatMap((run) => run.attempts);
  const where = [tags.all(who.name), ...forClasses(tags.samples, who.name)];
  add(who.model ? [...where, ...forClasses(tags.model, who.model)] : where, verdict.at, {
    name: who.name,
    model: who.model,
    instructions: who.instructions,
    time: Date.parse(verdict.at),
    work: (verdict.body.tree ?? claim.id).slice(-16),
    passed: 1 - failed,
    failed,
    p: draw?.body.p,
    proof: verdict.body.proof,
    ms: attempts.reduce((sum, { ms }) => sum + ms, 0),
  });
  return rows;
}

function classesSeen(judgements: readonly Entry<"verdict" | "draw">[]): string[] {
  const classes = new Set(judgements.flatMap(({ body }) => body.classes ?? []));
  return classes.size > 0 ? [...classes] : [DEFAULT_CLASS];
}

/** A pass shows little when the change also altered what passing means. */
export const MOVES_THE_BAR = [
  ...GRAVE_FLAGS,
  "policy-edited",
  "scripts-edited",
  "ci-edited",
  "tests-removed",
  "tests-skipped",
];

/** Any failure counts. A pass counts only for a real change that met one of the policy's checks. */
function decidingVerdict({ failures, flakyTrees, runs }: ClaimState): Entry<"verdict"> | undefined {
  if (failures.length > 0) return failures.toSorted(oldestFirst)[0];
  if (flakyTrees.length > 0) return undefined;
  return runs.find(
    ({ body }) =>
      body.result === "pass" &&
      body.patch &&
      body.runs?.some(({ check }) => check !== undefined) &&
      !body.flags?.some(({ kind }) => MOVES_THE_BAR.includes(kind)),
  );
}

interface Decided {
  claim: Entry<"claim">;
  verdict: Entry<"verdict">;
}

const isFailure = ({ verdict }: Decided): number => Number(verdict.body.result === "fail");

const outranks = (a: Decided, b: Decided): boolean =>
  (isFailure(b) - isFailure(a) || oldestFirst(a.verdict, b.verdict) || oldestFirst(a.claim, b.claim)) < 0;

/** Of an actor's claims on the same code, one speaks for all: the first to fail, or else the first to pass. */
function isRepeat(records: Records, policy: Policy, claim: Entry<"claim">, verdict: Entry<"verdict">): boolean {
  return codeKeysOf(verdict).some((key) => {
    const ids = claimsJudgedOn(records, key);
    if (ids.every((id) => id === claim.id)) return false;
    const speakers = memo({ records, policy }, `speakers on ${key}`, () => speakersAmong(records, policy, ids));
    const speaker = speakers.get(fold(claim.actor.name));
    return speaker !== undefined && outranks(speaker, { claim, verdict });
  });
}

/** By actor. */
function speakersAmong(records: Records, policy: Policy, ids: readonly string[]): Map<string, Decided> {
  const speakers = new Map<string, Decided>();
  for (const claim of ids.flatMap((id) => getOf(records, id, "claim") ?? [])) {
    const verdict = isAuthentic(policy, claim) && decidingVerdict(claimState({ records, policy }, claim));
    const best = speakers.get(fold(claim.actor.name));
    if (verdict && (!best || outranks({ claim, verdict }, best)))
      speakers.set(fold(claim.actor.name), { claim, verdict });
  }
  return speakers;
}

/** An import is a verifier's word, so it counts where that verifier's verdict would. */
function importRows(policy: Policy, { id, at, actor, body }: Entry<"verdict">): Rows {
  const { claimant, work = id, tally } = body.imported ?? {};
  if (body.kind !== "import" || !claimant) return [];
  if (!may(policy, actor.name, "verify") || isSameActor(policy, actor.name, claimant.name)) return [];
  const who = whoOf(claimant);
  const counts = tally ?? { passed: Number(body.result === "pass"), failed: Number(body.result === "fail") };
  const value: Sample = { ...who, time: Date.parse(at), work, passed: counts.passed, failed: counts.failed };
  const where = [...new Set(body.classes?.length ? body.classes : [DEFAULT_CLASS])].flatMap((cls) => [
    tags.imported(who.name, cls),
    ...(who.model ? [tags.model(who.model, cls)] : []),
  ]);
  return [tags.importOf(who.name, work), ...where].map((tag) => ({ tag, at, value }));
}

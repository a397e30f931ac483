// Which records are erased, and what stands in their place. Every clone decides this for itself, from the records.

import type { Actor, Signature } from "../generated/types.js";
import type { Policy } from "../policy/policy.js";
import { aliasKey, entityKey } from "../records/entity-keys.js";
import { entityMark } from "../records/marks.js";
import { canonical, type Entry, idOf, oldestFirst, type Stored } from "../records/record.js";
import { poolSignatures } from "../records/signatures.js";
import { type Erasable, skeletonOf } from "../records/skeleton.js";
import { checkRecord } from "../records/validate.js";
import { fold } from "../text/plain.js";
import { isAuthentic, isGranted, mayApprove } from "./actors.js";
import { replacing } from "./layered.js";
import { groupBy, memo } from "./memo.js";
import { about, type Records } from "./world.js";

type Erasure = Entry<"erasure">;

/** A reviewer may, unless the policy calls them an agent. While it names none, any person. */
export const mayErase = (policy: Policy, actor: Actor): boolean =>
  mayApprove(policy, actor) ||
  (isGranted(policy, actor.name, "review") && policy.actors.get(fold(actor.name))?.kind !== "agent");

export interface Erased {
  standIn: Entry<Erasable>;
  /** Whether the erasure was made by right. Only then is the original dropped and refused. */
  rightful: boolean;
  /** Where the records still hold it. */
  original: Entry<Erasable> | undefined;
}

/** By the erased record's id. `records` are as stored, without stand-ins. */
export function erasedIn(records: Records, policy: Policy): Map<string, Erased> {
  const byTarget = groupBy(records.newest({ type: "erasure" }), ({ about }) => about?.[0] ?? "");
  const erased = new Map<string, Erased>();
  const isRightful = ({ erasure, shape }: Offer) =>
    (mayErase(policy, erasure.actor) && isAuthentic(policy, erasure)) ||
    causesOf(shape).some((cause) => erased.get(cause)?.rightful);
  const offered = [...byTarget].map(([id, erasures]) => ({ id, erasures, ...offersFor(records, id, erasures) }));
  // What only quotes another record comes last, since its right is that record's.
  const quotes = ({ offers }: (typeof offered)[number]) => Number(offers.some(({ shape }) => causesOf(shape).length));
  for (const { id, erasures, original, offers } of offered.sort((a, b) => quotes(a) - quotes(b))) {
    const byRight = offers.find(isRightful);
    const chosen = byRight ?? (original ? undefined : offers[0]);
    if (!chosen) continue;
    const bare = { ...chosen.shape, id, erased: chosen.erasure.id };
    // Nobody vouches for this skeleton, as when its eraser has left the policy. It may keep a failure, and prove no more.
    const sigs = byRight || isFailure(bare) ? erasures.flatMap(({ body }) => body.signatures ?? []) : [];
    const standIn = poolSignatures(bare, { ...bare, sigs: [...sigs, ...(original?.sigs ?? [])] }) ?? bare;
    erased.set(id, { standIn, rightful: byRight !== undefined, original });
  }
  return erased;
}

/** Erasures that drop nothing: their writer lacks the right, or their skeleton is not the record's. */
export function ignoredErasures(records: Records, policy: Policy): Erasure[] {
  const erased = erasedIn(records, policy);
  const all = [...records.newest({ type: "erasure" })];
  return all.filter(({ about = [], body }) => body.skeleton && !erased.get(about[0] ?? "")?.rightful);
}

interface Offer {
  erasure: Erasure;
  shape: Entry<Erasable>;
}

/** The skeletons that could be this record's: a failure first, so that a second erasure cannot undo one, then the oldest. */
function offersFor(records: Records, id: string, erasures: Erasure[]) {
  const held = records.get(id);
  const original = held?.type === "erasure" ? undefined : held;
  if (!original && records.idsFrom(id, 1).length > 0) return { original, offers: [] };
  const offers = erasures.toSorted(oldestFirst).flatMap((erasure): Offer[] => {
    const { skeleton, setup } = erasure.body;
    const { record } = checkRecord(skeleton);
    if (!record || !("type" in record) || record.type === "erasure" || record.sigs) return [];
    if (original && canonical(skeleton) !== canonical(skeletonOf(original, setup))) return [];
    return [{ erasure, shape: record }];
  });
  return { original, offers: offers.sort((a, b) => Number(isFailure(b.shape)) - Number(isFailure(a.shape))) };
}

const isFailure = (entry: Entry): boolean =>
  entry.type === "verdict" ? entry.body.result === "fail" : entry.type === "attempt" || entry.type === "violation";

/** The records whose words one of our own making quotes. */
function causesOf(entry: Entry): string[] {
  if (entry.type === "escalation") return entry.about ?? [];
  return entry.type === "correction" ? [entry.body.winner] : [];
}

/** The records as rules see them: each erased one is its skeleton, under its own id and with its own signatures. */
export function withErasures(records: Records, policy: Policy): Records {
  const erased = erasedIn(records, policy);
  if (erased.size === 0) return records;
  const spelled = speller(records, erased);
  const standIns = [...erased.values()].map(({ standIn }): Entry => {
    if (standIn.type !== "observation" && standIn.type !== "correction") return standIn;
    const { entity, alias } = standIn.body as { entity: string; alias?: string };
    const names = { entity: spelled(entity) ?? entity, ...(alias && { alias: spelled(alias) ?? alias }) };
    return { ...standIn, body: { ...standIn.body, ...names } } as Entry;
  });
  return replacing(records, standIns);
}

/** An entity's name is gone only when no observation that is left has it. */
function speller(records: Records, erased: ReadonlyMap<string, Erased>): (mark: string) => string | undefined {
  const known = new Map<string, string | undefined>();
  return (mark) => (known.has(mark) ? known : known.set(mark, spellingOf(records, erased, mark))).get(mark);
}

function spellingOf(records: Records, erased: ReadonlyMap<string, Erased>, mark: string): string | undefined {
  for (const key of [entityKey(mark), aliasKey(mark)]) {
    for (const { id, body } of records.newest({ key, type: "observation" })) {
      const name = [body.entity, body.alias].find((each) => each && each !== mark && entityMark(each) === mark);
      if (name && !erased.has(id)) return name;
    }
  }
  return undefined;
}

/** What a ledger must do about its erasures. */
export interface Purge {
  /** The records to drop. */
  originals: Entry<Erasable>[];
  /** The records to add first, so that nothing but text is lost. Every clone makes the same ones. */
  keepsakes: Erasure[];
  /** For each of `originals`, its erasure's id. */
  erasures: Map<string, string>;
}

export function duePurge(records: Records, policy: Policy): Purge {
  const erased = erasedIn(records, policy);
  const spelled = speller(records, erased);
  const purge: Purge = { originals: [], keepsakes: [], erasures: new Map() };
  const drop = (original: Entry<Erasable>, erasure: string) => {
    purge.originals.push(original);
    purge.erasures.set(original.id, erasure);
  };
  for (const [id, { standIn, rightful, original }] of erased) {
    if (!rightful) continue;
    if (original) {
      drop(original, standIn.erased ?? "");
      const sigs = about(records, id, "erasure").flatMap(({ body }) => body.signatures ?? []);
      if (poolSignatures({ ...original, sigs }, original)) purge.keepsakes.push(signaturesKept(standIn));
    }
    const name = standIn.type === "observation" && !spelled(standIn.body.entity) ? standIn.body.entity : undefined;
    const quoting = [
      ...about(records, id, "escalation").filter(({ body }) => !body.message.includes("[erased")),
      ...(name ? (correctionsNaming(records, name).get(id) ?? []) : []),
    ];
    for (const quote of quoting) {
      if (!causesOf(quote).includes(id) || erased.has(quote.id) || purge.erasures.has(quote.id)) continue;
      const why = "it quoted an erased record";
      const erasure = ourOwn(quote, { why, skeleton: skeletonOf(quote, undefined) });
      purge.keepsakes.push(erasure);
      drop(quote, erasure.id);
    }
  }
  return purge;
}

/** The corrections that still spell an erased name, by the winner that they quote. */
const correctionsNaming = (records: Records, mark: string) =>
  memo({ records }, `corrections naming ${mark}`, () =>
    groupBy(
      records.find(entityKey(mark), "correction").filter(({ body }) => body.entity !== mark),
      ({ body }) => body.winner,
    ),
  );

/** Brings an erased record signatures that its erasure lacks. They prove themselves, so it needs no right. */
export const signaturesKept = (entry: Pick<Entry, "id" | "at"> & { sigs?: Signature[] }): Erasure =>
  ourOwn(entry, { why: "more signatures of an erased record", signatures: entry.sigs ?? [] });

function ourOwn({ id, at }: Pick<Entry, "id" | "at">, body: Erasure["body"]): Erasure {
  const actor = { name: "git-loop", kind: "ci" } as const;
  const stored: Stored<"erasure"> = { v: 1, type: "erasure", at, about: [id], actor, body };
  return { id: idOf(stored), ...stored };
}

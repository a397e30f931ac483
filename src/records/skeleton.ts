// What is left of an erased record. Only what is listed here stays, so a new field is free text until it is listed.
// Clones compare skeletons: once released, a change to what these lists give needs a new field in the erasure to name it.
import { ERASED, entityMark, markOf, nameMark, titleMark } from "./marks.js";
import { digestOf, type Entry, type RecordType } from "./record.js";
import { isObject } from "./validate.js";

/** Gives what stays of a value, or undefined. A value of another shape than expected never stays. */
type Keep = (value: unknown) => unknown;

const text =
  (change: (text: string) => string | undefined): Keep =>
  (value) =>
    typeof value === "string" ? change(value) : undefined;

const matching = (shape: RegExp): Keep => text((value) => (shape.test(value) ? value : undefined));

const list =
  (keep: Keep): Keep =>
  (value) =>
    Array.isArray(value) ? value.map(keep).filter((item) => item !== undefined) : undefined;

const objectOf = (entries: (readonly [string, unknown])[]) =>
  Object.fromEntries(entries.filter(([, value]) => value !== undefined));

const object =
  (fields: Record<string, Keep>): Keep =>
  (value) =>
    isObject(value) ? objectOf(Object.entries(fields).map(([key, keep]) => [key, keep(value[key])])) : undefined;

const byField =
  (keep: Keep): Keep =>
  (value) =>
    isObject(value) ? objectOf(Object.entries(value).map(([key, item]) => [key, keep(item)])) : undefined;

const number: Keep = (value) => (typeof value === "number" ? value : undefined);
const flag: Keep = (value) => (typeof value === "boolean" ? value : undefined);
const hex = matching(/^([0-9a-f]{40}|[0-9a-f]{64})$/);
/** One of our own words, such as `tests-edited`. Anything else in its place is somebody's text. */
const word = text((value) => (/^[a-z][a-z -]{0,29}$/.test(value) ? value : markOf(value)));
/** A name that the policy or the repository also has; or a time, a key or the like, whose shape the schema holds. */
const asIs = text((value) => value);
const gone = text(() => ERASED);
const compared = text(markOf);
const entity = text(entityMark);

const tests = object({ total: number, passed: number, failed: number, skipped: number });
const closes = list(object({ request: hex, item: text(nameMark) }));
const outcome = { reason: gone, failing: list(compared), output: hex };

/** An erased command's `definition` cannot be computed again, so the run notes the set-up that it was made under. */
const run =
  (setup: string | undefined): Keep =>
  (value) => {
    if (!isObject(value)) return undefined;
    const isUnder = typeof value.run === "string" && value.definition === digestOf({ run: value.run, setup });
    return object({
      check: asIs,
      run: compared,
      definition: hex,
      setup: () => (isUnder ? setupMark(setup) : undefined),
      reproduction: flag,
      acceptance: hex,
      result: word,
      attempts: list(object({ result: word, exit: number, ms: number, tests, ...outcome })),
    })(value);
  };

export const setupMark = (setup: string | undefined): string => markOf(JSON.stringify(setup ?? null));

export type Erasable = Exclude<RecordType, "erasure">;

const bodies = (setup: string | undefined): Record<Erasable, Record<string, Keep>> => ({
  attempt: { title: text(titleMark), closes, check: asIs, run: compared, ...outcome },
  claim: {
    title: text(titleMark),
    outcome: word,
    reason: gone,
    uncertain: gone,
    subject: object({ tree: hex, base: hex, patch: hex }),
    evidence: list(
      object({ check: asIs, run: compared, observed: flag, exit: number, ms: number, output: hex, tests }),
    ),
    artifacts: list(object({ path: gone, digest: hex, bytes: number })),
    closes,
    reproduces: flag,
    byExam: flag,
    expect: word,
  },
  correction: { entity, field: asIs, winner: hex, losers: list(hex), rule: word },
  draw: {
    p: number,
    checked: flag,
    key: asIs,
    signature: text((value) => (/^[\w-]{86}$/.test(value) ? value : ERASED)),
    tree: hex,
    patch: hex,
    policy: hex,
    classes: list(asIs),
  },
  escalation: { breach: word, message: gone },
  event: {
    kind: word,
    text: gone,
    round: number,
    until: asIs,
    cost: number,
    place: asIs,
    commit: hex,
    unattended: flag,
    imported: flag,
    voids: flag,
    refs: list(hex),
    run: object({
      step: word,
      attempt: number,
      branch: asIs,
      commit: hex,
      into: asIs,
      proof: word,
      output: hex,
      tokens: number,
      base: hex,
      cause: word,
      paths: list(asIs),
      resetsAt: asIs,
      by: word,
      heard: number,
      crashed: flag,
      agent: asIs,
      judges: object({ examiner: asIs, reviewer: asIs }),
      exam: object({ id: hex, tests: number, expect: word, untestable: flag }),
      result: word,
      struck: list(compared),
      reviewed: flag,
      forPull: flag,
      pr: object({ number, url: asIs, head: hex, base: hex, target: asIs, draft: flag }),
      comment: number,
      wantsTest: flag,
      waitsFor: word,
    }),
  },
  identity: { told: byField(flag) },
  observation: {
    entity,
    // No digest stays of a value: a password could be guessed from it.
    fields: byField((value) => (Array.isArray(value) ? [ERASED] : ERASED)),
    cleared: list(asIs),
    replaces: byField(list(hex)),
    unverified: list(hex),
    beside: hex,
    because: hex,
    deliberate: flag,
    why: gone,
    expires: asIs,
    watch: object({ paths: list(asIs), digest: hex }),
    revision: hex,
    merge: byField(word),
    alias: entity,
  },
  request: {
    title: text(titleMark),
    description: gone,
    kind: word,
    to: asIs,
    check: asIs,
    items: list(object({ name: text(nameMark), check: asIs })),
    partOf: hex,
    after: list(hex),
    blocking: flag,
    approval: flag,
    due: asIs,
    budget: object({ attempts: number, time: asIs, cost: number }),
    commit: hex,
    priority: number,
    issue: object({ number, url: asIs }),
    plan: hex,
    source: hex,
    expect: word,
    accept: list(object({ path: asIs, digest: hex })),
  },
  verdict: {
    kind: word,
    result: word,
    tree: hex,
    commit: hex,
    head: hex,
    patch: hex,
    classes: list(asIs),
    policy: hex,
    runs: list(run(setup)),
    onClaimedTree: word,
    onHead: word,
    overturns: hex,
    external: flag,
    unattended: flag,
    flags: list(object({ kind: word, message: compared })),
    why: gone,
    reviewer: compared,
    approver: asIs,
    judge: word,
    needsReviewer: flag,
    exam: object({
      id: hex,
      failed: number,
      failBefore: number,
      struck: number,
      allows: object({ tests: list(compared), flags: list(compared), paths: list(asIs) }),
    }),
    imported: object({
      source: word,
      claimant: object({ name: asIs, model: asIs }),
      work: asIs,
      tally: object({ passed: number, failed: number }),
      signer: asIs,
    }),
    plan: hex,
    agreed: flag,
    required: list(asIs),
    proof: (value) => (value === null ? null : word(value)),
    expect: word,
    exemptAs: word,
    rangeProof: word,
    unnoticed: list(object({ path: asIs, line: number })),
    noticed: list(object({ path: asIs, line: number })),
    sandbox: word,
  },
  violation: { rule: word, where: word },
  withdrawal: { why: gone },
});

const actor = object({
  name: asIs,
  kind: word,
  role: asIs,
  model: asIs,
  instructions: hex,
  client: asIs,
  clientVersion: asIs,
  subagent: asIs,
  conversation: asIs,
  inRun: flag,
});

/** A valid record of the same type. The nonce goes, so that the id confirms no guess at the text. */
export const skeletonOf = (entry: Entry<Erasable>, setup: string | undefined): Record<string, unknown> =>
  object({ v: number, type: word, at: asIs, about: list(hex), actor, body: object(bodies(setup)[entry.type]) })(
    entry,
  ) as Record<string, unknown>;

/** Every string inside a value. */
export function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** What to look for in other places: the longer texts that erasing takes, and the words in them that may be keys. */
export function erasedTexts(entry: Entry<Erasable>): string[] {
  const kept = new Set(stringsIn(skeletonOf(entry, undefined)));
  const { evidence = [], runs = [] } = entry.body as Record<string, { check?: string; run?: string }[] | undefined>;
  // A check's command is the policy's, and is in the code for all to see.
  for (const item of [entry.body as { check?: string; run?: string }, evidence, runs].flat())
    if (item?.check && item.run) kept.add(item.run);
  const texts = stringsIn(entry.body).filter((each) => !kept.has(each));
  const keys = texts.flatMap((each) => each.match(/[\w+-]{12,}/g) ?? []).filter((each) => /\d/.test(each));
  return [...new Set([...texts.filter((each) => each.length >= 12), ...keys])];
}

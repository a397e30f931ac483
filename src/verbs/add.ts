import { currentTree, subjectOf } from "../change/subject.js";
import { LoopError, refused } from "../errors.js";
import { RECORD_TYPES } from "../generated/build.js";
import type { ClaimBody } from "../generated/types.js";
import type { Policy } from "../policy/policy.js";
import {
  type AnyRecord,
  type Draft,
  idOf,
  isKnown,
  printedForm,
  type RecordType,
  storedForm,
} from "../records/record.js";
import { signaturesOf } from "../records/signatures.js";
import { checkRecord, isObject, isRecordType, jsonProblem } from "../records/validate.js";
import { oneLine } from "../render/record.js";
import { resolveId } from "../rules/ids.js";
import type { Records, World } from "../rules/world.js";
import { currentWriter } from "../session/actor.js";
import { valuesIn } from "../session/documents.js";
import { draftObserver } from "../session/facts/drafts.js";
import { type Input, readInput } from "../session/input.js";
import { loadPolicy, read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { credentialGuard, recordingRefusals, writeAny, writesToFiles } from "../session/write.js";
import { plural, shortId } from "../text/plain.js";
import { describeProblem, type Problem, problemInFile } from "../text/problems.js";
import { parseWhen } from "../text/time.js";
import type { Located } from "../text/yaml.js";
import { namedCheck, refuseHollow } from "./claim.js";
import { objects, text } from "./define/options.js";
import { verb } from "./define/verb.js";

const takes = {
  files: text("files", "files of records or drafts", { many: true, required: true, on: ["cli"] }),
  values: objects("values", "records or drafts, already parsed", { required: true, on: ["library"] }),
};

interface Item extends Located {
  file: string;
}

export interface Added {
  /** Every record of the input, in its order. */
  records: AnyRecord[];
  /** Those that were not here before, or that bring a signature, each once. */
  stored: AnyRecord[];
}

/** Adds the records and drafts in JSON, JSON Lines or YAML texts: all of them, or none. */
export async function addInputs(session: Session, inputs: readonly Input[]): Promise<Added> {
  const items: Item[][] = [];
  for (const input of inputs) {
    const values = await valuesIn(input);
    if (values.length === 0) session.say(`warning: ${input.name} holds no records`);
    items.push(values.map((located) => ({ ...located, file: input.name })));
  }
  return addItems(session, items.flat());
}

/** As `addInputs`, for values that are already parsed. */
export async function addValues(session: Session, values: readonly unknown[]): Promise<AnyRecord[]> {
  const items = values.map((value, index) => ({ value, file: "record", lineOf: () => index + 1 }));
  return (await addItems(session, items)).records;
}

function addItems(session: Session, items: Item[]): Promise<Added> {
  return recordingRefusals(session, "add", ["no-evidence", "cannot-fail", "credential"], async () => {
    const policy = await loadPolicy(session);
    const writer = currentWriter(session, policy);
    const refuseCredentials = credentialGuard(session);
    const completeClaim = claimCompleter(session, policy);
    const prepared = items.map((item) =>
      located(item, (): AnyRecord | Draft => {
        const { value } = item;
        if (!isObject(value))
          throw invalid(item, { path: [], message: "a record must be an object with a type and a body" });
        const result = isWhole(value)
          ? wholeRecord(item, value)
          : withTimes(draftOf(item, value, completeClaim), writer.now);
        if (!("id" in result))
          check(item, { v: 1, at: writer.now.toISOString(), actor: writer.actor, ...withAnyIds(result) });
        refuseCredentials("id" in result ? storedForm(result) : result);
        return result;
      }),
    );
    const locate = <T>(index: number, step: () => T) => located(items[index] as Item, step);
    const observe = await draftObserver(session, prepared, locate);
    const withFullIds = ({ records }: World) =>
      prepared.map((item, index) => {
        if ("id" in item) return item;
        const full = (id: string) => (id.length === 64 ? id : resolveId(records, id));
        return { ...item, about: locate(index, () => item.about?.map(full)) };
      });
    // A record that is only in a record file is still new to the ledger.
    const before = writesToFiles(session, policy) ? (await read(session, policy)).records : session.ledger.records();
    const held = new Set(prepared.flatMap((item) => ("id" in item && isHeld(before, item) ? [item] : [])));
    const records = await writeAny(session, (world) => observe(world, writer, withFullIds(world)), { policy, writer });
    const fresh = records.filter((record) => !held.has(record));
    return { records, stored: [...new Map(fresh.map((record) => [record.id, record])).values()] };
  });
}

function isHeld(records: Records, record: AnyRecord): boolean {
  const held = records.get(record.id);
  if (!held) return records.idsFrom(record.id, 1).length > 0;
  return signaturesOf(record).every(({ value }) => signaturesOf(held).some((sig) => sig.value === value));
}

const TIME_FIELDS: Partial<Record<RecordType, string>> = { observation: "expires", request: "due", event: "until" };

/** A draft spells a time as the commands' options do. */
function withTimes(draft: Draft, now: Date): Draft {
  const field = TIME_FIELDS[draft.type];
  const body: unknown = draft.body;
  if (!field || !isObject(body) || !["string", "number"].includes(typeof body[field])) return draft;
  const time = parseWhen(String(body[field]), now, "future", { endOfDay: field === "due" });
  return { ...draft, body: { ...draft.body, [field]: time.toISOString() } } as Draft;
}

/** Stands for a prefix while a draft is checked; prefixes are resolved when it is written. */
const ANY_ID = "0".repeat(64);

function withAnyIds({ type, about, body }: Draft): object {
  const cites = type === "observation" && typeof body?.because === "string";
  return { type, about: about?.map(() => ANY_ID), body: cites ? { ...body, because: ANY_ID } : body };
}

const HINT = "nothing was added; schemas/ in the package defines each type";

const invalid = ({ file, lineOf }: Item, problem: Problem) =>
  problemInFile("invalid-record", file, lineOf(problem.path), problem, HINT);

/** Refusals, too, say where. */
function located<T>({ file, lineOf }: Item, prepare: () => T): T {
  try {
    return prepare();
  } catch (error) {
    if (!(error instanceof LoopError) || error.exitCode === 3 || error.message.startsWith(`${file}:`)) throw error;
    throw new LoopError(error.exitCode, error.code, `${file}:${lineOf([])}: ${error.message}`, error.hint);
  }
}

function check(item: Item, value: unknown): AnyRecord {
  const { record, problem } = checkRecord(value);
  if (record) return record;
  if (problem.path.join(".") !== "body.evidence" || !/missing|empty/.test(problem.message))
    throw invalid(item, problem);
  throw refused("no-evidence", `${describeProblem(problem)}: a claim that work is done needs evidence`, HINT);
}

/** A later release's record need not have a time. */
const isWhole = (value: Record<string, unknown>): boolean =>
  "v" in value && ("at" in value || "id" in value || Number(value.v) > 1);

/** A line of `export`, or of `--json`. */
function wholeRecord(item: Item, value: Record<string, unknown>): AnyRecord {
  const tooDeep = jsonProblem(value, 1);
  if (tooDeep) throw invalid(item, tooDeep);
  const { id, ...withoutId } = value;
  const { status: _, proof: __, flags: ___, ...stored } = withoutId;
  if (id === undefined || id === idOf(withoutId)) return check(item, withoutId);
  const record = check(item, value.v === 1 && isRecordType(value.type) ? stored : value);
  if (!isKnown(record) || record.id === id) return record;
  throw invalid(item, { path: ["id"], message: "does not match the record, which was edited; records never change" });
}

function draftOf(item: Item, value: Record<string, unknown>, completeClaim: (body: ClaimBody) => ClaimBody): Draft {
  const { type, body, about, v = 1, ...rest } = value;
  const [extra] = Object.keys(rest);
  if (extra)
    throw invalid(item, { path: [extra], message: "has no place in a draft, which holds type, body and about" });
  if (v !== 1 || !isRecordType(type))
    throw invalid(item, { path: ["type"], message: `must be one of ${RECORD_TYPES.join(", ")}` });
  if (about !== undefined && !(Array.isArray(about) && about.every((id) => typeof id === "string"))) {
    throw invalid(item, { path: ["about"], message: "must be a list of ids, each in quotes" });
  }
  if (type === "claim" && isObject(body)) return { type, about, body: completeClaim(body as unknown as ClaimBody) };
  return { type, about, body: type === "observation" && isObject(body) ? { fields: {}, ...body } : body } as Draft;
}

/** A drafted claim is about the work tree unless it says otherwise. `add` runs nothing, so nothing in it was observed. */
function claimCompleter(session: Session, policy: Policy): (body: ClaimBody) => ClaimBody {
  let subject: ClaimBody["subject"];
  return (body) => {
    if (body.outcome !== "done") return body;
    if (!body.subject) subject ??= subjectOf(session, policy, currentTree(session, policy, "work-tree"));
    if (!Array.isArray(body.evidence)) return { subject, ...body };
    const evidence = body.evidence.map((item) => {
      if (!isObject(item)) return item;
      const run = item.run ?? (typeof item.check === "string" ? namedCheck(policy, item.check).run : undefined);
      if (typeof run === "string") refuseHollow(run);
      return { ...item, run, observed: false };
    });
    return { subject, ...body, evidence };
  };
}

export default verb({
  name: "add",
  summary: "add records or drafts from JSON, JSON Lines or YAML",
  details:
    "Takes the lines of export back unchanged. A draft has a type, a body and, optionally, about; it is written " +
    "under your name. Everything is added, or nothing. Use - for standard input.",
  takes,
  args: ["files"],
  examples: ["add backup.jsonl", "add - < drafts.yaml"],
  method: ["values"],
  run: async (session, { values }) => (await addValues(session, values)).map(printedForm),
  async command({ session }, { files }) {
    const inputs = await Promise.all([...new Set(files)].map((file) => readInput(session.dir, file)));
    const { records, stored } = await addInputs(session, inputs);
    const held = new Set(records.map(({ id }) => id)).size - stored.length;
    const total = `${plural(stored.length, "record")} stored${held > 0 ? `, ${held} already here` : ""}`;
    const each = () =>
      stored.map((record) => (isKnown(record) ? oneLine(record) : `record ${shortId(record.id)} of a later release`));
    return {
      json: records.map(printedForm).values(),
      text: () => [...(stored.length > 20 ? [] : each()), total],
    };
  },
  mcp: false,
});

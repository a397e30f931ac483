import { badInput, type LoopError, refused } from "../errors.js";
import { requireWorkTree } from "../git/repo.js";
import { withLock } from "../ledger/lock.js";
import { appendToRecordFiles } from "../ledger/record-files.js";
import type { Policy } from "../policy/policy.js";
import { identityKey } from "../records/keys.js";
import { type AnyRecord, type Draft, type Entry, idOf, isKnown, type RecordType } from "../records/record.js";
import { checkRecord, isObject, jsonProblem } from "../records/validate.js";
import { standingOf } from "../rules/actors.js";
import { erasedIn, signaturesKept } from "../rules/erasures.js";
import type { World } from "../rules/world.js";
import { shortId } from "../text/plain.js";
import { describeProblem } from "../text/problems.js";
import { credentialFinder } from "../text/secrets.js";
import { currentWriter, type Writer } from "./actor.js";
import { loadPolicy, storedRecords, worldOf } from "./read.js";
import type { Session } from "./session.js";

export interface WriteOptions {
  /** In place of the work tree's. */
  policy?: Policy;
  /** When the caller has already looked it up. */
  writer?: Writer;
  /** Overrides the choice between the ledger and record files, where the ledger can be written. */
  to?: "ledger";
}

/**
 * The one way to write. `decide` sees the records while no one else in this clone can write; it may run again, and
 * throws to refuse. Everything that it returns is stored in one commit, or nothing is. Drafts are stamped, checked for
 * credentials, validated and signed; a record that already has an id is stored as it is. Returns them in their order.
 */
export async function write<T extends RecordType>(
  session: Session,
  decide: (world: World, writer: Writer) => readonly (Draft<T> | Entry<T>)[],
  options: WriteOptions = {},
): Promise<Entry<T>[]> {
  return (await writeAny(session, decide as Decide, options)) as Entry<T>[];
}

export async function writeOne<T extends RecordType>(
  session: Session,
  decide: (world: World, writer: Writer) => Draft<T>,
  options?: WriteOptions,
): Promise<Entry<T>> {
  const [entry] = await write<T>(session, (world, writer) => [decide(world, writer)], options);
  return entry as Entry<T>;
}

type Decide = (world: World, writer: Writer) => readonly (Draft | AnyRecord)[];

/** As `write`, for callers that also pass on records of a later release. */
export async function writeAny(session: Session, decide: Decide, options: WriteOptions = {}): Promise<AnyRecord[]> {
  const { repo, ledger } = session;
  const policy = options.policy ?? (await loadPolicy(session));
  const writer = options.writer ?? currentWriter(session, policy);
  let written: AnyRecord[] = [];
  let stamped: Entry | undefined;

  let erased: ReturnType<typeof erasedIn> | undefined;
  const admitted = ({ records }: World, record: AnyRecord): AnyRecord => {
    // A skeleton is never stored as a record. All that a writer can add to one is a signature.
    if (isKnown(record) && record.erased) return signaturesKept(record);
    if (!records.get(record.id)?.erased) return record;
    erased ??= erasedIn(storedRecords(session), policy);
    if (!erased.get(record.id)?.rightful) return record;
    throw refused("erased", `record ${shortId(record.id)} was erased`, "leave it out; nothing was stored");
  };

  const prepare = (world: World): AnyRecord[] => {
    const stamp = stamper(session, writer, world.now);
    written = decide(world, writer).map((item) => {
      const record = "id" in item ? admitted(world, item) : stamp(item);
      // What `decide` made with `stamper` is this writer's too.
      const isOwn = isKnown(record) && record.at === world.now.toISOString() && record.actor.name === writer.actor.name;
      if (isOwn) stamped = record;
      return record;
    });
    const introduced =
      !stamped ||
      world.records
        .find(identityKey(writer.actor), "identity")
        .some(({ body }) => Object.keys(writer.told ?? {}).every((mark) => body.told?.[mark] !== undefined));
    if (introduced || written.some((record) => isKnown(record) && record.type === "identity")) return written;
    // A moment earlier, so that logs show it before the write that brought it.
    const introduce = stamper(session, writer, new Date(world.now.getTime() - 1));
    return [introduce(identityDraft(writer)), ...written];
  };

  if (options.to === "ledger" ? !repo.writable : writesToFiles(session, policy)) {
    const workTree = requireWorkTree(repo);
    const files = withLock(repo, () =>
      appendToRecordFiles(workTree, prepare(worldOf(session, ledger.records(), policy))),
    );
    for (const file of files) session.say(`recorded in ${file}; commit it with your code`);
  } else {
    ledger.append(writer, (records) => prepare(worldOf(session, records, policy)));
  }
  if (stamped && standingOf(policy, stamped) === "borrowed") {
    session.say(`warning: the policy lists keys for ${writer.actor.name} and none signed this, so it does not count`);
    session.say("hint: set LOOP_KEY_FILE, or write under your own name with --as");
  }
  return written;
}

export const writesToFiles = ({ repo, files, ledgerOnly }: Session, policy: Policy): boolean =>
  !ledgerOnly && Boolean(files || !repo.writable || (policy.config.records === "files" && repo.workTree));

export const identityDraft = ({ instructionFiles, told }: Writer): Draft<"identity"> => ({
  type: "identity",
  body: { files: instructionFiles.length > 0 ? instructionFiles : undefined, told },
});

/** Makes records of drafts. `write` does this itself: call it only where one new record needs another's id. */
export function stamper(
  session: Session,
  { actor, key }: Writer,
  now: Date,
): <T extends RecordType>(draft: Draft<T>) => Entry<T> {
  const refuseCredentials = credentialGuard(session);
  return <T extends RecordType>(draft: Draft<T>) => {
    const { type, body, about } = draft as Draft;
    const nonce = Buffer.from(session.random(12)).toString("base64url");
    const fields = { v: 1, type, at: now.toISOString(), nonce, about: about?.length ? about : undefined, actor, body };
    const invalid = (reason: string) =>
      badInput("invalid-record", `not a valid ${type}: ${reason}`, "nothing was stored");
    const tooDeep = jsonProblem(fields, 1);
    if (tooDeep) throw invalid(describeProblem(tooDeep));
    // The round trip drops what is undefined, so that the caller gets exactly what a later read will.
    const stored = JSON.parse(JSON.stringify(fields));
    if (key) stored.sigs = [key.sign("record", idOf(stored))];
    const { record, problem } = checkRecord(stored);
    if (problem) throw invalid(describeProblem(problem));
    refuseCredentials({ actor, body });
    return record as Entry<T>;
  };
}

/** Makes a check that throws if any text inside a value holds a credential. */
export function credentialGuard({ env }: Pick<Session, "env">): (value: unknown) => void {
  const find = credentialFinder(env);
  const check = (value: unknown, field: string): void => {
    if (Array.isArray(value)) for (const item of value) check(item, field);
    if (isObject(value)) {
      for (const [name, item] of Object.entries(value)) {
        check(name, "a field's name");
        check(item, `"${name}"`);
        // Some keys are known only by the name that they are given.
        if (typeof item === "string" && /key|secret|token|password/i.test(name)) check(`${name}=${item}`, `"${name}"`);
      }
    }
    const kind = typeof value === "string" ? find(value) : undefined;
    if (!kind) return;
    throw refused(
      "credential",
      `${field} holds ${kind}, and every clone would get it`,
      "leave it out; a command can name the variable, in single quotes, instead of its value",
    );
  };
  return (value) => check(value, "the text");
}

/** Notes a broken rule against the current actor, by its code alone. Failing to do so never hides the refusal. */
export async function recordViolation(session: Session, rule: string, where: string): Promise<void> {
  try {
    await writeOne({ ...session, say: () => {} }, () => ({ type: "violation", body: { rule, where } }));
  } catch {
    session.say("warning: the violation could not be recorded");
  }
}

/** Runs an operation, and records its refusal, if that is one of `rules`, as a violation. */
export async function recordingRefusals<T>(
  session: Session,
  where: string,
  rules: readonly string[],
  operation: () => Promise<T>,
): Promise<T> {
  try {
    return await operation();
  } catch (error) {
    const { code } = error as LoopError;
    if (rules.includes(code)) await recordViolation(session, code, where);
    throw error;
  }
}

import { badInput, LoopError, refused } from "../errors.js";
import { remoteUrl } from "../git/remote.js";
import { requireWritable } from "../git/repo.js";
import { purge, sweep } from "../ledger/purge.js";
import { recordLinesIn } from "../ledger/record-files.js";
import { exchange, keptByHost } from "../ledger/transport.js";
import type { Policy } from "../policy/policy.js";
import { markOf } from "../records/marks.js";
import type { Draft, Entry } from "../records/record.js";
import { type Erasable, skeletonOf } from "../records/skeleton.js";
import { erasedIn, mayErase } from "../rules/erasures.js";
import { resolveRecord } from "../rules/ids.js";
import { about, getOf, type Records } from "../rules/world.js";
import { currentWriter, requireOwnKey } from "../session/actor.js";
import { detectHarness } from "../session/harness.js";
import { loadPolicy, read, storedRecords } from "../session/read.js";
import type { Session } from "../session/session.js";
import { write } from "../session/write.js";
import { shortId } from "../text/plain.js";
import { scrubOutput, soughtTexts } from "./scrub.js";
import { linkOf } from "./sync.js";
import { commitsHolding, reportsOf } from "./unreached.js";

export interface EraseOptions {
  ids: readonly string[];
  /** It stays in the ledger. */
  why: string;
}

/** A place where the text may still be. */
export interface Unreached {
  where: "remote" | "host" | "clones" | "objects" | "record-file" | "record" | "commit" | "report";
  /** The file, or the id of the record or the commit. */
  name?: string;
  message: string;
}

export interface ErasedRecords {
  /** The records asked for, and the verdicts that repeated their commands. */
  erased: string[];
  /** How many records this ledger has had erased. */
  epoch: number;
  /** `kept`: it would not let its history be replaced. `unreachable`: the next sync tries again. */
  remote: "replaced" | "kept" | "unreachable" | "none";
  unreached: Unreached[];
  advice: string;
}

/** Removes records' free text from this clone and the remote. It can be run again, and then finishes what was left. */
export async function erase(session: Session, { ids, why }: EraseOptions): Promise<ErasedRecords> {
  const { repo, ledger } = session;
  requireWritable(repo);
  if (ids.length === 0) throw badInput("usage", "name the records to erase", "git loop log lists ids");
  if (!why?.trim()) throw badInput("usage", "an erasure needs a reason", 'give it with --why, such as "a leaked key"');
  const policy = await loadPolicy(session);
  const writer = currentWriter(session, policy);
  if (!mayErase(policy, writer.actor) || detectHarness(session.env)) {
    throw refused(
      "may-not-erase",
      `${writer.actor.name} may not erase: a reviewer may or, while the policy names none, a person`,
      "tell one of them the record's id; they erase it from their own terminal",
    );
  }
  requireOwnKey(policy, writer);

  const targets = targetsOf((await read(session, policy)).records, ids);
  const originals = targets.filter((entry) => !entry.erased);
  // A claimant's own command may be a check's, which is in the code for all to see.
  const commands = [...policy.checks.values()].map(({ run }) => run);
  const texts = [...new Set(originals.flatMap(soughtTexts))].filter((text) => !commands.includes(text));
  if (texts.some((text) => /\d/.test(text) && why.includes(text)))
    throw badInput("usage", "the reason repeats the text to erase, and would keep it", "say what kind of thing it was");
  await write(session, () => draftsFor(session, policy, targets, why), { policy, writer, to: "ledger" });

  // A purge does this too, but never sees a record that only a record file has.
  scrubOutput(repo, storedRecords(session), originals);

  const { remote, spared, failure } = await spread(session, policy);
  const erased = erasedIn(storedRecords(session), policy);
  const lines = repo.workTree ? recordLinesIn(repo.workTree) : [];
  const files = new Set(
    lines.filter(({ record }) => record && erased.get(record.id)?.rightful).map(({ file }) => file),
  );
  const unreached: Unreached[] = [
    ...(failure ? [{ where: "remote", message: failure } as const] : []),
    ...(spared ? [{ where: "objects", message: spared } as const] : []),
    ...ledger
      .records()
      .holding(texts)
      .map((name): Unreached => {
        return { where: "record", name, message: `record ${shortId(name)} has some of the same text: look at it too` };
      }),
    ...[...files].map((name): Unreached => {
      return { where: "record-file", name, message: `${name} still has it, as has each commit of that file` };
    }),
    ...commitsHolding(repo, policy, originals, texts).map(({ id: name }): Unreached => {
      const message = `the message of commit ${shortId(name)} has it: git branch -a --contains ${shortId(name)} names the branches to rewrite`;
      return { where: "commit", name, message };
    }),
    ...(await reportsOf(repo, policy, targets)).map((name): Unreached => {
      return { where: "report", name, message: `${name} may have what the check printed: delete it, in each clone` };
    }),
    ...(remote === "none" ? [] : [ON_THE_HOST]),
    { where: "clones", message: "each other clone has it until its next git loop sync; forks and backups keep it" },
  ];
  const epoch = [...erased.values()].filter(({ rightful }) => rightful).length;
  const advice = "if it was a secret, rotate it: anyone may have copied it";
  return { erased: targets.map(({ id }) => id), epoch, remote, unreached, advice };
}

const ON_THE_HOST: Unreached = {
  where: "host",
  message: "the host keeps unreachable objects until it collects them: ask it to, or run git gc --prune=now there",
};

function targetsOf(records: Records, ids: readonly string[]): Entry<Erasable>[] {
  const targets = ids.flatMap((id): Entry<Erasable>[] => {
    const entry = resolveRecord(records, id);
    if (entry.type === "erasure")
      throw badInput("wrong-type", `${shortId(entry.id)} is an erasure, which must stay`, "give the record's own id");
    if (entry.type !== "claim") return [entry];
    // A verdict copies the commands that it ran.
    const own = entry.body.evidence?.map(({ run }) => markOf(run)) ?? [];
    const repeating = about(records, entry.id, "verdict").filter(({ body }) =>
      body.runs?.some(({ check, run }) => check === undefined && own.includes(markOf(run))),
    );
    return [entry, ...repeating];
  });
  return [...new Map(targets.map((entry) => [entry.id, entry])).values()];
}

function draftsFor(session: Session, policy: Policy, targets: Entry<Erasable>[], why: string): Draft<"erasure">[] {
  const stored = storedRecords(session);
  const erased = erasedIn(session.ledger.records(), policy);
  return targets.flatMap((entry) => {
    if (erased.get(entry.id)?.rightful) return [];
    const earlier = entry.erased ? getOf(stored, entry.erased, "erasure") : undefined;
    const { setup } = policy.config;
    // Where the original is gone and its eraser has lost the right, this vouches for their skeleton.
    const body = earlier?.body ?? { skeleton: skeletonOf(entry, setup), signatures: entry.sigs, setup };
    return [{ type: "erasure", about: [entry.id], body: { ...body, why } }];
  });
}

/** An exchange rebuilds this clone's history and the remote's at once. Without one, this clone is still cleaned. */
async function spread(session: Session, policy: Policy) {
  const link = linkOf(session, policy);
  const done = (remote: ErasedRecords["remote"], failure?: string) => {
    purge(link);
    return { remote, failure, spared: sweep(link) };
  };
  if (!/[/:.]/.test(link.remote) && !remoteUrl(session.repo, link.remote)) return done("none");
  try {
    return (await exchange(link)).keptByHost ? done("kept", keptByHost(link)) : done("replaced");
  } catch (error) {
    if (!(error instanceof LoopError) || !["unreachable", "push-refused"].includes(error.code)) throw error;
    return done("unreachable", `${error.message}; the remote has it until git loop sync succeeds`);
  }
}

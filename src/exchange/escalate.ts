import { messageOf } from "../errors.js";
import { withLock } from "../ledger/lock.js";
import type { Entry } from "../records/record.js";
import { newEscalations, unsentNotices } from "../rules/health/escalation.js";
import { loadPolicy, read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { readState, writeState } from "../session/state-files.js";
import { write, writeOne } from "../session/write.js";
import { plural } from "../text/plain.js";

export interface Escalated {
  recorded: Entry<"escalation">[];
  /** How many escalations `health.notify` was told of. */
  delivered: number;
  /** Whether the ledger gained records, which other clones should get. */
  wrote: boolean;
}

/** Records each new breach, and delivers what is undelivered. It only warns, so that it never fails its caller. */
export async function escalate(session: Session): Promise<Escalated> {
  const result: Escalated = { recorded: [], delivered: 0, wrote: false };
  if (!session.repo.writable) return result;
  try {
    const policy = await loadPolicy(session);
    const to = { policy, to: "ledger" } as const;
    // Most calls find nothing, and need not take the lock to see that.
    if (newEscalations(await read(session, policy)).length > 0) {
      result.recorded = await write<"escalation">(session, newEscalations, to);
      result.wrote = result.recorded.length > 0;
      sayRecorded(session, result.recorded);
    }
    const target = policy.config.health?.notify;
    if (!target || unsentNotices(await read(session, policy)).length === 0) return result;
    await aloneInClone(session, async () => {
      const notices = unsentNotices(await read(session, policy));
      if (notices.length === 0) return;
      const failure = await (await import("./notify.js")).notify(session, target, notices, policy);
      if (failure) {
        session.say(
          `warning: ${plural(notices.length, "escalation")} not delivered: ${failure}; the next sync tries again`,
        );
        return;
      }
      result.delivered = notices.length;
      const about = notices.map(({ id }) => id);
      await writeOne(session, () => ({ type: "event", about, body: { kind: "notified" } }), to);
      result.wrote = true;
    });
  } catch (error) {
    session.say(`warning: could not escalate: ${messageOf(error)}`);
  }
  return result;
}

/** Longer than any delivery, so only a process that was killed leaves its turn to run out. */
const TURN_MS = 60_000;

/** Agents that sync at once must not each deliver. The ledger's lock cannot be held across a network call. */
async function aloneInClone({ repo, now }: Session, work: () => Promise<void>): Promise<void> {
  const mine = withLock(repo, () => {
    const since = readState<number | null>(repo, "notifying.json");
    if (since && Math.abs(now().getTime() - since) < TURN_MS) return false;
    writeState(repo, "notifying.json", now().getTime());
    return true;
  });
  if (mine) await work().finally(() => writeState(repo, "notifying.json", null));
}

function sayRecorded(session: Session, recorded: Entry<"escalation">[]): void {
  for (const { body } of recorded.slice(0, 5)) session.say(`escalated: ${body.message}`);
  if (recorded.length > 5) session.say(`escalated ${recorded.length - 5} more: git loop health`);
}

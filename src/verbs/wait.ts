import { setTimeout as sleep } from "node:timers/promises";
import { couldNot, messageOf } from "../errors.js";
import { remoteUrl } from "../git/remote.js";
import type { Entry } from "../records/record.js";
import { field, oneLine } from "../render/record.js";
import { indent } from "../render/style.js";
import { claimGate } from "../rules/gate/claim.js";
import { resolveRecord } from "../rules/ids.js";
import { requestState } from "../rules/requests/state.js";
import { type Shown, statusWords, withStatus } from "../rules/status/status.js";
import type { World } from "../rules/world.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { shortId } from "../text/plain.js";
import { parseDuration } from "../text/time.js";
import { duration, flag, type Given, text } from "./define/options.js";
import { verb } from "./define/verb.js";

const takes = {
  id: text("id", "a request or a claim", { required: true, offers: ["request", "claim"] }),
  timeout: duration("duration", "give up after this long"),
  every: duration("duration", "how often to sync; 30s by default"),
  noSync: flag("watch this clone only"),
};
type WaitOptions = Given<typeof takes>;

export interface Waited {
  /** `closed`: its gate opened. `ended`: it will not as things stand, being cancelled, dead, failed or withdrawn. */
  outcome: "closed" | "ended" | "timeout";
  record: Shown<"request" | "claim">;
  /** The reply that closed a question. */
  answer?: string;
}

const POLL_MS = 250;
const SYNC_MS = { least: 5000, most: 60_000 };

export async function wait(session: Session, { id, timeout, every = "30s", noSync }: WaitOptions): Promise<Waited> {
  const deadline = performance.now() + (timeout === undefined ? Number.POSITIVE_INFINITY : parseDuration(timeout));
  const interval = parseDuration(every);
  let world = await read(session);
  const entry = resolveRecord(world.records, id, "request", "claim");
  const syncs = !noSync && session.repo.writable && remoteUrl(session.repo, world.policy.sync.remote);
  let nextSync = syncs ? 0 : Number.POSITIVE_INFINITY;
  for (let told: string | undefined; ; world = await read(session)) {
    const record = withStatus(world, entry);
    const outcome = outcomeOf(world, entry) ?? (performance.now() >= deadline ? "timeout" : undefined);
    if (outcome) {
      if (outcome === "timeout") session.say(`not closed after ${timeout}`);
      return {
        outcome,
        record,
        answer: entry.type === "request" ? requestState(world, entry).answer?.body.text : undefined,
      };
    }
    if (session.signal?.aborted) throw couldNot("interrupted", "interrupted", `git loop wait ${shortId(entry.id)}`);
    if (told !== record.status) session.say(`waiting for ${shortId(entry.id)} (${statusWords(record.status ?? "")})`);
    told = record.status;
    if (performance.now() < nextSync) await sleep(POLL_MS);
    else {
      await trySync(session, deadline - performance.now());
      // Whoever waits may be the only one left running when the work gets stuck.
      await (await import("../exchange/escalate.js")).escalate(session);
      nextSync = performance.now() + interval;
    }
  }
}

function outcomeOf(world: World, entry: Entry<"request" | "claim">): Waited["outcome"] | undefined {
  if (entry.type === "request") {
    const { closed, live, dead } = requestState(world, entry);
    return closed ? "closed" : !live || dead ? "ended" : undefined;
  }
  const { open, reasons } = claimGate(world, entry);
  if (open) return "closed";
  const final = ["failed", "review-failed", "withdrawn", "blocked"];
  return reasons.some(({ code }) => final.includes(code)) ? "ended" : undefined;
}

/** A long wait must outlast a network that comes and goes. */
async function trySync(session: Session, leftMs: number): Promise<void> {
  try {
    await (await import("../exchange/sync.js")).sync(session, {
      unattendedMs: Math.round(Math.min(Math.max(leftMs, SYNC_MS.least), SYNC_MS.most)),
    });
  } catch (error) {
    session.say(`warning: could not sync: ${messageOf(error)}`);
  }
}

export default verb({
  name: "wait",
  summary: "wait until a request is closed, or a claim passes its gate",
  details:
    "Exits 0 when it is, and prints a question's answer. Exits 1 when the time is up, or when it is cancelled, a " +
    "dead letter, failed or withdrawn. Where the policy's remote exists, it syncs as it waits.",
  takes,
  args: ["id"],
  examples: ["wait 3f2a91 --timeout 30m"],
  interruptible: true,
  run: wait,
  text: ({ record, answer }) => [oneLine(record), ...indent(answer === undefined ? [] : field("answer", answer))],
  exit: ({ outcome }) => (outcome === "closed" ? 0 : 1),
  mcp: false,
});

import { mergesFor } from "../../morning/night.js";
import { outlookOf } from "../../morning/outlook.js";
import { bold, dim, indent, onOneLine, yellow } from "../../render/style.js";
import { type StatusItem, statusWith } from "../../rules/health/attention.js";
import { type Night, nightOf, openRequestsOf } from "../../rules/health/night.js";
import { isAgentsShell } from "../../session/harness.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { clip, plain, plural, shortId } from "../../text/plain.js";
import type { Output } from "../define/verb.js";
import { openTerminal } from "./terminal.js";

import { type Decide, goThrough, goThroughClaim } from "./turn.js";

const MOST_CLAIMS = 500;

interface Queue extends Night {
  /** How many more requests the next run has. */
  open: number;
  /** Those that no run made, and that wait for a review. */
  claims: StatusItem[];
}

async function queueIn(session: Session): Promise<Queue> {
  const world = await read(session);
  const outlook = await outlookOf(session, world);
  const night = nightOf(world, outlook);
  const { review, flaky } = statusWith(world, night, { most: MOST_CLAIMS, onceEach: true });
  const { asks, open, more } = openRequestsOf(world, night, outlook);
  // Oldest first, so that work is seen before what builds on it.
  return {
    ...night,
    waiting: [...night.waiting.toReversed(), ...asks.toReversed()],
    landed: night.landed.toReversed(),
    open: open.length + more,
    claims: [...review.items, ...flaky.items],
  };
}

export async function reviewQueue(session: Session, mayAsk: boolean, decide: Decide): Promise<Output> {
  if (mayAsk && process.stdin.isTTY && process.stdout.isTTY && !isAgentsShell(session.env)) {
    const { waiting, claims, landed } = await queueIn(session);
    const terminal = openTerminal();
    const ofRequest =
      ({ id }: { id: string }) =>
      (place: string) =>
        goThrough(session, terminal, id, place, decide);
    const turns = [
      ...waiting.map(ofRequest),
      ...claims.map((claim) => (place: string) => goThroughClaim(session, terminal, claim.id, place)),
      ...landed.map(ofRequest),
    ];
    try {
      for (const [at, turn] of turns.entries())
        if (session.signal?.aborted || !(await turn(`${at + 1} of ${turns.length}`))) break;
      if (turns.length > 0) terminal.print([""]);
    } finally {
      terminal.close();
    }
  }
  const queue = await queueIn(session);
  const json = { waiting: queue.waiting.map((each) => ({ request: each.id, ...each })), claims: queue.claims };
  return { json, text: () => listLines(queue) };
}

function listLines({ waiting, queued, landed, open, claims }: Queue): string[] {
  const [next, merges] = [queued.length + open, mergesFor(landed)];
  const item = (id: string, text: string, command = `git loop review ${shortId(id)}`, checked: string[] = []) => [
    `  ${yellow(shortId(id))}  ${onOneLine(text)}`,
    ...indent([...checked.map((line) => dim(onOneLine(line))), command], " ".repeat(16)),
  ];
  const count = waiting.length + claims.length;
  return [
    count > 0 ? bold(`Waiting for a person (${count})`) : "nothing waits for a person",
    ...waiting.flatMap(({ id, title, label, reason, command, checked }) =>
      item(id, `${clip(title, 60)} (${label})${reason ? `: ${clip(reason, 300)}` : ""}`, command, checked),
    ),
    ...claims.flatMap(({ id, text }) => item(id, text)),
    ...(next > 0 ? ["", `${plural(next, "request")} for the next run`] : []),
    ...(merges.length > 0
      ? ["", `To take the ${landed.length} that landed:`, ...merges.map((each) => `  ${plain(each)}`)]
      : []),
  ];
}

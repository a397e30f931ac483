// `git loop review` without an id: all that waits for a person, one key for each decision.

import { spawnSync } from "node:child_process";
import { toLoopError } from "../../errors.js";
import { asShown } from "../../morning/decisions.js";
import type { Choice, Detail, Outcome } from "../../morning/model.js";
import { mergesFor } from "../../morning/night.js";
import { outlookOf } from "../../morning/outlook.js";
import { bold, dim, green, indent, onOneLine, red, yellow } from "../../render/style.js";
import { type StatusItem, statusWith } from "../../rules/health/attention.js";
import { type Night, nightOf, openRequestsOf } from "../../rules/health/night.js";
import { DECISIONS } from "../../rules/run/decisions.js";
import { isAgentsShell } from "../../session/harness.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { clip, plain, plainLines, plural, shortId } from "../../text/plain.js";
import type { Output } from "../define/verb.js";
import { diffLines, examLines, summaryLines } from "./lines.js";
import { openTerminal, type Terminal } from "./terminal.js";

type Decide = (request: string, choice: Choice) => Promise<Outcome>;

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
    const { waiting, landed } = await queueIn(session);
    const ids = [...waiting, ...landed].map(({ id }) => id);
    const terminal = openTerminal();
    try {
      for (const [at, id] of ids.entries())
        if (session.signal?.aborted || !(await goThrough(session, terminal, id, `${at + 1} of ${ids.length}`, decide)))
          break;
      if (ids.length > 0) terminal.print([""]);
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

/** False when the person has had enough. */
async function goThrough(
  session: Session,
  terminal: Terminal,
  id: string,
  place: string,
  decide: Decide,
): Promise<boolean> {
  let shown: string | undefined;
  for (;;) {
    const detail = await asShown(session, id, { showsExam: true });
    // An earlier decision may have settled it.
    if (detail.group !== "waiting" && detail.group !== "landed") return true;
    if (detail.seen !== shown) await show(session, terminal, detail, place);
    shown = detail.seen;
    const offers = detail.decisions.map((decision) => ({ decision, ...DECISIONS[decision] }));
    const others = [
      ...(detail.code ? [["d", "whole diff"]] : []),
      ...(detail.exam?.heldOut ? [["e", "exam"]] : []),
      ["n", detail.group === "landed" ? "keep" : "skip"],
      ["q", "quit"],
    ];
    const keys = [...offers.map(({ key, label }) => [key, label.toLowerCase()]), ...others];
    terminal.print(["", keys.map(([key = "", label]) => `${bold(`[${key}]`)} ${label}`).join("  ")]);
    const key = await terminal.key([...keys.map(([each = ""]) => each), "return", "enter", "space"]);
    const offer = offers.find((each) => each.key === key);
    if (key === "d" && detail.code) {
      const { base, commit } = detail.code;
      const args = ["diff", "--find-renames", "--no-ext-diff", base, commit, "--"];
      terminal.lend(() => spawnSync("git", args, { cwd: session.repo.cwd, env: session.repo.env, stdio: "inherit" }));
    } else if (key === "e") terminal.print(examLines(detail));
    else if (!offer) return key !== "q";
    else if (await ask(terminal, detail, offer, decide)) return true;
  }
}

async function show(session: Session, terminal: Terminal, detail: Detail, place: string): Promise<void> {
  const [summary, diff] = [summaryLines(detail), await diffLines(session, detail)];
  const room = Math.max(terminal.rows - summary.length - 6, 12);
  const rest = diff.length > room ? [dim(`… and ${plural(diff.length - room, "more line")}`)] : [];
  terminal.print(["", dim(`── ${place} ${"─".repeat(50)}`), ...summary, ...diff.slice(0, room), ...rest]);
}

/** Whether it was decided. */
async function ask(
  terminal: Terminal,
  { id, seen, dependents }: Detail,
  { decision }: Pick<Choice, "decision">,
  decide: Decide,
): Promise<boolean> {
  const { asks, warns } = DECISIONS[decision];
  const text = asks && (await terminal.line(`${asks.endsWith("?") ? asks : `${asks}:`} `));
  if (text === "") return false;
  if (decision === "cancel" || (decision === "drop" && dependents.length > 0)) {
    terminal.print([`${warns} ${bold("[y/n]")}`]);
    if ((await terminal.key(["y", "n", "q", "escape", "return"])) !== "y") return false;
  }
  if (["approve", "land", "drop"].includes(decision)) terminal.print([dim("checking…")]);
  try {
    const { isDone, message } = await decide(id, { decision, seen, text });
    terminal.print([(isDone ? green : red)(plain(message))]);
    return isDone;
  } catch (thrown) {
    const { message, hint } = toLoopError(thrown);
    terminal.print([red(plain(message)), ...plainLines(hint).map(dim)]);
    return false;
  }
}

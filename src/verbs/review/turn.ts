// One request or claim of the queue: it is shown, and a key decides it.

import { spawnSync } from "node:child_process";
import { toLoopError } from "../../errors.js";
import { asShown } from "../../morning/decisions.js";
import type { Choice, Detail, Outcome } from "../../morning/model.js";
import { reviewPacket } from "../../proof/review/packet.js";
import { review } from "../../proof/review/review.js";
import { bold, dim, green, red } from "../../render/style.js";
import { claimState } from "../../rules/claims/claims.js";
import { resolveRecord } from "../../rules/ids.js";
import { DECISIONS } from "../../rules/run/decisions.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { plain, plainLines, plural } from "../../text/plain.js";
import { diffLines, examLines, summaryLines } from "./lines.js";
import { packetLines } from "./packet.js";
import type { Terminal } from "./terminal.js";

export type Decide = (request: string, choice: Choice) => Promise<Outcome>;

/** False when the person has had enough. */
export async function goThrough(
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
    terminal.print(["", keysLine(keys)]);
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
  terminal.print([...heading(place), ...summary, ...diff.slice(0, room), ...rest]);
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
    sayWhyNot(terminal, thrown);
    return false;
  }
}

function sayWhyNot(terminal: Terminal, thrown: unknown): void {
  const { message, hint } = toLoopError(thrown);
  terminal.print([red(plain(message)), ...plainLines(hint).map(dim)]);
}

const heading = (place: string): string[] => ["", dim(`── ${place} ${"─".repeat(50)}`)];

const keysLine = (keys: string[][]): string =>
  keys.map(([key = "", label]) => `${bold(`[${key}]`)} ${label}`).join("  ");

/** A claim that no run made. A verdict on it lands nothing. False when the person has had enough. */
export async function goThroughClaim(
  session: Session,
  terminal: Terminal,
  id: string,
  place: string,
): Promise<boolean> {
  terminal.print(heading(place));
  try {
    const world = await read(session);
    const isFlaky = claimState(world, resolveRecord(world.records, id, "claim")).status === "flaky";
    terminal.print(packetLines(await reviewPacket(session, { id })));
    const keys = [
      ["a", isFlaky ? "accept its flaky test" : "pass"],
      ["s", "fail"],
      ["n", "skip"],
      ["q", "quit"],
    ];
    for (;;) {
      terminal.print(["", keysLine(keys)]);
      const key = await terminal.key(["a", "s", "n", "q", "return", "enter", "space"]);
      if (key !== "a" && key !== "s") return key !== "q";
      const why = key === "s" ? await terminal.line("What is wrong? ") : undefined;
      if (why === "") continue;
      const result = why ? "fail" : isFlaky ? "waived" : "pass";
      await review(session, { id, result, why });
      terminal.print([green(`Recorded: ${result}`)]);
      return true;
    }
  } catch (thrown) {
    sayWhyNot(terminal, thrown);
    return true;
  }
}

// An actor's requests and claims, as entries of their context.

import type { Entry } from "../../records/record.js";
import { listOf, shortId } from "../../text/plain.js";
import { relative } from "../../text/time.js";
import { claimState } from "../claims/claims.js";
import { GRAVE_FLAGS } from "../claims/classes.js";
import { placesText } from "../claims/grades.js";
import { labelOf } from "../commands.js";
import { isHeldOut } from "../proof/acceptance.js";
import { ROW_LABELS, tallyOf } from "../requests/checklist.js";
import { isQuestion, type Request } from "../requests/family.js";
import { claimCommandFor } from "../requests/gate.js";
import type { Taker } from "../requests/lease.js";
import { sameTaker, takerOf } from "../requests/lease.js";
import { hasPassed, type RequestState, requestState, statusAt } from "../requests/state.js";
import { takeRefusal } from "../requests/take.js";
import { standingWords, withStatus } from "../status/status.js";
import type { World } from "../world.js";
import { quote } from "./quote.js";

const ROWS_SHOWN = 5;

/** The entry in full, and a short form that keeps only its last line, which says what to do. */
function entryOf(head: string, details: (string | false | undefined)[]): string[] {
  const lines = details.filter(Boolean).map((line) => `\n  ${line}`);
  return [`- ${head}${lines.join("")}`, ...(lines.length > 1 ? [`- ${head} (details left out)${lines.at(-1)}`] : [])];
}

function headOf({ now }: World, state: RequestState, party: string): string {
  const { id, at, body } = state.request;
  const facts = [statusAt(state, now), party, relative(at, now), body.due && `due ${relative(body.due, now)}`];
  const kind = isQuestion(state.request) ? "question" : "request";
  return `${kind} ${shortId(id)} (${facts.filter(Boolean).join(", ")}): ${quote(body.title)}`;
}

export function inboxEntry(world: World, request: Request, taker: Taker): string[] {
  const state = requestState(world, request);
  const { items = [], description, blocking } = request.body;
  const open = state.work.map(({ row }) => row).filter(({ closed }) => !closed);
  const rows = items.length === 0 ? open.filter((row) => row.state !== "unchecked") : open;
  return entryOf(headOf(world, state, `from ${quote(request.actor.name, 40)}${blocking ? ", who is blocked" : ""}`), [
    description && `details: ${quote(description, 300)}`,
    request.body.accept && acceptanceLine(request),
    ...rows.slice(0, ROWS_SHOWN).map((row) => `row ${ROW_LABELS[row.state]}: ${quote(row.name, 60)}`),
    rows.length > ROWS_SHOWN && `${rows.length - ROWS_SHOWN} more open rows: git loop show ${shortId(request.id)}`,
    ...open
      .flatMap((row) => state.work.find((each) => each.row === row)?.tries ?? [])
      .slice(-3)
      .map(({ by, at, why }) => `failed attempt by ${quote(by, 40)}, ${relative(at, world.now)}: ${quote(why, 300)}`),
    nextStep(world, state, taker),
  ]);
}

function acceptanceLine({ id, body: { accept = [] } }: Request): string {
  if (isHeldOut(accept)) return "held-out tests will judge it";
  return `it must pass ${quote(
    listOf(
      accept.map(({ path }) => path),
      3,
    ),
    200,
  )}: git loop show ${shortId(id)} prints them`;
}

/** Only a command that would be accepted now. */
function nextStep(world: World, state: RequestState, taker: Taker): string {
  const { request, hold, unapproved, waitsFor, spent, work } = state;
  const id = shortId(request.id);
  if (unapproved) return `not yet: a person must approve ${shortId(unapproved.id)}`;
  if (waitsFor.length > 0) return `not yet: it comes after ${listOf(waitsFor.map(shortId), 3)}`;
  if (hasPassed(spent?.at, world.now)) {
    return `its budget is spent; next: git loop claim "<the work>" --blocked "<what is missing>" --closes ${id}`;
  }
  if (isQuestion(request)) return `next: git loop reply ${id} "<answer>"`;
  const row = work.find(({ row }) => !row.closed && row.state !== "pending")?.row;
  if (row && hold && statusAt(state, world.now) === "taken" && sameTaker(takerOf(hold.take), taker)) {
    return `next: ${claimCommandFor(world, row)}\n  your lease ends ${relative(hold.until, world.now)}; to renew it: git loop progress ${id}`;
  }
  return takeRefusal(world, state, taker) ? "not for you to take" : `next: git loop take ${id}`;
}

export function blockingEntry(world: World, request: Request): string[] {
  const state = requestState(world, request);
  const id = shortId(request.id);
  const blocked = state.work.find(({ row }) => row.state === "blocked")?.row;
  return entryOf(headOf(world, state, request.body.to ? `to ${quote(request.body.to, 40)}` : "to anyone"), [
    state.work.length > 0 && `rows: ${tallyOf(state.work.map(({ row }) => row))}`,
    state.dead && `not delivered: ${quote(state.dead)}`,
    blocked && `blocked: ${quote(blocked.evidence, 200)}`,
    `next: git loop ${state.dead ? "cancel" : blocked ? "show" : "wait"} ${id}`,
  ]);
}

export function answeredEntry(world: World, request: Request): string[] {
  const { answer } = requestState(world, request);
  return entryOf(`question ${shortId(request.id)}: ${quote(request.body.title)}`, [
    answer &&
      `answer from ${quote(answer.actor.name, 40)}, ${relative(answer.at, world.now)}: ${quote(answer.body.text ?? "", 400)}`,
  ]);
}

export function lostEntry(world: World, request: Request): string[] {
  const holder = requestState(world, request).hold?.take.actor.name ?? "";
  return entryOf(`request ${shortId(request.id)} (${relative(request.at, world.now)}): ${quote(request.body.title)}`, [
    `${quote(holder, 40)} holds it, so stop work on it`,
    `next: git loop take ${shortId(request.id)} --release`,
  ]);
}

export function claimEntry(world: World, claim: Entry<"claim">): string[] {
  const { status, failures, unnoticed } = claimState(world, claim);
  const failure = failures.at(-1)?.body;
  const run = failure?.runs?.find(({ result }) => result === "fail");
  const last = run?.attempts.at(-1);
  const cause = run
    ? [labelOf(run), last?.reason, last?.failing && listOf(last.failing, 3)].filter(Boolean).join("; ")
    : failure?.why;
  const why = claim.body.reason ?? cause;
  const id = shortId(claim.id);
  const shown = withStatus(world, claim);
  const head = `claim ${id} (${standingWords(shown)}, ${relative(claim.at, world.now)}): ${quote(claim.body.title)}`;
  if (status === "verified" || status === "unchecked") {
    const grave = (shown.flags ?? []).filter(({ kind }) => GRAVE_FLAGS.includes(kind));
    return entryOf(head, [
      ...grave.map(
        ({ message, names = [] }) => `flag: ${quote([message, listOf(names, 3)].filter(Boolean).join(": "), 200)}`,
      ),
      unnoticed.length > 0 && `no test notices: ${quote(placesText(unnoticed), 300)}`,
      grave.length > 0
        ? "next: if the old tests were right, fix the code and claim again; if not, it waits for someone else's review"
        : shown.proof === "untested"
          ? "next: unless it is a refactoring, add a test that fails without it, and claim again"
          : "it waits for someone else's review",
    ]);
  }
  return entryOf(head, [
    why && `why: ${quote(why, 200)}`,
    status !== "blocked" && `next: git loop show ${id}; fix it, and claim it again under the same title`,
  ]);
}

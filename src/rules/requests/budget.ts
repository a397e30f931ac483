import type { Budget } from "../../generated/types.js";
import { clip, compareText, plural } from "../../text/plain.js";
import { parseDuration } from "../../text/time.js";
import type { RowWork } from "./checklist.js";
import type { Event, Hold } from "./lease.js";

const END_OF_TIME = Date.parse("9999-12-31T23:59:59.999Z");

export const after = (at: string, duration: string): string =>
  new Date(Math.min(Date.parse(at) + parseDuration(duration), END_OF_TIME)).toISOString();

/** So that 0.1 and 0.7 spend a budget of 0.8. */
export const rounded = (sum: number): number => Number(sum.toPrecision(12));

export const costOf = (events: readonly Event[]): number =>
  rounded(events.reduce((sum, { body }) => sum + (body.cost ?? 0), 0));

export const costText = (cost: number): string => (cost < 0.01 ? String(Number(cost.toPrecision(2))) : cost.toFixed(2));

/** Of a request with its parts: when the first was taken, and when their costs reached its budget. */
export interface Spending {
  startedAt?: string;
  paidAt?: string;
}

export interface Spent {
  /** It may lie ahead. */
  at: string;
  what: string;
}

/** When the budget runs out, if nothing else happens. An attempt ends with a failed or refused claim on a row, or with its lease. */
export function spentOf(
  { attempts, time, cost }: Budget,
  { startedAt, paidAt }: Spending,
  hold: Hold | undefined,
  work: readonly RowWork[],
): Spent | undefined {
  const ends: { at: string | undefined; what: string }[] = [];
  if (attempts !== undefined) {
    const what = plural(attempts, "attempt");
    for (const { tries } of work.filter(({ row }) => !row.closed)) ends.push({ at: tries[attempts - 1]?.at, what });
    if (hold && hold.round >= attempts) ends.push({ at: hold.round > attempts ? hold.take.at : hold.until, what });
  }
  if (time !== undefined && startedAt) ends.push({ at: after(startedAt, time), what: clip(time, 40) });
  if (cost !== undefined) ends.push({ at: paidAt, what: `${cost} in cost` });
  return ends.filter((end): end is Spent => end.at !== undefined).sort((a, b) => compareText(a.at, b.at))[0];
}

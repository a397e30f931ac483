import { badInput } from "../errors.js";
import { type DateOptions, parseDate } from "./dates.js";
import { plural } from "./plain.js";

const UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const DURATION = /^(\d+(\.\d+)? ?(ms|s|m|h|d|w) ?)+$/;

/** "90s", "1h30m" or "2d" in milliseconds. */
export function parseDuration(text: string): number {
  if (!DURATION.test(text)) {
    throw badInput("bad-duration", `"${text}" is not a duration`, "give a number and a unit, such as 90s, 10m or 2d");
  }
  let total = 0;
  for (const [, amount, unit] of text.matchAll(/([\d.]+) ?(ms|[smhdw])/g)) {
    total += Number(amount) * UNITS[unit as keyof typeof UNITS];
  }
  return Math.round(total);
}

/**
 * A date, a time of day, or a duration ("2d", "3 hours ago") counted from `now` toward the past or the future. By default a time without
 * a zone is this machine's, as someone at its keyboard means it.
 */
export function parseWhen(
  text: string,
  now: Date,
  toward: "past" | "future",
  options: DateOptions = { zone: "local" },
): Date {
  const clock = timeOfDay(text, now, toward);
  if (clock) return clock;
  const ago = /[ .]ago$/.test(text);
  const duration = text
    .replace(/^in |[ .]ago$/g, "")
    .replace(/^yesterday$|^tomorrow$/, "1d")
    .replace(/[ .]?(second|minute|hour|day|week)s?/g, (_, unit: string) => unit.charAt(0));
  if (!DURATION.test(duration)) return parseDate(text, { ...options, or: ", or give a duration such as 2d" });
  const backward = ago || text === "yesterday" || (toward === "past" && text !== "tomorrow");
  const date = new Date(now.getTime() + parseDuration(duration) * (backward ? -1 : 1));
  if (date.getUTCFullYear() >= 0 && date.getUTCFullYear() <= 9999) return date;
  throw badInput("bad-time", `"${text}" is too far from now`, "give a shorter duration, such as 2d");
}

/** "07:00", "7am" or "6.30 pm" on this machine's clock: the next time that it shows so, or the last. */
function timeOfDay(text: string, now: Date, toward: "past" | "future"): Date | undefined {
  const [, hours, minutes, half] = /^(\d{1,2})(?:[:.]([0-5]\d))? ?(?:([ap])\.?m\.?)?$/i.exec(text.trim()) ?? [];
  if (!(minutes || half) || Number(hours) > (half ? 12 : 23)) return undefined;
  const date = new Date(now);
  date.setHours(half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours), Number(minutes ?? 0), 0, 0);
  if (toward === "future" ? date <= now : date > now) date.setDate(date.getDate() + (toward === "future" ? 1 : -1));
  return date;
}

/** "3 hours": the largest unit that fits. */
export function span(ms: number): string {
  const units = [
    ["day", UNITS.d],
    ["hour", UNITS.h],
    ["minute", UNITS.m],
  ] as const;
  const [name, size] = units.find(([, size]) => ms >= size) ?? ["second", UNITS.s];
  return plural(Math.floor(ms / size), name);
}

/** "3 hours ago", or "in 3 hours". */
export function relative(at: string, now: Date): string {
  const ms = now.getTime() - Date.parse(at);
  return ms > -UNITS.s ? `${span(Math.max(ms, 0))} ago` : `in ${span(-ms)}`;
}

/** How long a command took. */
export const elapsed = (ms: number): string => (ms < UNITS.s ? `${ms} ms` : `${(ms / UNITS.s).toFixed(1)} s`);

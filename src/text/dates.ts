// The one reader of dates. It takes a spelling that can mean one thing, and refuses any other.
import { createRequire } from "node:module";
import type { DateTime } from "luxon";
import { badInput } from "../errors.js";
import { clip } from "./plain.js";

let library: typeof import("luxon") | undefined;

/** Loaded on use, without making every caller asynchronous. */
function luxon(): typeof import("luxon") {
  library ??= createRequire(import.meta.url)("luxon") as typeof import("luxon");
  return library;
}

const DAYS = [
  ...["-", "/", "."].flatMap((mark) => ["yyyy M d", "d M yyyy", "M d yyyy"].map((day) => day.replaceAll(" ", mark))),
  ...["MMM", "MMMM"].flatMap((month) => [`d ${month} yyyy`, `d-${month}-yyyy`, `${month} d yyyy`]),
  ...["EEE d MMM yyyy", "EEE MMM d yyyy", "EEEE d MMMM yyyy", "EEEE MMMM d yyyy", "yyyyMMdd"],
];

/** A time of day and its zone. Git and `date` print the year after it. */
const CLOCK =
  /(?:T| | at )(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([AP]M)?(?: UTC)?( \d{4})? ?(?:Z|UTC|GMT)?([+-]\d\d(?::?\d\d)?)?$/i;

const OPTIONS = { zone: "utc", locale: "en-US" };

export interface DateOptions {
  /** The zone of a time that names none. UTC by default, so that a file reads alike on every machine. */
  zone?: "local";
  /** A day without a time means its last moment, not its first. */
  endOfDay?: boolean;
  /** What else the caller would take, for the hint. */
  or?: string;
}

export function parseDate(typed: string, { zone, endOfDay, or = "" }: DateOptions = {}): Date {
  const bad = (reason: string, hint = `write it as 2026-12-25 or 2026-12-25T10:00Z${or}`) =>
    badInput("bad-time", `"${clip(typed, 60)}" ${reason}`, hint);
  if (typed.length > 100) throw bad("is not a date");
  const text = typed
    .replace(/,(?=\s)/g, "")
    .replace(/\s+/g, " ")
    .trim();
  const clock = CLOCK.exec(text);
  const [day, other] = daysMeant(text.slice(0, clock?.index) + (clock?.[4] ?? ""));
  if (!day) throw bad("is not a date");
  if (other) throw bad(`is ambiguous: it can be ${day} or ${other}`, "write the one that you mean in that form");

  const { DateTime } = luxon();
  const [time = "", hour = "", rest, half, , offset] = clock ?? [];
  if (half && (Number(hour) < 1 || Number(hour) > 12)) throw bad("is not a date");
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const ofDay = clock ? `${String(hours).padStart(2, "0")}${rest}` : endOfDay ? "23:59:59.999" : "00:00";
  const isLocal = zone === "local" && clock && !/Z|UTC|GMT/i.test(time);
  const date = DateTime.fromISO(`${day}T${ofDay}${offset ?? ""}`, { ...OPTIONS, zone: isLocal ? "local" : "utc" });
  if (!date.isValid || date.toUTC().year > 9999 || date.toUTC().year < 0) throw bad("is not a date");
  return date.toJSDate();
}

/** Every day that a text can mean, as ISO dates. */
function daysMeant(text: string): string[] {
  const { DateTime } = luxon();
  const plain = text.replace(/(?<=\d)(st|nd|rd|th)\b/, "");
  const read: DateTime[] = /^\d{4}-\d\d-\d\d$/.test(text)
    ? [DateTime.fromISO(text, OPTIONS)]
    : DAYS.map((format) => DateTime.fromFormat(plain, format, OPTIONS));
  return [...new Set(read.flatMap((day) => day.toISODate() ?? []))];
}

import type { Policy } from "../../policy/policy.js";
import type { Entry } from "../../records/record.js";
import { clip } from "../../text/plain.js";
import type { Basis } from "../gate/requirements.js";
import type { IsNew, Records } from "../world.js";

/** The gravest first. */
export const BREACHES = [
  "no-progress",
  "budget-spent",
  "blocked",
  "dead-letter",
  "overdue",
  "lapsed-lease",
  "oldest-open",
  "old-pending",
  "contested",
] as const;

export type BreachKind = (typeof BREACHES)[number];

/** What will be a breach at `at`, unless a record comes first. It is the same in every clone, so it names no age. */
export interface Alarm {
  breach: BreachKind;
  at: string;
  /** It ends by itself then. */
  until?: string;
  /** The records that it concerns. The last tells this breach from a later one of the same kind. */
  about: [string, ...string[]];
  message: string;
  hint: string;
}

/** One kind of thing that can be stuck. */
export interface AlarmSource {
  subjectsOf(entry: Entry, records: Records, isNew: IsNew): string[];
  /** Every subject that can have an alarm. Most work has ended, and other views know which. */
  candidates(basis: Basis): Iterable<string>;
  /** At most one of each kind, and none for another source's subject. */
  alarmsOf(basis: Basis, subject: string): Alarm[];
}

export function thresholdsOf({ config }: Policy) {
  const { oldestOpen = "24h", oldestPending = "24h", oldestContested = "24h", repeats = 3 } = config.health ?? {};
  return { oldestOpen, oldestPending, oldestContested, repeats };
}

export const titled = ({ body }: Entry<"claim" | "request">): string => `"${clip(body.title, 80)}"`;

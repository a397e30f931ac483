import { type Entry, idOf, type Stored } from "../../records/record.js";
import { about, first, type Records, type Row, type World } from "../world.js";
import { type Alarm, BREACHES } from "./alarm.js";
import { breachesOf } from "./breaches.js";
import { escalationsOf, type Stage } from "./view.js";

/** A backlog is worked off over several calls, so that none of them is slow. */
const AT_ONCE = 50;

const due = (world: World, stage: Stage): Row<Alarm>[] =>
  BREACHES.flatMap((kind) => first(breachesOf(world, kind, stage), AT_ONCE));

/** The escalations that are still to be recorded. Clones that see one breach make the same record. */
export const newEscalations = (world: World): Entry<"escalation">[] =>
  due(world, "new").map(({ value: { breach, at, about, message } }) => {
    const actor = { name: "git-loop", kind: "ci" } as const;
    const stored: Stored<"escalation"> = {
      v: 1,
      type: "escalation",
      at,
      about,
      actor,
      body: { breach, message },
    };
    return { ...stored, id: idOf(stored) };
  });

/**
 * Clones with other thresholds, or that saw other records, word or date one breach differently. The oldest escalation
 * stands for them all.
 */
export function isRepeatedEscalation(records: Records, entry: Entry): boolean {
  if (entry.type !== "escalation") return false;
  const cause = entry.about?.at(-1) ?? "";
  const oldest = about(records, cause, "escalation").find(
    (other) => other.body.breach === entry.body.breach && other.about?.at(-1) === cause,
  );
  return oldest !== undefined && oldest.id !== entry.id;
}

/** An escalation as a person is told of it. */
export interface Notice {
  id: string;
  breach: string;
  at: string;
  about: string[];
  message: string;
  hint: string;
}

/** Those that were never delivered, while their breach lasts. The words are the rule's, not the stored record's. */
export const unsentNotices = (world: World): Notice[] =>
  due(world, "unsent").flatMap(({ value: alarm }) => {
    const [escalation] = escalationsOf(world.records, alarm);
    const { breach, at, about, message, hint } = alarm;
    return escalation ? [{ id: escalation.id, breach, at, about, message, hint }] : [];
  });

import { RECORD_TYPES } from "../../generated/build.js";
import type { Entry } from "../../records/record.js";
import { requestsView } from "../requests/view.js";
import { about, type Records, type View } from "../world.js";
import { type Alarm, type BreachKind, thresholdsOf } from "./alarm.js";
import { claimAlarms, refusalAlarms } from "./claim-alarms.js";
import { factAlarms } from "./fact-alarms.js";
import { requestAlarms } from "./request-alarms.js";

const SOURCES = [requestAlarms, claimAlarms, refusalAlarms, factAlarms];

/** `new`: it has no escalation. `unsent`: it has one that was never delivered. */
export type Stage = "any" | "new" | "unsent";

export const alarmTag = (breach: BreachKind, stage: Stage): string => `${stage}:${breach}`;

export const escalationsOf = (records: Records, alarm: Alarm): Entry<"escalation">[] =>
  about(records, alarm.about.at(-1) ?? "", "escalation").filter(({ body }) => body.breach === alarm.breach);

export const deliveryOf = (records: Records, { id }: Entry<"escalation">): Entry<"event"> | undefined =>
  about(records, id, "event").find(({ body }) => body.kind === "notified");

const recordsNamedBy = ({ about = [] }: Entry, records: Records): Entry[] =>
  about.flatMap((id) => records.get(id) ?? []);

/** Each row's time is when its alarm rings, so the breaches are the oldest rows, up to now. */
export const alarmsView: View<Alarm> = {
  name: "alarms",
  basis: (policy) => [requestsView.basis(policy), thresholdsOf(policy)],
  types: RECORD_TYPES.filter((type) => type !== "identity"),
  subjectsOf(entry, records, isNew) {
    const isDelivery = entry.type === "event" && entry.body.kind === "notified";
    const escalations = isDelivery ? recordsNamedBy(entry, records) : entry.type === "escalation" ? [entry] : undefined;
    // What an escalation is about leads to the alarm's subject of today, such as a later attempt at the same work.
    const causes = escalations?.flatMap((escalation) => recordsNamedBy(escalation, records)) ?? [entry];
    return causes.flatMap((cause) => SOURCES.flatMap((source) => source.subjectsOf(cause, records, isNew)));
  },
  candidates: (records, policy) => SOURCES.flatMap((source) => [...source.candidates({ records, policy })]),
  rowsOf: (subject, records, policy) =>
    SOURCES.flatMap((source) => source.alarmsOf({ records, policy }, subject)).flatMap((alarm) => {
      const escalations = escalationsOf(records, alarm);
      const stages: Stage[] = ["any"];
      if (escalations.length === 0) stages.push("new");
      else if (!escalations.some((escalation) => deliveryOf(records, escalation))) stages.push("unsent");
      return stages.map((stage) => ({ tag: alarmTag(alarm.breach, stage), at: alarm.at, value: alarm }));
    }),
};

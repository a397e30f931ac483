import { clip, compareText, shortId } from "../../text/plain.js";
import { after } from "../requests/budget.js";
import { requestState } from "../requests/state.js";
import { requestsView } from "../requests/view.js";
import { remedyFor } from "../run/remedy.js";
import { runStateOf } from "../run/state.js";
import { getOf } from "../world.js";
import { type Alarm, type AlarmSource, type BreachKind, thresholdsOf, titled } from "./alarm.js";
import { failedAlikeOn } from "./repeats.js";

export const requestAlarms: AlarmSource = {
  subjectsOf: (entry, records, isNew) =>
    requestsView.types.includes(entry.type) ? requestsView.subjectsOf(entry, records, isNew) : [],
  candidates: ({ records, policy }) => records.rows(requestsView, policy, "live").map(({ subject }) => subject),
  alarmsOf(basis, subject) {
    const request = getOf(basis.records, subject, "request");
    if (!request) return [];
    const { live, status, dead, hold, spent, work, readyAt, waitsFor, unapproved, blocked } = requestState(
      basis,
      request,
    );
    if (!live) return [];
    const { oldestOpen, repeats } = thresholdsOf(basis.policy);
    const id = shortId(subject);
    const alarms: Alarm[] = [];
    const ring = (breach: BreachKind, at: string, what: string, hint: string, ...more: string[]) =>
      alarms.push({ breach, at, about: [subject, ...more], message: `request ${id} ${titled(request)} ${what}`, hint });
    const look = unapproved ? `git loop approve ${shortId(unapproved.id)}` : `git loop gate ${id}`;

    if (dead) {
      ring("dead-letter", request.at, `was not delivered: ${dead}`, `git loop cancel ${id}, or fix the cause`);
      return alarms;
    }
    // A request with time left, or behind another, is waiting: that other one is what can be stuck.
    const { due } = request.body;
    if (due) ring("overdue", compareText(due, request.at) < 0 ? request.at : due, "is past its due time", look);
    else if (waitsFor.length === 0)
      ring("oldest-open", after(readyAt, oldestOpen), `is open after ${oldestOpen}`, look);
    const run = runStateOf(basis, request);
    const waiting = run.phase === "waiting" && run.setback;
    if (blocked) {
      const what = `needs a person: ${blocked.actor.name} is blocked by "${clip(blocked.body.reason ?? "", 120)}"`;
      ring(
        "blocked",
        blocked.at,
        what,
        `once that is solved: git loop reply ${id} "<what changed>"; or git loop cancel ${id}`,
        blocked.id,
      );
    } else if (waiting) {
      const what = `needs a person: ${clip(waiting.text, 200)}`;
      ring("blocked", waiting.at, what, remedyFor(basis, request, run), waiting.id);
    } else if (status === "taken" && hold) {
      const what = `was taken by ${hold.take.actor.name}, whose lease lapsed`;
      ring("lapsed-lease", hold.until, what, `git loop take ${id}, or git loop cancel ${id}`, hold.take.id);
    }
    if (spent && status !== "claimed") {
      ring("budget-spent", spent.at, `has spent its budget of ${spent.what}`, `git loop show ${id}, then cancel it`);
    }
    const repeated = work
      .filter(({ row }) => !row.closed)
      .map(({ claims }) => failedAlikeOn(claims)[repeats - 1])
      .find(Boolean);
    if (repeated) {
      const { claim, failures } = repeated;
      const what = `failed ${repeats} times in the same way`;
      ring("no-progress", failures[0]?.at ?? claim.at, what, `git loop show ${shortId(claim.id)}`, claim.id);
    }
    return alarms;
  },
};

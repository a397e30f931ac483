import { workKey } from "../../records/keys.js";
import type { Entry } from "../../records/record.js";
import { newestFirst } from "../../records/record.js";
import { clip, fold, shortId } from "../../text/plain.js";
import { latestAttempt } from "../claims/attempts.js";
import { type ClaimState, claimState, claimsView, openTag } from "../claims/claims.js";
import type { Basis } from "../gate/requirements.js";
import { after } from "../requests/budget.js";
import { first, getOf, type Records } from "../world.js";
import { type Alarm, type AlarmSource, thresholdsOf, titled } from "./alarm.js";
import { failedAlike } from "./repeats.js";

const attemptsAt = (records: Records, claim: Entry<"claim">) => records.newest({ key: workKey(claim), type: "claim" });

function* statesOf(basis: Basis, claims: Iterable<Entry<"claim">>): Iterable<ClaimState> {
  for (const claim of claims) yield claimState(basis, claim);
}

/** Only the latest attempt at a piece of work can be stuck. */
export const claimAlarms: AlarmSource = {
  subjectsOf(entry, records, isNew) {
    if (!claimsView.types.includes(entry.type)) return [];
    const claims =
      entry.type === "claim" ? [entry] : (entry.about ?? []).flatMap((id) => getOf(records, id, "claim") ?? []);
    return [...claimsView.subjectsOf(entry, records, isNew), ...claims.map((claim) => latestAttempt(records, claim))];
  },
  candidates: ({ records, policy }) =>
    [openTag("pending"), openTag("failed")].flatMap((tag) =>
      records.rows(claimsView, policy, tag).map(({ subject }) => subject),
    ),
  alarmsOf(basis, subject) {
    const claim = getOf(basis.records, subject, "claim");
    if (!claim) return [];
    const { status, live } = claimState(basis, claim);
    const unjudged = status === "pending" || status === "self-checked";
    if (!live || !(unjudged || status === "failed") || latestAttempt(basis.records, claim) !== subject) return [];
    const { oldestPending, repeats } = thresholdsOf(basis.policy);
    const id = shortId(subject);
    const alarms: Alarm[] = [];
    if (unjudged) {
      alarms.push({
        breach: "old-pending",
        at: after(claim.at, oldestPending),
        about: [subject],
        message: `claim ${id} ${titled(claim)} has no verdict after ${oldestPending}`,
        hint: `as a verifier: git loop ${claim.body.evidence?.length ? "verify" : "review"} ${id}`,
      });
    }
    // Attempts at a request are counted there, whatever their titles.
    const attempts = claim.body.closes?.length ? [] : attemptsAt(basis.records, claim);
    const repeated = failedAlike(statesOf(basis, attempts))[repeats - 1];
    if (repeated) {
      alarms.push({
        breach: "no-progress",
        at: repeated.failures[0]?.at ?? claim.at,
        about: [repeated.claim.id],
        message: `${titled(claim)} by ${claim.actor.name} failed ${repeats} times in the same way`,
        hint: `git loop show ${shortId(repeated.claim.id)}`,
      });
    }
    return alarms;
  },
};

const ACTOR = "actor:";

const REFUSALS = ["attempt", "violation"] as const;

const ruleOf = (refusal: Entry<"attempt" | "violation">): string =>
  refusal.type === "attempt" ? "evidence-failed" : refusal.body.rule;

/** A refused claim is never stored, so an agent that keeps trying leaves only attempts and violations. */
export const refusalAlarms: AlarmSource = {
  subjectsOf: ({ type, actor }) => (["claim", ...REFUSALS].includes(type) ? [ACTOR + fold(actor.name)] : []),
  *candidates({ records }) {
    for (const type of REFUSALS) for (const { actor } of records.newest({ type })) yield ACTOR + fold(actor.name);
  },
  alarmsOf({ records, policy }, subject) {
    if (!subject.startsWith(ACTOR)) return [];
    const actor = subject.slice(ACTOR.length);
    const { repeats, oldestOpen } = thresholdsOf(policy);
    const since = first(records.newest({ actor, type: "claim" }), 1)[0]?.at;
    const streak: Entry<"attempt" | "violation">[] = [];
    for (const refusal of REFUSALS.flatMap((type) => [...records.newest({ actor, type, since })]).sort(newestFirst)) {
      if (refusal.type === "violation" && refusal.body.where !== "claim") continue;
      const [later] = streak;
      if (later && (ruleOf(later) !== ruleOf(refusal) || after(refusal.at, oldestOpen) < later.at)) break;
      streak.unshift(refusal);
    }
    const [repeated, last] = [streak[repeats - 1], streak.at(-1)];
    if (!repeated || !last) return [];
    return [
      {
        breach: "no-progress",
        at: repeated.at,
        // An actor that has left must not keep the project unhealthy for ever.
        until: after(last.at, oldestOpen),
        about: [repeated.id],
        message: `${repeated.actor.name} had ${repeats} claims in a row refused as ${clip(ruleOf(repeated), 80)}`,
        hint: 'they try another way, or run: git loop claim "<the work>" --blocked "<what is missing>"',
      },
    ];
  },
};

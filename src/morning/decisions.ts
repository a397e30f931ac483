// A person's verdict on a request's work, recorded on the very code that they were shown.

import { badInput, refused } from "../errors.js";
import { review } from "../proof/review/review.js";
import type { Entry } from "../records/record.js";
import { claimState } from "../rules/claims/claims.js";
import { resolveRecord } from "../rules/ids.js";
import { runStateOf } from "../rules/run/state.js";
import { liveClaimsOf } from "../rules/run/view.js";
import { drop } from "../runner/delivery/drop.js";
import type { LandingOptions } from "../runner/delivery/landing.js";
import { type Landings, land } from "../runner/land.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { shortId } from "../text/plain.js";
import { detailOf } from "./detail.js";
import type { Detail } from "./model.js";
import { outlookOf } from "./outlook.js";

/** The request as it stands now. With `seen`, that must be how it stood when it was shown. */
export async function asShown(
  session: Session,
  id: string,
  { seen, showsExam }: { seen?: string; showsExam?: boolean } = {},
): Promise<Detail> {
  const world = await read(session);
  const source = { world, session, outlook: await outlookOf(session, world) };
  const detail = detailOf(source, resolveRecord(world.records, id, "request"), showsExam);
  if (seen === undefined || seen === detail.seen) return detail;
  throw refused(
    "changed",
    `${shortId(detail.id)} has changed since it was shown, so nothing was done`,
    "look at it again",
  );
}

function refusal({ id, group, label, isTaken, hint }: Detail, what: string) {
  const [why, remedy] =
    group === "running"
      ? ["a run is at work on it", `to tell its agent something: git loop reply ${shortId(id)} "<text>"`]
      : isTaken
        ? ["the default branch has it", "make a new request"]
        : group === "ended" || group === "leftOut"
          ? [`it is ${label}`, hint]
          : ["it has no work to review", hint];
  return refused(
    "nothing-to-review",
    `${shortId(id)} cannot be ${what}: ${why}`,
    remedy ?? `git loop show ${shortId(id)}`,
  );
}

/** Undefined where a run has collected no work. A landing is the proved work on another base, so that work is what is judged. */
async function targetOf(session: Session, { id, code, group }: Detail) {
  const world = await read(session);
  const { work } = runStateOf(world, resolveRecord(world.records, id, "request"));
  if (!work || !code) return undefined;
  const { base, commit } = group === "landed" && work.base ? { base: work.base, commit: work.commit } : code;
  const claims = commit === work.commit ? liveClaimsOf(world, id) : [];
  const isFlaky = claims.some((claim) => claimState(world, claim).status === "flaky");
  const flaky = isFlaky ? claims.map((claim) => claim.id) : [];
  return { range: `${base}..${commit}`, id: claims.length === 1 ? claims[0]?.id : undefined, flaky };
}

export const landWork = (session: Session, { id }: Detail, { into, push }: LandingOptions): Promise<Landings> =>
  land(session, { into, push, branches: [id] });

export async function passWork(
  session: Session,
  detail: Detail,
  why: string | undefined,
  to: LandingOptions,
): Promise<Landings> {
  if (detail.group === "landed" && !detail.isTaken) return landWork(session, detail, to);
  const target = ["waiting", "queued", "leftOut"].includes(detail.group) ? await targetOf(session, detail) : undefined;
  if (!target) throw refusal(detail, "passed");
  const { flaky, ...subject } = target;
  for (const id of flaky) await review(session, { id, result: "waived", why });
  await review(session, { ...subject, result: "pass", why });
  return landWork(session, detail, to);
}

/** The caller then replies with `why`, which gives the agent its attempts. Work that failed by itself gets no verdict. */
export async function sendBack(
  session: Session,
  detail: Detail,
  why: string | undefined,
  { push }: LandingOptions,
): Promise<Entry<"verdict"> | undefined> {
  const { id, group, isTaken, decisions } = detail;
  if (!why?.trim())
    throw badInput(
      "usage",
      "its agent needs to know what is wrong",
      `git loop review ${shortId(id)} --fail --why "<what is wrong>"`,
    );
  if (isTaken || !["waiting", "landed", "queued"].includes(group) || (group !== "landed" && detail.attempts === 0))
    throw refusal(detail, "sent back");
  const target = group === "landed" || decisions.includes("approve") ? await targetOf(session, detail) : undefined;
  if (group === "landed" && !detail.pr) await drop(session, { id, why, push }, true);
  return target && review(session, { id: target.id, range: target.range, result: "fail", why });
}

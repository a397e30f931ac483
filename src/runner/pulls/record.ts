// Writes down what happened at the forge, as the runner.

import type { PullRequest } from "../../forges/shared/project.js";
import type { EventBody, RunStep } from "../../generated/types.js";
import { twinsAmong } from "../../rules/pulls/issues.js";
import type { Request } from "../../rules/requests/family.js";
import { PULL_BRANCHES, pullBranchOf } from "../../rules/run/branches.js";
import { runStateOf } from "../../rules/run/state.js";
import { runsView } from "../../rules/run/view.js";
import { getOf } from "../../rules/world.js";
import { write } from "../../session/write.js";
import { clip, shortId } from "../../text/plain.js";
import { redact } from "../../text/secrets.js";
import { type Landing, worldFor } from "../delivery/landing.js";
import { forgetSynced, remoteTip, targetFor } from "./branch.js";

export type Happening = Partial<Omit<EventBody, "run">> & { run?: Omit<RunStep, "attempt"> };

/** As much of a reply as a prompt shows. */
const MOST_CHARACTERS = 8000;

export async function record(
  { session, policy }: Landing,
  request: Request,
  ...happenings: Happening[]
): Promise<void> {
  if (happenings.length === 0) return;
  await write<"event">(
    session,
    (world) =>
      happenings.map(({ run, text, ...more }) => ({
        type: "event",
        about: [request.id],
        body: {
          kind: "progress",
          ...more,
          text: text && clip(redact(text, session.env), MOST_CHARACTERS),
          run: run && { ...run, attempt: runStateOf(world, request).attempts },
        },
      })),
    { policy },
  );
}

/** Those that the view of runs has under a tag, oldest first. */
export function requestsUnder(landing: Landing, tag: string): Request[] {
  const { records, policy } = worldFor(landing);
  return records
    .rows(runsView, policy, tag, { oldestFirst: true })
    .flatMap(({ subject }) => getOf(records, subject, "request") ?? []);
}

/** Merged is done, and closed is cancelled. */
export async function recordEnd(landing: Landing, request: Request, pull: PullRequest): Promise<void> {
  const { number, url, target: into, mergeCommit: commit } = pull;
  const pr = { number, url };
  await record(
    landing,
    request,
    pull.state === "merged"
      ? { run: { step: "merged", pr, into, commit, branch: pullBranchOf(request.id) } }
      : { kind: "cancel", text: `pull request ${number} was closed`, run: { step: "closed", pr } },
  );
  if (pull.state !== "merged")
    landing.session.say(`note: pull request ${number} is closed, and request ${shortId(request.id)} is cancelled`);
  forgetSynced(landing.session.repo, request.id);
}

/** A forge closes a pull request whose target is deleted. If the work under it was merged, nobody meant to cancel it. */
export function wasClosedByItsTarget(landing: Landing, request: Request, { state, target }: PullRequest): boolean {
  const wanted = state === "closed" && target.startsWith(PULL_BRANCHES) && targetFor(landing, request);
  return Boolean(wanted) && wanted !== target && !remoteTip(landing, target);
}

/** Cancels each request of an issue that another clone has made a request of too. */
export async function cancelTwins(landing: Landing): Promise<void> {
  const world = worldFor(landing);
  const requests = [...world.records.newest({ type: "request" })] as Request[];
  const isPushed = ({ id }: Request) => remoteTip(landing, pullBranchOf(id)) !== undefined;
  for (const [twin, first] of twinsAmong(world, requests, isPushed)) {
    const text = `${shortId(first.id)} was made of the same issue`;
    await record(landing, twin, { kind: "cancel", text, imported: true, run: { step: "closed" } });
  }
}

// `git loop drop`: takes landed work off loop/landed again, with what builds on it.

import { refused } from "../../errors.js";
import type { RunStep } from "../../generated/types.js";
import { resolveRecord } from "../../rules/ids.js";
import type { Request } from "../../rules/requests/family.js";
import { mayCancel } from "../../rules/requests/rights.js";
import { LANDED } from "../../rules/run/branches.js";
import { landedAfter } from "../../rules/run/dependents.js";
import { remedyFor } from "../../rules/run/remedy.js";
import { type RunState, runStateOf } from "../../rules/run/state.js";
import { currentWriter, requireOwnKey } from "../../session/actor.js";
import type { Session } from "../../session/session.js";
import { shortId } from "../../text/plain.js";
import { currentOf, tipsOf } from "./base.js";
import { titleOf } from "./candidate.js";
import { type Landing, landingFor, worldFor } from "./landing.js";
import { Queue } from "./queue.js";
import { keepOnItsBranch, note, noteOf } from "./restart.js";
import { type Landed, survey } from "./survey.js";

export interface DropOptions {
  id: string;
  why?: string;
  push?: boolean;
}

export interface Dropped {
  /** The request, and then what came after it. */
  dropped: { request: string; title: string }[];
  /** Other work that no longer merges or passes without it, and so has left the branch too. */
  waiting: { request: string; title: string; reason: string; hint: string }[];
  into: string;
  /** The branch's new tip. */
  commit: string;
}

/** With `sendsBack`, the request itself goes to its agent again, and is not left out. */
export async function drop(caller: Session, { id, why, push }: DropOptions, sendsBack = false): Promise<Dropped> {
  const landing = await landingFor(caller, { push });
  const { remote, policy } = landing;
  await remote?.tryExchange();
  await remote?.fetch();
  const world = worldFor(landing);
  const request = resolveRecord(world.records, id, "request");
  const writer = currentWriter(caller, policy);
  const { name, inRun } = writer.actor;
  if (inRun || !mayCancel(policy, writer.actor, request))
    throw refused(
      "not-yours",
      `request ${shortId(request.id)} is ${request.actor.name}'s, and only its sender or a reviewer drops it`,
      "ask one of them",
    );
  requireOwnKey(policy, writer);

  const tips = tipsOf(landing);
  const { landed } = survey(landing, tips, currentOf(landing, tips));
  const staying = (each: Request) =>
    landed.find((one) => one.request?.id === each.id && ["stays", "unsure"].includes(one.fate));
  const own = staying(request);
  if (!own) requireLeftOut(landing, request, landed);
  const later = landedAfter(world, request).flatMap((each) => staying(each) ?? []);

  const going = [...(own ? [own] : []), ...later];
  const leftOut: Omit<RunStep, "attempt"> = { step: "left-out", cause: "left-out" };
  const said = why?.trim() ? `: ${why}` : "";
  for (const each of going) keepOnItsBranch(landing, each);
  // The records come first, so that after a crash the next run finishes what this began.
  await note(
    landing,
    going.flatMap((each) =>
      each !== own
        ? noteOf(each, leftOut, `${name} took ${shortId(request.id)} off ${LANDED}, and this comes after it`)
        : sendsBack
          ? noteOf(each, { step: "failed", cause: "rejected" }, `${name} failed it in review${said}`)
          : noteOf(each, leftOut, `${name} dropped it${said}`),
    ),
  );
  const commit = await new Queue(landing).tip();

  const after = worldFor(landing);
  const named = (each: Request) => ({ request: each.id, title: titleOf(each) });
  const waiting = landed.flatMap((each) => {
    if (!each.request || each.fate !== "stays" || going.includes(each)) return [];
    const state = runStateOf(after, each.request);
    if (state.phase === "landed") return [];
    return { ...named(each.request), reason: state.setback?.text ?? "", hint: remedyFor(after, each.request, state) };
  });
  return {
    dropped: [request, ...later.flatMap((each) => each.request ?? [])].map(named),
    waiting,
    into: LANDED,
    commit,
  };
}

/** Dropping it again only finishes the job. */
function requireLeftOut(landing: Landing, request: Request, landed: Landed[]): void {
  const state: RunState = runStateOf(worldFor(landing), request);
  const [id, { phase, landing: was }] = [shortId(request.id), state];
  const fate = landed.find((each) => each.request?.id === request.id)?.fate;
  if (state.pr && !state.pr.end)
    throw refused(
      "in-a-pull-request",
      `${id} is in pull request ${state.pr.url}`,
      `close that, or: git loop cancel ${id}`,
    );
  if (phase === "left-out" || (phase === "landed" && fate && fate !== "merged")) return;
  if (phase === "merged" || fate === "merged" || (phase === "landed" && was?.into !== LANDED)) {
    const branch = phase === "landed" && was?.into !== LANDED ? was?.into : landing.defaultBranch;
    throw refused(
      "already-taken",
      `${branch} has ${id}, and only ${LANDED} is ever rewritten`,
      `revert it there, as in: git revert ${shortId(was?.commit ?? "")}`,
    );
  }
  if (phase === "landed")
    throw refused(
      "not-here",
      `${id} landed in another clone, and this one's ${LANDED} lacks it`,
      `git loop drop ${id} --push`,
    );
  throw refused(
    "not-landed",
    `${id} has not landed, so there is nothing to drop`,
    `to call it off: git loop cancel ${id}`,
  );
}

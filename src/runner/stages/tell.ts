// Says at the forge why a request waits for a person: in a draft where there is work to show, or else on its issue.

import { messageOf } from "../../errors.js";
import { waitingText, withPart } from "../../forges/pull-body.js";
import type { PullStep } from "../../generated/types.js";
import { isSetback } from "../../rules/run/setback.js";
import type { RunState } from "../../rules/run/state.js";
import { shortId } from "../../text/plain.js";
import type { Assignment } from "../assignment/assignment.js";
import type { Outcome } from "../assignment/outcome.js";
import { workOf } from "../delivery/base.js";
import { rangeOf } from "../delivery/gate.js";
import { issueOf } from "../pulls/audience.js";
import { targetFor } from "../pulls/branch.js";
import { commentOnce, findPull, forgeOf, publish, quoteFor, revised, whyHeldBack } from "../pulls/publish.js";

/** If the forge cannot be told, the request still waits for its own reason, and is told of later. */
export async function tell(assignment: Assignment, state: RunState): Promise<Outcome> {
  const { landing, request, signal } = assignment;
  try {
    return await tellForge(assignment, state);
  } catch (error) {
    if (signal.aborted) throw error;
    landing.session.say(`warning: the forge was not told why ${shortId(request.id)} waits: ${messageOf(error)}`);
    return {};
  }
}

async function tellForge(assignment: Assignment, state: RunState): Promise<Outcome> {
  const { landing, request } = assignment;
  const textFor = (isShown: boolean) => waitingText(request, state, isShown, quoteFor(landing));
  const key = `waits ${shortId(state.setback?.id ?? "")}`;
  const shown = landing.asPulls ? await asDraft(assignment, state, textFor(true)) : undefined;
  const now = assignment.state();
  if (now.setback?.id !== state.setback?.id || assignment.lease.isLost()) return {};
  const pr = shown ?? (landing.asPulls && state.pr ? await withNotice(assignment, state, textFor(false)) : undefined);
  // A new draft says it already, and so does one that was only moved.
  const isNews = state.pr && (!shown || !state.pr.draft || state.attempts > state.pr.attempt);
  if (pr && isNews) await commentOnce(landing, { kind: "pull", number: pr.number }, key, textFor(shown !== undefined));
  const issue = pr ? undefined : issueOf(landing, request);
  const comment = issue && (await commentOnce(landing, { kind: "issue", number: issue }, key, textFor(false)));
  return { step: { step: "told", pr, comment } };
}

/** Work that failed its checks never replaces what a pull request has. */
async function asDraft(assignment: Assignment, state: RunState, notice: string): Promise<PullStep | undefined> {
  const { landing, request } = assignment;
  const { cause, proof = null } = state.setback ?? {};
  if (!state.isForPull || !state.work || !targetFor(landing, request) || (state.pr && cause !== "review"))
    return undefined;
  const tip = await assignment.tip();
  const work = workOf(landing, request.id, tip, state.work.base);
  // A later attempt may have left something on the branch that could not be collected.
  if (!work || (cause !== "review" && work.commit !== state.work.commit)) return undefined;
  const range = await rangeOf(landing, tip, work);
  const held = whyHeldBack(landing, request, range, work, work.commit);
  if (held) {
    landing.session.say(`warning: ${shortId(request.id)} is not pushed until a person passes it: ${held}`);
    return undefined;
  }
  const pr = await publish(landing, request, state, { work, commit: work.commit, tip, range, proof, notice });
  return pr && !isSetback(pr) ? pr : undefined;
}

async function withNotice(
  { landing, request }: Assignment,
  state: RunState,
  notice: string,
): Promise<PullStep | undefined> {
  const pull = await findPull(landing, request, state);
  if (pull?.state !== "open") return undefined;
  const target = targetFor(landing, request) ?? pull.target;
  const body = withPart(pull.body, "waits", notice);
  await forgeOf(landing).project.update(pull, revised(pull, state, { body, isDraft: true, target }));
  return { number: pull.number, url: pull.url, target, draft: true };
}

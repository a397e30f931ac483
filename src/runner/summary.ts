// Tells `health.notify` how a run ended.

import { type LoopError, messageOf } from "../errors.js";
import { deliver } from "../exchange/notify.js";
import { costText } from "../rules/requests/budget.js";
import { clip, shortId } from "../text/plain.js";
import { redactAll } from "../text/secrets.js";
import type { Landing } from "./delivery/landing.js";
import type { RunResult } from "./result.js";

/** It only warns, so that it never changes how the run ends. A run that found nothing to do has nothing to tell. */
export async function sendSummary(
  { session, policy }: Landing,
  resultOf: () => RunResult,
  stop?: LoopError,
): Promise<void> {
  const target = policy.config.health?.notify;
  if (!target) return;
  const send = async () => {
    const error = stop && { code: stop.code, message: stop.message, hint: stop.hint };
    const run = redactAll({ ...resultOf(), error }, session.env);
    const { landed, waiting, leftOut, cost, into } = run;
    if (!error && landed.length + waiting.length + leftOut.length === 0) return undefined;
    const counts = [
      `${landed.length} ${landed.some(({ pr }) => pr) ? "in pull requests for" : "landed on"} ${into}`,
      waiting.length > 0 && `${waiting.length} not landed`,
      leftOut.length > 0 && `${leftOut.length} left out`,
      cost > 0 && `cost ${costText(cost)}`,
    ];
    const named = ({ request, title }: { request: string; title: string }) =>
      `${shortId(request)} "${clip(title, 80)}"`;
    const lines = [
      `git loop: the run has ${error ? "stopped" : "ended"}: ${counts.filter(Boolean).join(", ")}`,
      ...(run.error ? [clip(run.error.message, 300)] : []),
      ...waiting.map((each) => `not landed: ${named(each)}: ${clip(each.reason, 200)}`),
      ...landed.map(
        (each) => `landed: ${named(each)}${each.proof ? ` (${each.proof})` : ""}${each.pr ? ` ${each.pr.url}` : ""}`,
      ),
    ];
    // A run whose time is up has been aborted, and that is when its summary is due.
    return deliver({ ...session, signal: undefined }, target, lines, { escalations: [], run }, policy);
  };
  const failure = await send().catch(messageOf);
  if (failure) session.say(`warning: the run's summary was not delivered: ${failure}`);
}

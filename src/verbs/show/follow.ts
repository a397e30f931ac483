// `show --follow`: an agent's output as it comes, with the stages between.

import { setTimeout as sleep } from "node:timers/promises";
import { readLog } from "../../morning/log.js";
import { outlookOf } from "../../morning/outlook.js";
import { dim } from "../../render/style.js";
import type { Request } from "../../rules/requests/family.js";
import { standingOf } from "../../rules/run/standing.js";
import { activitiesIn } from "../../runner/activity.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { plain, plainJson } from "../../text/plain.js";

const LOOK_MS = 200;
/** A run that was started at the same moment needs this long to show itself. */
const GRACE_MS = 3000;
const MOST_BYTES = { atFirst: 64 * 1024, atOnce: 32 * 1024 * 1024 };

export async function* following(session: Session, request: Request, asJson: boolean): AsyncIterable<string> {
  const { repo } = session;
  const started = performance.now();
  let [from, said, hasRun] = [0, "", false];
  for (let most = MOST_BYTES.atFirst; ; most = MOST_BYTES.atOnce) {
    const world = await read(session);
    const outlook = await outlookOf(session, world);
    const { group, label, reason, hint } = standingOf(world, request, outlook);
    const { lines, end } = readLog(repo, request.id, from, most);
    from = end;
    for (const line of lines) yield asJson ? plainJson({ line }) : plain(line);

    const isElsewhere = group === "running" && !outlook.activities.has(request.id);
    const mayStart = group === "queued" && (activitiesIn(repo) || (!hasRun && performance.now() - started < GRACE_MS));
    const isOver = isElsewhere || (group !== "running" && !mayStart);
    hasRun ||= group === "running";
    const why = isElsewhere
      ? "its run is in another clone, which alone has its output"
      : group === "queued"
        ? "no run is at it"
        : reason;
    const words = isOver && why ? `${label}: ${why}` : label;
    if (words !== said)
      yield asJson ? plainJson({ stage: label, reason: isOver ? why : undefined }) : dim(`[${plain(words)}]`);
    said = words;
    if (isOver && hint && group !== "queued" && !asJson) yield plain(hint);
    if (isOver) return;
    await sleep(LOOK_MS);
  }
}

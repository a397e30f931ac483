// The workers of a run, redrawn in place on a terminal. What has ended scrolls by above them.

import { createLogUpdate } from "log-update";
import { dim, table } from "../render/style.js";
import { costText } from "../rules/requests/budget.js";
import { clip, plain, shortId } from "../text/plain.js";
import { hasEnded, type Progress } from "./events.js";
import { progressLine } from "./lines.js";

export function liveView(stream: NodeJS.WriteStream = process.stderr) {
  // The cursor stays, since nothing could bring it back after `kill -9`.
  const screen = createLogUpdate(stream, { showCursor: true });
  const workers = new Map<string, Progress & { since: number }>();
  const draw = () => {
    const rows = [...workers.values()].map(({ request, title, step, attempt, cost, since }) => [
      shortId(request),
      step,
      String(attempt || ""),
      new Date(Date.now() - since).toISOString().slice(11, 19),
      cost > 0 ? costText(cost) : "",
      plain(clip(title, 30 + Math.max((stream.columns || 80) - 85, 0))),
    ]);
    const [heading = "", ...lines] = table([["request", "step", "attempt", "time", "cost", ""], ...rows]);
    if (rows.length > 0) screen([dim(heading), ...lines].join("\n"));
    else screen.clear();
  };
  const timer = setInterval(draw, 1000).unref();
  const say = (line: string) => {
    screen.clear();
    stream.write(`${plain(line)}\n`);
    draw();
  };
  return {
    say,
    report(progress: Progress): void {
      const { request, detail } = progress;
      if (hasEnded(progress)) workers.delete(request);
      else workers.set(request, { ...progress, since: workers.get(request)?.since ?? Date.now() });
      if (hasEnded(progress) || detail) say(progressLine(progress));
      else draw();
    },
    close(): void {
      clearInterval(timer);
      screen.clear();
    },
  };
}

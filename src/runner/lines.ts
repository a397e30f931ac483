// What `git loop run` prints.

import { bold, dim, onOneLine, yellow } from "../render/style.js";
import { costText } from "../rules/requests/budget.js";
import { clip, plain, plural, shortId } from "../text/plain.js";
import type { Progress } from "./events.js";
import type { RunResult } from "./result.js";

export function progressLine({ request, title, step, attempt, detail }: Progress): string {
  const which = step === "working" ? `, attempt ${attempt}` : "";
  return plain(
    `${shortId(request)}  ${step.padEnd(9)}  ${clip(title, 60)}${which}${detail ? `: ${onOneLine(clip(detail, 300))}` : ""}`,
  );
}

export function runLines({ landed, waiting, leftOut, cost, into, planned, judges }: RunResult): string[] {
  const named = ({ request, title }: { request: string; title: string }) =>
    `  ${yellow(shortId(request))}  ${plain(clip(title, 80))}`;
  const group = (heading: string, count: number, lines: string[]) =>
    count > 0 ? ["", bold(`${heading} (${count})`), ...lines] : [];
  const withRemedies = (heading: string, items: RunResult["waiting"]) =>
    group(
      heading,
      items.length,
      items.flatMap((each) => [
        `${named(each)}: ${onOneLine(each.reason)}`,
        ...[each.pr?.url, each.hint].flatMap((line) => (line ? dim(`${" ".repeat(16)}${plain(line)}`) : [])),
      ]),
    );
  const [first] = planned ?? [];
  const lines = [
    ...group("Would start, in this order", planned?.length ?? 0, [
      ...(planned ?? []).map(named),
      dim(`  each with: ${plain(first?.command ?? "")}`),
      dim(plain(`  examiner: ${judges?.examiner ?? "none"}; reviewer: ${judges?.reviewer ?? "none"}`)),
    ]),
    ...group(
      `${landed.some(({ pr }) => pr) ? "Pull requests for" : "Landed on"} ${plain(into)}`,
      landed.length,
      landed.flatMap((each) => [
        `${named(each)} (${[each.proof, plural(each.attempts, "attempt")].filter(Boolean).join("; ")})`,
        ...[...(each.pr ? [each.pr.url] : []), ...each.checked].map((line) =>
          dim(`${" ".repeat(16)}${onOneLine(line)}`),
        ),
      ]),
    ),
    ...withRemedies("Not landed", waiting),
    ...withRemedies("Left out", leftOut),
    ...(cost > 0 ? ["", `cost: ${costText(cost)}`] : []),
    ...(!planned && landed.length + waiting.length > 0
      ? ["", "To go through it: git loop web, or git loop review"]
      : []),
  ];
  return lines.length > 0
    ? lines.slice(1)
    : ['no request can be taken; make one with: git loop request "<what is wanted>"'];
}

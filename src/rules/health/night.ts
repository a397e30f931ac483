// What `git loop run` landed, and what it left for a person.

import { summaryOf } from "../../records/summary.js";
import { clip } from "../../text/plain.js";
import { rounded } from "../requests/budget.js";
import type { Request } from "../requests/family.js";
import type { RunHistory } from "../requests/runs.js";
import { remedyFor, runHistoryOf, runsView, spendingText, wasDoneByHand } from "../requests/runs.js";
import type { Row, World } from "../world.js";
import { allRows, getOf } from "../world.js";
import type { StatusItem, StatusSection } from "./attention.js";

export function waitingSection(world: World, limit: number): StatusSection {
  const rows = world.records.rows(runsView, world.policy, "waiting").filter(({ subject }) => {
    const request = getOf(world.records, subject, "request");
    return request && !wasDoneByHand(world, request);
  });
  return sectionOf(world, rows, limit, (request, history) => ({
    text: `${summaryOf(request, 60)} (${spendingText(history)}): ${clip(history.waiting?.body.text ?? "", 300)}`,
    proof: history.waiting?.body.run.proof,
    hint: remedyFor(world, request, history),
  }));
}

export function landedSection(world: World, limit: number, since: string): StatusSection {
  const rows: Row<unknown>[] = [];
  for (const row of allRows(world.records, runsView, world.policy, "landed")) {
    if (row.at < since) break;
    rows.push(row);
  }
  return sectionOf(world, rows, limit, (request, history) => {
    const { proof, commit, into } = history.landed?.body.run ?? {};
    return {
      text: `${summaryOf(request, 60)} (${[proof === "exempt" ? "exempt: only prose or tests changed" : proof, spendingText(history)].filter(Boolean).join("; ")})`,
      proof,
      commit,
      into,
    };
  });
}

function sectionOf(
  world: World,
  rows: Row<unknown>[],
  limit: number,
  describe: (request: Request, history: RunHistory) => Omit<StatusItem, "id" | "at">,
): StatusSection {
  const items = rows.flatMap(({ subject, at }) => {
    const request = getOf(world.records, subject, "request");
    if (!request) return [];
    const history = runHistoryOf(world, request);
    return [{ id: subject, at, attempts: history.attempts, cost: history.cost, ...describe(request, history) }];
  });
  return {
    count: items.length,
    items: items.slice(0, limit),
    cost: rounded(items.reduce((sum, { cost }) => sum + cost, 0)),
  };
}

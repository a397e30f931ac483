// What `git loop run` landed, and what it left for a person.

import { summaryOf } from "../../records/summary.js";
import { clip } from "../../text/plain.js";
import { rounded } from "../requests/budget.js";
import type { Request } from "../requests/family.js";
import { checkedBy } from "../run/judges.js";
import { remedyFor } from "../run/remedy.js";
import { type RunState, runStateOf } from "../run/state.js";
import { runsView, spendingText, wasDoneByHand } from "../run/view.js";
import type { Row, World } from "../world.js";
import { allRows, getOf } from "../world.js";
import type { StatusItem, StatusSection } from "./attention.js";

/** Work that a person left out needs nothing, so it is listed only while it is news. */
const LEFT_OUT_MS = 7 * 86_400_000;

function rowsSince({ records, policy }: World, tag: string, since: string): Row<unknown>[] {
  const rows: Row<unknown>[] = [];
  for (const row of allRows(records, runsView, policy, tag)) {
    if (row.at < since) break;
    rows.push(row);
  }
  return rows;
}

function withRemedies(world: World, rows: Row<unknown>[], limit: number): StatusSection {
  const open = rows.filter(({ subject }) => {
    const request = getOf(world.records, subject, "request");
    return request && !wasDoneByHand(world, request);
  });
  return sectionOf(world, open, limit, (request, state) => ({
    text: `${summaryOf(request, 60)} (${spendingText(state)}): ${clip(state.setback?.text ?? "", 300)}`,
    proof: state.setback?.proof,
    hint: remedyFor(world, request, state),
  }));
}

export const waitingSection = (world: World, limit: number): StatusSection =>
  withRemedies(world, world.records.rows(runsView, world.policy, "waiting"), limit);

export const leftOutSection = (world: World, limit: number): StatusSection =>
  withRemedies(world, rowsSince(world, "left-out", new Date(world.now.getTime() - LEFT_OUT_MS).toISOString()), limit);

export function landedSection(world: World, limit: number, since: string): StatusSection {
  const rows = rowsSince(world, "landed", since);
  return sectionOf(world, rows, limit, (request, state) => {
    const { proof, commit, into } = state.landing ?? {};
    return {
      text: `${summaryOf(request, 60)} (${[proof === "exempt" ? "exempt: only prose or tests changed" : proof, spendingText(state)].filter(Boolean).join("; ")})`,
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
  describe: (request: Request, state: RunState) => Omit<StatusItem, "id" | "at">,
): StatusSection {
  const items = rows.flatMap(({ subject, at }) => {
    const request = getOf(world.records, subject, "request");
    if (!request) return [];
    const state = runStateOf(world, request);
    return [
      {
        id: subject,
        at,
        attempts: state.attempts,
        cost: state.cost,
        checked:
          state.work || state.landing
            ? checkedBy(request, state, state.landing?.proof ?? state.setback?.proof)
            : undefined,
        ...describe(request, state),
      },
    ];
  });
  return {
    count: items.length,
    items: items.slice(0, limit),
    cost: rounded(items.reduce((sum, { cost }) => sum + cost, 0)),
  };
}

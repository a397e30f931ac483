import { z } from "zod";
import { RECORD_TYPES } from "../../generated/build.js";
import { claimState } from "../../rules/claims/claims.js";
import { MIN_BUDGET } from "../../rules/context/fit.js";
import { resolveRecord } from "../../rules/ids.js";
import { STATUSES } from "../../rules/log.js";
import { requestState } from "../../rules/requests/state.js";
import { withStatus } from "../../rules/status.js";
import type { World } from "../../rules/world.js";
import { read } from "../../session/read.js";
import { context } from "../../verbs/context.js";
import { logOf } from "../../verbs/log.js";
import { READS, text, texts, tool, worktree } from "../tool.js";

/** A record, with what has been said of it since. */
function inFull(world: World, id: string) {
  const entry = resolveRecord(world.records, id);
  const record = withStatus(world, entry);
  if (entry.type === "claim") return { record, verdicts: claimState(world, entry).verdicts.toReversed() };
  if (entry.type !== "request") return { record };
  const { work, events } = requestState(world, entry);
  return { record, checklist: work.map(({ row }) => row), events: events.toReversed() };
}

export const readTools = [
  tool({
    name: "context",
    description:
      "What you need for this turn: requests for you, your failed claims, what blocks you, the facts and rules for the " +
      "paths in hand, and the names of the checks. Call it when you start, and before you edit unfamiliar files.",
    input: z.strictObject({
      paths: texts("The files or directories in hand. By default, those that differ from the default branch."),
      budget: z.int().min(MIN_BUDGET).max(20_000).optional().describe("At most this many characters; 4000 by default."),
      worktree,
    }),
    annotations: READS,
    run: ({ worktree, ...options }, { perform }) =>
      perform(
        async (session) => ({
          ...(await context(session, options)),
          checks: [...(await read(session)).policy.checks.keys()],
        }),
        { worktree },
      ),
  }),
  tool({
    name: "log",
    description:
      "List records, newest first. With `id`, give one record in full: a claim with its verdicts, or a request with " +
      "its checklist and replies. Only `verified` is a pass: `unchecked` means that the audit did not re-run the claim.",
    input: z.strictObject({
      id: text("One record's id, or a unique prefix. The filters then do not apply.").optional(),
      type: z.enum(RECORD_TYPES).optional(),
      actor: text("Only this actor's.").optional(),
      status: z.enum(STATUSES).optional().describe("Only claims or requests with this status."),
      since: text("A date, a time, or a duration such as 2d.").optional(),
      limit: z.int().min(1).max(100).default(10),
      worktree,
    }),
    annotations: READS,
    run: ({ id, worktree, ...filter }, { perform }) =>
      perform(
        async (session) => (id === undefined ? logOf(await read(session), filter) : inFull(await read(session), id)),
        { worktree },
      ),
  }),
];

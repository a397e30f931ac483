// Puts what the agent did on the request's branch, and claims it.

import { describeDiff } from "../../change/diff.js";
import { sameName } from "../../rules/actors.js";
import type { RunState } from "../../rules/run/state.js";
import { listOf, shortId } from "../../text/plain.js";
import type { Assignment } from "../assignment/assignment.js";
import { blockedClaim, claimsFor } from "../assignment/claims.js";
import type { Outcome } from "../assignment/outcome.js";
import { saveWork } from "../assignment/save.js";
import { examinedRows } from "../judges/store.js";

export async function collect(assignment: Assignment, state: RunState): Promise<Outcome> {
  const { tree, landing, request, context } = assignment;
  const { crash, worker: { actor } = {} } = state;
  const name = actor?.name ?? assignment.name;
  const { session, policy } = landing;
  if (!tree.notes()) return { setback: { cause: "missing", text: "its work tree is not on this machine" } };
  const { work, unfit, remarks } = await saveWork(landing, tree, request);
  const written = request.erased ? [] : (await tree.newRecords()).filter((entry) => sameName(entry.actor.name, name));
  const withdrawn = new Set(written.flatMap((entry) => (entry.type === "withdrawal" && entry.about) || []));
  const said = written.filter((entry) => entry.type === "claim").filter(({ id }) => !withdrawn.has(id));
  const words = (what: string) => [what, crash, ...remarks].filter(Boolean).join("; ");

  const last = said.at(-1);
  if (last?.body.outcome === "blocked")
    return {
      setback: { cause: "blocked", text: `blocked: ${last.body.reason}` },
      actor,
      records: [blockedClaim(last, request)],
    };
  if (unfit.length > 0) {
    const problems = unfit.map(({ problem }) => problem);
    const text =
      problems.length > 10
        ? `${problems.slice(0, 10).join("; ")}; and ${problems.length - 10} more`
        : problems.join("; ");
    return { setback: { cause: "uncollectable", text: words(text) } };
  }
  const { paths, roles } = describeDiff(session, policy, work.base, work.commit);
  if (paths.length === 0) return { setback: { cause: "no-change", text: words("the agent changed no code") } };
  // Notes and tests need no test to land, and are also what an agent writes first.
  if (crash !== undefined && roles.code.length === 0)
    return {
      setback: { cause: "unfinished", text: words(`the agent did not finish, and changed only ${listOf(paths, 3)}`) },
    };

  for (const remark of remarks) session.say(`warning: ${shortId(request.id)}: ${remark}`);
  return {
    step: { step: "worked", ...work, judges: context.roster?.judges },
    actor,
    text: remarks.join("; ") || undefined,
    records: claimsFor(landing, request, work, said, examinedRows(landing, request.id, state)),
  };
}

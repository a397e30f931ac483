// Runs the checks and the proof on the work as it would be merged.

import { codeTreeOf } from "../../change/range.js";
import { resolveCommit, setRef } from "../../git/refs.js";
import { failsExam } from "../../rules/gate/review.js";
import { requestState } from "../../rules/requests/state.js";
import { askForProof, awaitsReviewer } from "../../rules/run/judgement.js";
import { isSetback, type Setback } from "../../rules/run/setback.js";
import type { RunState } from "../../rules/run/state.js";
import { liveClaimsOf } from "../../rules/run/view.js";
import { listOf } from "../../text/plain.js";
import type { Assignment } from "../assignment/assignment.js";
import { claimsFor, withdraw } from "../assignment/claims.js";
import { landedAlready } from "../assignment/landed-already.js";
import type { Outcome } from "../assignment/outcome.js";
import { type Work, workOf } from "../delivery/base.js";
import { proveWork } from "../delivery/gate.js";
import { worldFor } from "../delivery/landing.js";
import { judgingFor } from "../judges/sit.js";
import { ExamStore, examinedRows } from "../judges/store.js";
import { catchUp } from "../pulls/branch.js";

export async function prove(assignment: Assignment, state: RunState, mayAskForProof: boolean): Promise<Outcome> {
  const { context, landing, request } = assignment;
  const setback = await catchUp(landing, request.id, state, "proof");
  if (setback) return { setback };
  const tip = await assignment.tip();
  const work = await findWork(assignment, state, tip);
  const already = landedAlready(assignment, state, tip, work);
  if (already) return already;
  if (!work) return { setback: { cause: "missing", text: `its branch ${assignment.tree.branch} is gone` } };
  await renewClaims(assignment, state, work);

  const judges = context.roster?.judges ?? state.judges ?? {};
  const proved = await proveWork(landing, tip, work, judgingFor(assignment, state, judges));
  if (isSetback(proved)) return { setback: withExamResult(assignment, state, proved) };
  // The examiner has looked for a test already.
  const ask = mayAskForProof && !(state.exam?.untestable && judges.reviewer) ? askForProof(proved.gate) : undefined;
  if (ask) return { setback: ask };
  // Nobody is asked to review work that still lacks rows.
  const open = requestState(worldFor(landing), request).work.filter(
    ({ row, claims }) =>
      !row.closed && (proved.gate.open || (request.body.items?.length && !claims.some(({ live }) => live))),
  );
  if (open.length > 0)
    return { setback: { cause: "rows-open", text: `no claim closes ${listOf(open.map(({ row }) => row.name))}` } };
  assignment.proved = {
    ...proved,
    work,
    wantsReviewer: judges.reviewer !== undefined && awaitsReviewer(worldFor(landing), request, proved),
  };
  return {};
}

/** A reviewer's words do not say whether the exam agrees. */
function withExamResult(
  { landing, request }: Assignment,
  { exam, review, struck }: RunState,
  setback: Setback,
): Setback {
  if (!exam?.id || review?.result !== "fail" || setback.cause !== "rejected") return setback;
  const { failing = [] } = new ExamStore(landing, request.id).read("sitting") ?? {};
  const left = failing.filter(({ name }) => !struck.includes(name)).length;
  return left > 0 ? { ...setback, text: `${failsExam(left)}, and ${setback.text}` } : setback;
}

/** Work that waited in another clone has its branch on the remote. Work that landed has only its commit. */
async function findWork(
  { landing, request, tree }: Assignment,
  state: RunState,
  tip: string,
): Promise<Work | undefined> {
  const { remote, session } = landing;
  const find = () => workOf(landing, request.id, tip, state.work?.base);
  const here = find();
  if (here) return here;
  await remote?.fetch([tree.branch]);
  const places = [remote?.copyOf(tree.branch), ...(state.landing ? [state.work?.commit, state.landing.commit] : [])];
  const commit = places.map((each) => each && resolveCommit(session.repo, each)).find(Boolean);
  if (commit) setRef(session.repo, `refs/heads/${tree.branch}`, commit);
  return find();
}

/** A person may have added to the branch, or land what an agent left unfinished. A reviewer may have struck a row's tests. */
async function renewClaims(assignment: Assignment, state: RunState, work: Work): Promise<void> {
  const { landing, request, lease } = assignment;
  const rows = examinedRows(landing, request.id, state);
  await withdraw(
    assignment,
    "its row's tests were struck",
    ({ body }) => body.byExam === true && !rows.includes(body.closes?.[0]?.item ?? ""),
  );
  const tree = codeTreeOf(landing.session, work.commit, landing.policy.notCode);
  if (liveClaimsOf(worldFor(landing), request.id).some(({ body }) => body.subject?.tree === tree)) return;
  await withdraw(assignment, "its branch has changed");
  await lease.store(claimsFor(landing, request, work, [], rows));
}

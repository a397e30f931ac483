import { overlay } from "../../change/overlay.js";
import { graft, makeCommit, mergeTrees } from "../../git/replay.js";
import { filesAt } from "../../git/trees.js";
import type { RunState } from "../../rules/run/state.js";
import type { Assignment } from "../assignment/assignment.js";
import { bringHome } from "../assignment/save.js";
import type { Work } from "../delivery/base.js";
import { ExamStore, examOf } from "../judges/store.js";

/** The work with the exam's new files. They reach the clone only now, and not if the work must go back to its agent. */
export function withExam(
  { landing, request }: Assignment,
  state: RunState,
  work: Work,
  tip: string,
): string | undefined {
  const { repo } = landing.session;
  const exam = examOf(landing, request.id, state);
  if (!exam?.lands.length) return undefined;
  const merged = mergeTrees(repo, graft(repo, tip, work.base), work.commit);
  const taken = filesAt(repo, merged.tree, ...exam.lands).map(({ path }) => path);
  const paths = exam.lands.filter((path) => !taken.includes(path));
  if (merged.conflicts.length > 0 || paths.length === 0) return undefined;
  const secret = new ExamStore(landing, request.id).landing.session.repo;
  const tree = overlay(secret, work.commit, { tree: exam.id, paths });
  bringHome(secret, repo, [tree, `^${work.commit}^{tree}`]);
  return makeCommit(repo, { tree, parents: [work.commit], message: "Add the exam" });
}

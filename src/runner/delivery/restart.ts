// Makes loop/landed the default branch plus what a person has yet to see, and writes down what became of the rest.

import { couldNot } from "../../errors.js";
import type { RunStep } from "../../generated/types.js";
import { resolveCommit, setRef } from "../../git/refs.js";
import type { Draft } from "../../records/record.js";
import { LANDED, PREVIOUS, workBranchOf } from "../../rules/run/branches.js";
import { stack } from "../../rules/run/queue.js";
import { ownerOf, type Setback } from "../../rules/run/setback.js";
import { liveClaimsOf } from "../../rules/run/view.js";
import { write } from "../../session/write.js";
import { clip, listOf, shortId } from "../../text/plain.js";
import { redact } from "../../text/secrets.js";
import { currentOf, type Tips } from "./base.js";
import { type Candidate, commitOnto, hasOthersCommits, messageFor, titleOf } from "./candidate.js";
import { checkStack } from "./gate.js";
import { type Landing, worldFor } from "./landing.js";
import { moveBranch } from "./move.js";
import { type Landed, survey } from "./survey.js";

type Note = { request: string; run: RunStep; text?: string };

/** The branch's tip, once it is in order. Undefined when someone moved it meanwhile. */
export async function restart(landing: Landing, tips: Tips): Promise<string | undefined> {
  const current = currentOf(landing, tips);
  const { landed, isInOrder } = survey(landing, tips, current);
  requireCertainty(landing, landed);
  const staying = landed.filter(({ fate }) => fate === "stays");
  const { top, outcomes } =
    isInOrder && current.tip
      ? { top: current.tip, outcomes: staying.map(({ commit }) => commit.id) }
      : await restack(landing, tips.main, staying);

  const setbacks = new Map<Landed, Setback>();
  for (const each of landed) {
    const outcome = outcomes[staying.indexOf(each)];
    const setback = typeof outcome === "object" ? outcome : leftOut(landing, each);
    if (setback && each.request) setbacks.set(each, setback);
  }
  // First the branches and the records, so that a crash before the move leaves the same to be done again.
  for (const each of setbacks.keys()) keepOnItsBranch(landing, each);
  const merged = landed.filter((each) => each.fate === "merged" && each.state?.phase !== "merged");
  await note(landing, [
    ...merged.flatMap((each) => noteOf(each, { step: "merged", commit: each.commit.id, into: LANDED })),
    ...[...setbacks].flatMap(([each, { cause, text, output, paths }]) => {
      const step = ownerOf(cause) === "queue" ? "failed" : each.fate === "stays" ? "waiting" : "left-out";
      const hint = step === "left-out" ? `; to bring it back: git loop land ${shortId(each.request?.id ?? "")}` : "";
      landing.session.say(`warning: ${labelOf(each)} is no longer on ${LANDED}: ${text}${hint}`);
      return noteOf(each, { step, cause, output, paths }, text);
    }),
  ]);

  const isWanted = tips.local !== undefined || tips.theirs !== undefined || top !== tips.main;
  if (!tips.local && !tips.theirs && isWanted)
    landing.session.say(
      `warning: ${LANDED} was deleted before its work was merged, and is back; to start afresh: git branch -f ${LANDED} ${landing.defaultBranch}`,
    );
  if (!(await moveBranch(landing, tips, isWanted ? top : undefined))) return undefined;
  await note(
    landing,
    staying.flatMap((each, at) => {
      const commit = outcomes[at];
      const isNew =
        typeof commit === "string" && each.state?.phase === "landed" && each.state.landing?.commit !== commit;
      return isNew ? noteOf(each, { step: "moved", commit, base: tips.main }) : [];
    }),
  );
  return top;
}

const labelOf = ({ request, commit }: Landed): string =>
  `${shortId(request?.id ?? commit.id)} "${clip(request ? titleOf(request) : (commit.message.split("\n")[0] ?? ""), 60)}"`;

function requireCertainty({ defaultBranch }: Landing, landed: Landed[]): void {
  const unsure = landed.filter(({ fate }) => fate === "unsure");
  if (unsure.length === 0) return;
  throw couldNot(
    "unsure-what-was-taken",
    `${defaultBranch} has a part of ${listOf(unsure.map(labelOf), 3)}, so it is not clear whether you have taken ${LANDED}`,
    `if you have, start again from there: git branch -f ${LANDED} ${defaultBranch}`,
    `if you have not, bring it up to date: git rebase ${defaultBranch} ${LANDED} && git switch ${defaultBranch}`,
  );
}

function leftOut({ defaultBranch }: Landing, { fate }: Landed): Setback | undefined {
  if (fate === "left-out") return { cause: fate, text: `it was left out of what ${defaultBranch} took` };
  if (fate === "reverted") return { cause: fate, text: `it was reverted on ${defaultBranch}` };
  return fate === "purged" ? { cause: fate, text: `it was rewritten out of ${defaultBranch}` } : undefined;
}

async function restack(landing: Landing, main: string, staying: Landed[]) {
  const candidates = staying.map((each) => candidateOf(landing, each));
  const { top, outcomes } = await stack(main, candidates, {
    merge: (onto, candidate) => commitOnto(landing, onto, candidate),
    check: (onto, top, some) => checkStack(landing, onto, top, some),
  });
  for (const [at, candidate] of candidates.entries()) {
    const outcome = outcomes.get(candidate);
    if (typeof outcome !== "object") continue;
    if (ownerOf(outcome.cause) === "machine")
      throw couldNot(
        "cannot-follow",
        `${LANDED} cannot follow ${landing.defaultBranch}: ${outcome.text}`,
        "put that right, and run this again",
      );
    if (!candidate.request)
      throw couldNot(
        "cannot-follow",
        `${LANDED} cannot follow ${landing.defaultBranch}: ${labelOf(staying[at] as Landed)} is no agent's to mend, and ${outcome.text}`,
        `merge that commit into ${landing.defaultBranch}, or take it off: git rebase -i ${landing.defaultBranch} ${LANDED}`,
        `nothing has moved; whenever the branch does, ${PREVIOUS} keeps its old tip`,
      );
  }
  return { top, outcomes: candidates.map((candidate) => outcomes.get(candidate)) };
}

function candidateOf(landing: Landing, { commit, request, state }: Landed): Candidate {
  const [base = "", second] = commit.parents;
  const { repo } = landing.session;
  const isTheirs = second && (!request || hasOthersCommits(repo, { commit: second, base }, request.id));
  const message = () =>
    request && state?.landing
      ? messageFor(titleOf(request), {
          requests: [request.id],
          proof: state.landing.proof,
          claims: liveClaimsOf(worldFor(landing), request.id).map(({ id }) => id),
        })
      : commit.message;
  return {
    commit: commit.id,
    base,
    merges: isTheirs ? second : undefined,
    author: commit.author,
    request: request?.id,
    message,
  };
}

/** The commit that was proved and reviewed where git still has it, since a review is of that very code. */
export function keepOnItsBranch({ session: { repo } }: Landing, { request, state, commit }: Landed): void {
  const proved = state?.work && resolveCommit(repo, state.work.commit);
  setRef(repo, `refs/heads/${workBranchOf(request?.id ?? "")}`, proved ?? commit.id);
}

export const noteOf = ({ request, state }: Landed, run: Omit<RunStep, "attempt">, text?: string): Note[] =>
  request
    ? [{ request: request.id, run: { ...run, attempt: state?.attempts ?? 0, branch: workBranchOf(request.id) }, text }]
    : [];

export async function note({ session, policy, remote }: Landing, notes: Note[]): Promise<void> {
  if (notes.length === 0) return;
  const drafts = notes.map(
    ({ request, run, text }): Draft<"event"> => ({
      type: "event",
      about: [request],
      body: { kind: "progress", run, text: text && clip(redact(text, session.env), 2000) },
    }),
  );
  await write<"event">(session, () => drafts, { policy });
  await remote?.tryExchange();
}

// What the queue lands, and the commit that it becomes.

import type { Proof } from "../../generated/types.js";
import { listCommits } from "../../git/history.js";
import { resolve } from "../../git/refs.js";
import { type Author, graft, holds, makeCommit, mergeTrees } from "../../git/replay.js";
import type { Repo } from "../../git/repo.js";
import { askGit, git } from "../../git/run.js";
import type { Request } from "../../rules/requests/family.js";
import type { Setback } from "../../rules/run/setback.js";
import { clip, listOf, plain, shortId } from "../../text/plain.js";
import type { Work } from "./base.js";
import type { Landing } from "./landing.js";

export interface Candidate extends Work {
  /** Asked at the last moment, since a title can be erased meanwhile. */
  message(): string;
  /** A person's own commits, which are merged as they are. Without it the change is squashed into one commit. */
  merges?: string;
  author?: Author;
  /** The request whose work it is. */
  request?: string;
  /** A person wants it back, though the history has it already. */
  again?: boolean;
  /** Nothing has been run on it yet, so its batch runs the old tests too. */
  unproved?: boolean;
  /** The tip with which its gate has just opened. */
  provedOn?: string;
  /** Whether someone has cancelled it while it was in the queue. */
  isUnwanted?(): boolean;
}

/** A forge would close the issue that a subject names, and only a claim may say that one is done. */
export const subjectFor = (title: string): string => clip(plain(title).replace(/#(?=\d)/g, "no. "), 200);

export const titleOf = ({ id, erased, body }: Request): string => (erased ? `Request ${shortId(id)}` : body.title);

export const messageFor = (
  subject: string,
  trailers: { requests: string[]; proof?: Proof | null; claims?: string[]; base?: string },
): string =>
  [
    subjectFor(subject),
    "",
    ...trailers.requests.map((id) => `Loop-Request: ${id}`),
    ...(trailers.base ? [`Loop-Base: ${trailers.base}`] : []),
    ...(trailers.proof ? [`Loop-Proof: ${trailers.proof}`] : []),
    ...(trailers.claims ?? []).map((id) => `Loop-Claim: ${id}`),
  ].join("\n");

/** A squash indents or bullets the messages that it joins. */
export const requestsNamedIn = (message: string): string[] =>
  [...message.matchAll(/^[ \t*-]*Loop-Request: ([\da-f]{64})\s*$/gm)].map(([, id = ""]) => id);

/** The commit that landed a request since its work was begun. */
export const landedAs = (repo: Repo, tip: string, request: string, since: string): string | undefined =>
  tip === since
    ? undefined
    : git(repo, ["rev-list", "--max-count=1", `--grep=^Loop-Request: ${request}$`, tip, `^${since}`, "--"]) ||
      undefined;

/** Whether someone has added commits to the one that we put on a request's branch. */
export function hasOthersCommits(repo: Repo, { commit, base }: Work, request: string): boolean {
  const own = listCommits(repo, ["--no-merges", commit, `^${base}`]).map(({ message }) =>
    requestsNamedIn(message).includes(request),
  );
  return own.includes(true) && own.includes(false);
}

export const conflictIn = ({ into }: Landing, paths: string[]): Setback => ({
  cause: "conflict",
  text: `it conflicts with ${into} in ${listOf(paths)}`,
  paths: paths.slice(0, 50),
});

/** The commit that puts a candidate on `onto`, which is `onto` itself where that has all of it. */
export function commitOnto(landing: Landing, onto: string, candidate: Candidate): string | Setback {
  const { repo } = landing.session;
  const { commit, base, merges, author } = candidate;
  if (candidate.isUnwanted?.()) return { cause: "interrupted", text: "it was cancelled" };
  const { tree, conflicts } = mergeTrees(repo, graft(repo, onto, base), commit);
  if (conflicts.length > 0) return conflictIn(landing, conflicts);
  // As a parent, a branch that began on work which has been dropped since would bring back its history.
  const start = merges && askGit(repo, ["merge-base", merges, base]);
  const parents = merges && start && holds(repo, onto, start) && !holds(repo, onto, merges) ? [onto, merges] : [onto];
  if (parents.length === 1 && tree === resolve(repo, `${onto}^{tree}`)) return onto;
  return makeCommit(repo, { tree, parents, message: candidate.message(), author, sign: landing.signs });
}

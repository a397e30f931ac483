// What a run needs of a forge: pull requests to open and follow, and issues to take work from.

import type { IssueHistory } from "../../rules/pulls/issues.js";
import type { Account, Job, Remark } from "../../rules/pulls/news.js";

export interface PullRequest {
  number: number;
  url: string;
  /** Without the prefix that makes a draft on some forges. */
  title: string;
  body: string;
  state: "open" | "merged" | "closed";
  isDraft: boolean;
  /** Undefined for one that comes from a fork, whose branch may have any name. */
  branch: string | undefined;
  head: string;
  target: string;
  author: string | undefined;
  /** It moves with each comment and review, and not with CI. */
  updatedAt: string;
  mergeCommit?: string;
  /** GitHub's name for it in GraphQL. */
  nodeId?: string;
}

export type Proposal = Pick<PullRequest, "title" | "body" | "isDraft" | "target">;

export interface Issue {
  number: number;
  url: string;
  title: string;
  body: string;
  labels: string[];
  author: Account | undefined;
  updatedAt: string;
  isConfidential?: boolean;
}

/** Where a comment goes. GitLab numbers the two kinds apart. */
export interface Thread {
  kind: "pull" | "issue";
  number: number;
}

export interface CiJob extends Job {
  /** For one that failed. Undefined where it turns out to be a job of our own gate. */
  log(): Promise<string | undefined>;
}

/** A right that the token lacks. */
export interface Lack {
  right: string;
  /** What it is for, to follow "to". */
  to: string;
  /** Pull requests work without it. */
  isOptional?: boolean;
}

export interface Wants {
  pulls: boolean;
  issues: boolean;
}

export interface Project {
  /** Its web address, and what the token lacks there. It changes nothing on the forge. */
  examine(wants: Wants): Promise<{ url: string; lacks: Lack[] }>;
  mayWrite(account: Account): Promise<boolean>;

  pull(number: number): Promise<PullRequest>;
  /** Open or not, a page at a time, with the latest to change first. */
  recentPulls(): AsyncIterable<PullRequest[]>;
  /** Those that come from a branch of this repository, open or not. None was opened before `since`. */
  pullsFrom(branch: string, since: string): Promise<PullRequest[]>;
  open(branch: string, proposal: Proposal): Promise<PullRequest>;
  update(pull: PullRequest, proposal: Proposal): Promise<unknown>;
  close(pull: PullRequest): Promise<unknown>;

  /** Oldest first. A pull request's include its reviews, and their comments on lines. */
  remarks(thread: Thread): Promise<Remark[]>;
  comment(thread: Thread, body: string): Promise<{ id: number }>;
  /** The latest run of each job. `pull` is the pull request whose head the commit is. */
  jobs(commit: string, pull?: number): Promise<CiJob[]>;

  /** The open ones. */
  issues(label: string): Promise<Issue[]>;
  history(issue: Issue, label: string): Promise<IssueHistory<Account>>;
}

const DRAFT_PREFIX = /^(\s*(\[(draft|wip)\]|\(draft\)|(draft|wip):))+\s*/i;

export const withoutDraftPrefix = (title: string): string => title.replace(DRAFT_PREFIX, "") || "Untitled";

/** The statuses that `bot` sets, and the workflows and jobs that `setup` writes. */
export const isOwnGate = (name: string): boolean =>
  /^git loop($| \(| \/ | (run|gate|health)\b)|^git-loop-(plan|run|gate|health)\b/.test(name);

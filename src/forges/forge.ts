import type { Api } from "./api.js";

export type ForgeName = "github" | "gitlab" | "gitea";

/** A pull request, or GitLab's merge request. */
export interface Pull {
  number: number;
  head: string;
  /** The branch that it is to be merged into. */
  target: string;
  defaultBranch: string | undefined;
  open: boolean;
}

export interface Comment {
  id: number;
  author: string | undefined;
  body: string;
}

export interface Status {
  name: string;
  open: boolean;
  description: string;
}

/** Where the bot is to work, as far as its options and the CI job say. */
export interface Site {
  forge: ForgeName;
  api: string;
  /** `owner/name`, or a GitLab project's path or number. */
  repo: string;
  token: string | undefined;
  number?: number;
  /** The commit that the CI job is about. The pull request may have moved on since. */
  head?: string;
  target?: string;
  /** `owner:branch`, for GitHub events that do not give the number. */
  source?: string;
  /** The CI run's page. */
  runUrl?: string;
  /** The GitLab pipeline that this job is part of. */
  pipeline?: { id: number; commit: string };
}

/** What the bot needs of a forge. */
export interface Forge {
  /** The longest comment, in characters. */
  commentLimit: number;
  pull(): Promise<Pull>;
  /** The account that the token writes as. */
  self(): Promise<string>;
  /** Oldest first. */
  comments(pull: Pull): AsyncIterable<Comment>;
  addComment(pull: Pull, body: string): Promise<Comment>;
  editComment(pull: Pull, id: number, body: string): Promise<unknown>;
  setStatus(commit: string, status: Status): Promise<unknown>;
}

export interface ForgeKind {
  /** Where a token is looked for, after `LOOP_TOKEN`. */
  tokenVariables: string[];
  needs: string;
  apiAt(origin: string): string;
  /** The ref under which the target repository keeps a pull request's commits, a fork's too. */
  headRef(number: number): string;
  connect(api: Api, site: Site): Forge;
}

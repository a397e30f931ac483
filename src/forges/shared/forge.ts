import type { Place } from "../../generated/types.js";
import type { Repo } from "../../git/repo.js";
import type { Environment } from "../../text/secrets.js";
import type { Api } from "./api.js";
import type { Project } from "./project.js";
import type { Settings } from "./scripts.js";

/** A pull request, or GitLab's merge request. */
export interface Pull {
  number: number;
  head: string;
  /** The branch that it is to be merged into. */
  target: string;
  defaultBranch: string | undefined;
  open: boolean;
  /** The account that opened it. */
  author?: string;
  /** The repository and the branch that it comes from. */
  source?: { repo: string; branch: string };
}

/** A pull request's place in a merge queue or a merge train. */
export interface Queued {
  /** What will land. */
  commit: string;
  /** The target, with all that is ahead in the queue. */
  base: string;
  ref: string;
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
  api: string;
  /** `owner/name`, or a GitLab project's path or number. */
  repo: string;
  token: string | undefined;
  number?: number;
  /** The commit that the CI job is about. The pull request may have moved on since. */
  head?: string;
  target?: string;
  queued?: Queued;
  /** `owner:branch`, for GitHub events that do not give the number. */
  source?: string;
  /** The repository's page. */
  page?: string;
  /** Where the job's own summary goes. */
  summaryFile?: string;
  /** The CI run's page. */
  runUrl?: string;
  /** The same by the run's number, as Forgejo and older Gitea have it. */
  numberedRunUrl?: string;
  /** The GitLab pipeline that this job is part of. */
  pipeline?: { id: number; commit: string };
}

/** What the bot needs of a forge. */
export interface Forge {
  /** The longest comment, in characters. */
  commentLimit: number;
  pull(): Promise<Pull>;
  /** The names that the token may write under. */
  self(): Promise<string[]>;
  /** The people who may write to the repository, and whose approval of this very commit stands. */
  approvers(pull: Pull, commit: string): Promise<string[]>;
  /** Oldest first. */
  comments(pull: Pull): AsyncIterable<Comment>;
  addComment(pull: Pull, body: string): Promise<Comment>;
  editComment(pull: Pull, id: number, body: string): Promise<unknown>;
  setStatus(commit: string, status: Status): Promise<unknown>;
}

export interface ForgeKind {
  /** For `git loop setup -h`. */
  summary: string;
  /** The public server, by which a remote's address tells the forge. */
  home?: string;
  /** Where a token is looked for, after `LOOP_TOKEN`. */
  tokenVariables: string[];
  needs: string;
  /** Its own command-line program, which may be logged in. */
  client?: {
    program: string;
    /** The arguments with which it prints its token. */
    printsToken(host: string): string[];
    /** Those with which it renews a login that has expired. */
    renews?(host: string): string[];
  };
  /** A path of its API that answers a stranger, and that the other forges lack. */
  landmark: string;
  apiAt(origin: string): string;
  /** The ref under which the target repository keeps a pull request's commits, a fork's too. */
  headRef(number: number): string;
  /** What the variables say, if this is one of its CI jobs. */
  job(env: Environment): Partial<Site> | undefined;
  lineUrl(page: string, commit: string, place: Place): string;
  connect(api: Api, site: Site): Forge;
  project(): Promise<{ project(api: Api, repo: string): Project }>;
  pipeline(): Promise<{ pipeline: Pipeline }>;
}

/** The project's files, by their paths from the top of the work tree. */
export interface ProjectFiles {
  repo: Repo;
  at(file: string): unknown;
  text(file: string): string;
}

export interface Pipeline {
  /** By path, each file's text. */
  files: Record<string, (settings: Settings, project: ProjectFiles) => string>;
  /** Lines in a file of the project's that make the forge read the files, where it would not by itself. */
  include?: { file: string; lines: string[]; edited(project: ProjectFiles): string };
  /** What only a person can do on the forge, once there is a key in `keyFile`. */
  nextSteps(keyFile: string, project: ProjectFiles): { secrets: string[]; afterwards: string[] };
}

/** A file's path, with nothing in it that could end a Markdown link. */
export const inUrl = (path: string): string =>
  Buffer.from(path)
    .toString("latin1")
    .replace(/[^\w./-]/g, (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, "0").toUpperCase()}`);

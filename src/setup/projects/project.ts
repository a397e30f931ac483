// What a project's own files say about how to prepare and check it. Nothing is run.

export interface Project {
  /** The tool that it was known by. */
  tool: string;
  /** What installs its dependencies. */
  setup?: string;
  /** What has to run for each tree after that. */
  build?: string;
  test?: TestCheck;
  /** Its linters and type checkers, by the names of their checks. */
  checks?: Record<string, string | undefined>;
  /** Those that it has settings for, and that `setup` does not install. They are only suggested. */
  suggested?: Record<string, string | undefined>;
  /** What its checks write in the policy's folder, apart from their reports. */
  writes?: string[];
}

export interface TestCheck {
  run: string;
  only?: string;
  report?: string;
}

/** The files that a fresh checkout will have: those that are tracked, or at least not ignored. */
export interface Files {
  paths: readonly string[];
  has(...paths: string[]): boolean;
  /** Empty when there is no such file. */
  text(path: string): string;
  /** All that the project's CI runs, as one text. */
  pipelines(): string;
  ignores(path: string): boolean;
  isOnPath(program: string): boolean;
}

/** Reports go beside the policy, in a directory that every checkout has. */
export const reportOf = (runner: string, format = "junit.xml"): string => `.loopstate/${runner}.${format}`;

/** A check whose runner takes the test files last. */
export const takingFiles = (run: string, report: string): TestCheck => ({ run, only: `${run} {files}`, report });

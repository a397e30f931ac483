// What the page and the report show. It is plain data, so the browser gets it as JSON.

import type { Night } from "../rules/health/night.js";
import type { ChecklistRow } from "../rules/requests/checklist.js";
import type { Decision } from "../rules/run/decisions.js";
import type { Standing } from "../rules/run/standing.js";

export interface Morning extends Night {
  /** The project's name. */
  project: string;
  /** Open requests that are not listed. */
  more: number;
  cost: number;
  ms: number;
  /** The last line that each running agent printed, by its request. */
  saying: Record<string, string>;
  /** The commands that take what has landed. */
  merges: string[];
}

export interface FailingTest {
  name: string;
  message?: string;
}

/** Something that the checks found: a flag, or a run that failed. */
export interface Finding {
  message: string;
  /** A test that passed no longer does. */
  isGrave: boolean;
  tests: FailingTest[];
  /** Of the output, where no test's message explains a failure. */
  excerpt?: string[];
}

export interface Step {
  id: string;
  at: string;
  /** 0 before the first. */
  attempt: number;
  words: string;
  tone: "good" | "bad" | "warn" | "quiet";
  text?: string;
  cost?: number;
  /** The digest of what was printed, where this clone has it. */
  output?: string;
  failure?: Finding;
}

export interface Exam {
  by: string;
  tests: number;
  interface?: string;
  struck: string[];
  /** Only for a person's own page. */
  heldOut?: { files: { path: string; text: string }[]; failing: FailingTest[] };
}

/** The change from `base` to `commit`. */
export interface Code {
  base: string;
  commit: string;
}

export interface Detail extends Standing {
  from: string;
  description?: string;
  expect?: string;
  after: { id: string; title: string }[];
  /** The titles of the landed work that would go with it, if it were dropped. */
  dependents: string[];
  rows: ChecklistRow[];
  exam?: Exam;
  findings: Finding[];
  steps: Step[];
  code?: Code;
  /** Names the work as it is shown. A decision that comes with another is refused. */
  seen: string;
}

/** Text, or text with its highlighter's class. */
export type Token = string | [kind: string, text: string];

export interface DiffLine {
  kind: "added" | "removed" | "same" | "gap";
  old?: number;
  new?: number;
  tokens: Token[];
  probe?: "noticed" | "unnoticed";
  /** The old tests that are named on this line, and broke. */
  broken?: FailingTest[];
}

export interface DiffFile {
  path: string;
  /** Such as "new" or "renamed from a.js". */
  notes: string[];
  added: number;
  removed: number;
  hasBrokenTest: boolean;
  lines: DiffLine[];
  /** How many more lines it has. */
  cut: number;
}

export interface Diff extends Code {
  files: DiffFile[];
  /** How many more files it has. */
  cut: number;
}

/** What the page sends to decide something. */
export interface Choice {
  decision: Decision;
  seen: string;
  text?: string;
}

/** `isDone` is false where the decision was recorded and the work still did not land. */
export interface Outcome {
  isDone: boolean;
  message: string;
}

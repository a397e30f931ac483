// What the page and the report show. It is plain data, so the browser gets it as JSON.

import type { Status, StatusSection } from "../rules/health/attention.js";
import type { Night, OpenRequests } from "../rules/health/night.js";
import type { ChecklistRow } from "../rules/requests/checklist.js";
import type { Decision } from "../rules/run/decisions.js";
import type { Standing } from "../rules/run/standing.js";
import type { RunState } from "../rules/run/state.js";

export interface Morning extends Night, OpenRequests {
  /** Merged work is listed if it landed since then. */
  since: string;
  /** Of the night's requests together, as `status` gives it. */
  cost: number;
  ms: number;
  /** The commands that take what has landed. */
  merges: string[];
  /** The latest requests that are in no other list. */
  earlier: Standing[];
  /** What else `status` lists. */
  attention: (StatusSection & { name: keyof Status; heading: string })[];
  /** How many records are from a later release. */
  unknown: number;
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
  /** Why its examiner wrote none. */
  noExam?: { by: string; why: string };
  review?: RunState["review"];
  findings: Finding[];
  steps: Step[];
  code?: Code;
  /** Names the work as it is shown. A decision that comes with another is refused. */
  seen: string;
}

/** How many characters, and the highlighter's class for them. */
export type Colour = [length: number, kind?: string];

export interface DiffLine {
  kind: "added" | "removed" | "same" | "gap";
  old?: number;
  new?: number;
  text: string;
  colours?: Colour[];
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

import type { Evidence, Run } from "../generated/types.js";
import { type Check, DEFAULT_TIMEOUT_MS, type Policy } from "../policy/policy.js";
import { sameText } from "../records/marks.js";
import { clip, listOf, shellWord } from "../text/plain.js";

/** What is really run for a piece of evidence. */
export interface Command extends Omit<Check, "name"> {
  /** Set only when the policy defines the check that the evidence names. */
  check?: string;
}

export const commandOfCheck = ({ name, ...rest }: Check): Command => ({ ...rest, check: name });

/** A named check runs the policy's command, never the record's. One that the policy lacks is the claimant's own. */
export function commandFor(policy: Policy, evidence: Pick<Evidence, "check" | "run">): Command {
  const named = evidence.check === undefined ? undefined : policy.checks.get(evidence.check);
  if (named) return commandOfCheck(named);
  // The same text as a check is the same run, under the same rules.
  const twin = [...policy.checks.values()].find(({ run }) => sameText(run, evidence.run));
  if (twin) return { ...commandOfCheck(twin), check: undefined };
  return { run: evidence.run, timeoutMs: DEFAULT_TIMEOUT_MS, retries: 0 };
}

/** The command for only its `files`, where its check can take some. */
export function narrowed<T extends { run: string; only?: string; files?: string[] }>(command: T): T {
  const { only, files } = command;
  if (!only || !files?.length) return command;
  // A runner would take a name that starts with a dash for an option.
  const words = files.map((path) => shellWord(path.replace(/^(?=[-+@])/, "./"))).join(" ");
  return { ...command, run: only.replace(/(["']?)\{files\}\1/g, () => words) };
}

export const labelOf = ({ check, run }: { check?: string; run: string }): string => check ?? run;

/** "test: 2 tests failed (parses, prints)" */
export const failureText = (run: { check?: string; run: string; reason?: string; failing?: string[] }): string =>
  `${labelOf(run)}: ${run.reason ?? "failed"}${run.failing?.length ? ` (${listOf(run.failing, 3)})` : ""}`;

/** A claim to paste into a shell. A title that looks like an option must come after `--`. */
export function claimLine(title: string, options: string): string {
  const word = shellWord(clip(title, 100));
  return title.startsWith("-") ? `git loop claim ${options} -- ${word}` : `git loop claim ${word} ${options}`;
}

/** What sets a verdict's run apart from the plain one of its command. */
export const purposeOf = ({ reproduction, acceptance }: Run): string =>
  reproduction ? " on the old code" : acceptance ? " with the acceptance tests" : "";

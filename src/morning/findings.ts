// What the checks found in some work, with each failing test's message where this clone kept it.

import { outputLines } from "../evidence/failure.js";
import type { Place } from "../generated/types.js";
import { keptFailures } from "../proof/kept-failures.js";
import { treeKey } from "../records/keys.js";
import { type Entry, oldestFirst } from "../records/record.js";
import { whyNotCounted } from "../rules/actors.js";
import { standingRuns } from "../rules/claims/claims.js";
import { distinctFlags, GRAVE_FLAGS } from "../rules/claims/classes.js";
import { gradingVerdict } from "../rules/claims/grades.js";
import { labelOf, purposeOf } from "../rules/commands.js";
import type { Request } from "../rules/requests/family.js";
import { about, type World } from "../rules/world.js";
import type { Session } from "../session/session.js";
import type { Finding } from "./model.js";

type Verdict = Entry<"verdict">;

/** The runs that count, on the code on which a claim, or a request's latest one, was last judged. */
export function latestVerdicts({ records, policy }: World, entry: Request | Entry<"claim">): Verdict[] {
  const claim =
    entry.type === "claim" ? entry : about(records, entry.id, "claim").findLast(({ body }) => body.outcome === "done");
  if (!claim) return [];
  const counts = (verdict: Verdict) => verdict.body.kind === "run" && !whyNotCounted(policy, verdict, [claim]);
  const tree = about(records, claim.id, "verdict").findLast(counts)?.body.tree ?? claim.body.subject?.tree ?? "";
  const onTree = records.find(treeKey(tree), "verdict").filter((each) => each.body.tree === tree && counts(each));
  return standingRuns(onTree.sort(oldestFirst));
}

const testsOf = (session: Session | undefined, tree: string | undefined, names: readonly string[] = []) => {
  const said = session && tree && names.length > 0 ? keptFailures(session.repo, tree) : undefined;
  return names.map((name) => ({ name, message: said?.get(name) }));
};

/** Each run of a verdict that did not pass, with the digest of its output. */
export function failuresIn(session: Session | undefined, { body }: Verdict): (Finding & { output?: string })[] {
  return (body.runs ?? []).flatMap((run) => {
    const attempt = run.result === "pass" ? undefined : run.attempts.findLast(({ result }) => result !== "pass");
    if (!attempt) return [];
    const tests = testsOf(session, body.tree, attempt.failing);
    const isExplained = tests.length > 0 && tests.every(({ message }) => message);
    return {
      message: `${labelOf(run)}${purposeOf(run)}: ${attempt.reason ?? run.result}`,
      isGrave: false,
      tests,
      output: attempt.output,
      excerpt:
        session && !isExplained
          ? outputLines(session, attempt.output).map((line) => line.replace(/^ {2}\| /, ""))
          : undefined,
    };
  });
}

/** These say only what the diff shows. */
const PLAIN_TO_SEE = ["tests-edited"];

/** Broken old tests first. */
export function findingsIn(session: Session | undefined, verdicts: readonly Verdict[]): Finding[] {
  const tree = verdicts.at(-1)?.body.tree;
  const flags = distinctFlags(verdicts.flatMap(({ body }) => body.flags ?? []))
    .filter(({ kind }) => !PLAIN_TO_SEE.includes(kind))
    .map(({ kind, message, names }) => ({
      message,
      isGrave: GRAVE_FLAGS.includes(kind),
      tests: testsOf(session, tree, names),
    }));
  const failed = verdicts.findLast(({ body }) => body.result !== "pass");
  return [
    ...flags.filter(({ isGrave }) => isGrave),
    ...(failed ? failuresIn(session, failed) : []),
    ...flags.filter(({ isGrave }) => !isGrave),
  ];
}

/** `tree` is the code whose lines they count. */
export interface Probes {
  tree?: string;
  noticed: Place[];
  unnoticed: Place[];
}

export function probesIn(verdicts: readonly Verdict[]): Probes {
  const probed = verdicts.filter(({ body }) => body.noticed || body.unnoticed);
  const { tree, noticed = [], unnoticed = [] } = gradingVerdict(probed)?.body ?? {};
  return { tree, noticed, unnoticed };
}

// Verdicts as in-toto statements: https://github.com/in-toto/attestation/blob/main/spec/predicates/test-result.md
import type { Run } from "../../generated/types.js";
import type { Entry } from "../../records/record.js";
import { whyNotCounted } from "../../rules/actors.js";
import { labelOf } from "../../rules/commands.js";
import { getOf, type World } from "../../rules/world.js";

interface ResourceDescriptor {
  name: string;
  digest: Record<string, string>;
  annotations?: Record<string, unknown>;
}

export interface InTotoStatement {
  _type: "https://in-toto.io/Statement/v1";
  subject: ResourceDescriptor[];
  predicateType: "https://in-toto.io/attestation/test-result/v0.1";
  predicate: {
    result: "PASSED" | "WARNED" | "FAILED";
    configuration: ResourceDescriptor[];
    passedTests: string[];
    warnedTests: string[];
    failedTests: string[];
  };
}

const RESULTS = { pass: "PASSED", flaky: "WARNED", fail: "FAILED" } as const;

/**
 * One statement for each counting verdict that ran something, newest first. The predicate has no way to say "does not
 * count" or "could not run", so those verdicts are left out, as are reviews, imports and claims that were not re-run.
 */
export function* inTotoStatements({ records, policy }: World): Iterable<InTotoStatement> {
  for (const verdict of records.newest({ type: "verdict" })) {
    const { about = [], body } = verdict;
    if (body.kind !== "run" || body.result === "error" || body.result === "waived") continue;
    const claims = about.flatMap((id) => getOf(records, id, "claim") ?? []);
    // Without its claim, there is no telling whether a verdict is the claimant's own.
    if (claims.length === about.length && !whyNotCounted(policy, verdict, claims))
      yield statementOf(verdict, RESULTS[body.result]);
  }
}

const nameOf = (run: Run): string => `${labelOf(run)}${run.reproduction ? " (fails on the old code)" : ""}`;

function statementOf(
  { id, at, about = [], actor, body }: Entry<"verdict">,
  result: InTotoStatement["predicate"]["result"],
): InTotoStatement {
  const { tree = "", commit, policy, runs = [] } = body;
  const named = (outcome: Run["result"]) => runs.filter((run) => run.result === outcome).map(nameOf);
  const annotations = { verdict: id, claims: about, verifier: actor.name, at };
  return {
    _type: "https://in-toto.io/Statement/v1",
    // Two subjects, since the code tree lacks the record files that the commit's own tree may hold.
    subject: [
      { name: "tree", digest: { gitTree: tree }, annotations },
      ...(commit ? [{ name: "commit", digest: { gitCommit: commit } }] : []),
    ],
    predicateType: "https://in-toto.io/attestation/test-result/v0.1",
    predicate: {
      result,
      configuration: [
        ...(policy ? [{ name: "policy", digest: { sha256: policy } }] : []),
        ...runs.flatMap((run) =>
          run.definition
            ? { name: nameOf(run), digest: { sha256: run.definition }, annotations: { run: run.run } }
            : [],
        ),
      ],
      passedTests: named("pass"),
      warnedTests: named("flaky"),
      failedTests: named("fail"),
    },
  };
}

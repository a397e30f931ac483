import { expect, test } from "vitest";
import { inTotoStatements } from "../../../src/verbs/export/in-toto.ts";
import { claimRecord, oid, record, verdictRecord, worldOf } from "../../support/records.js";

const statements = (records) => [...inTotoStatements(worldOf(records))];

test("a verdict is a test-result statement about its tree and commit", () => {
  const claim = claimRecord();
  const verdict = verdictRecord(claim, "pass", { body: { commit: oid(9), policy: "a".repeat(64) } });
  const annotations = { verdict: verdict.id, claims: [claim.id], verifier: "ci", at: verdict.at };
  expect(statements([claim, verdict])).toEqual([
    {
      _type: "https://in-toto.io/Statement/v1",
      subject: [
        { name: "tree", digest: { gitTree: oid(1) }, annotations },
        { name: "commit", digest: { gitCommit: oid(9) } },
      ],
      predicateType: "https://in-toto.io/attestation/test-result/v0.1",
      predicate: {
        result: "PASSED",
        configuration: [
          { name: "policy", digest: { sha256: "a".repeat(64) } },
          { name: "test", digest: { sha256: verdict.body.runs[0].definition }, annotations: { run: "make test" } },
        ],
        passedTests: ["test"],
        warnedTests: [],
        failedTests: [],
      },
    },
  ]);
});

test("flaky is a warning, and what did not run or does not count is left out", () => {
  const claim = claimRecord();
  const records = [
    claim,
    ...["fail", "flaky", "error"].map((result) => verdictRecord(claim, result)),
    verdictRecord(claim, "pass", { by: "builder" }),
    verdictRecord(claimRecord(), "pass"),
    record("verdict", { kind: "review", result: "pass" }, { by: "lead", about: [claim.id] }),
    record("verdict", { kind: "import", result: "pass", imported: { source: "git" } }, { by: "ci" }),
  ];
  expect(statements(records).map(({ predicate }) => predicate)).toMatchObject([
    { result: "WARNED", warnedTests: ["test"], passedTests: [] },
    { result: "FAILED", failedTests: ["test"], passedTests: [] },
  ]);
});

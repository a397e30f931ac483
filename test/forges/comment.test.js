import fc from "fast-check";
import { expect, test } from "vitest";
import { commentFor, MARKER, statusLine } from "../../src/forges/comment.ts";
import { quoter } from "../../src/forges/markdown.ts";
import { parseKey } from "../../src/records/signatures.ts";
import { isDrawn } from "../../src/rules/claims/draw.ts";
import { rangeGate } from "../../src/rules/gate/range.ts";
import { claimRecord, oid, record, verdictRecord, worldOf } from "../support/records.js";
import { newKey } from "../support/sandbox.js";

const CHECKS = { test: { run: "make test" } };

/** A pull request whose commits are the claims' own tree and then `tree`. */
function judged(records, { config = { checks: CHECKS }, tree = oid(1), flags = [] } = {}) {
  const world = worldOf(records, config);
  const commits = [oid(1), tree].map((each, at) => ({
    id: oid(8 + at),
    parents: [],
    message: "",
    tree: each,
    patches: [],
  }));
  const change = {
    name: "main..fix",
    head: oid(9),
    commits,
    tree,
    patch: oid(2),
    classes: ["default"],
    flags,
    merged: { tree },
  };
  return { world, change, gate: rangeGate(world, change) };
}

const comment = (records, { env = {}, limit = 65_536, ...options } = {}) =>
  commentFor(judged(records, options), quoter(env), limit);

/** By CommonMark's rule: a span ends at the next run of exactly as many backticks. */
const outsideCode = (markdown) => markdown.replace(/(?<!`)(`+)(?!`)[^\n]*?(?<!`)\1(?!`)/g, "CODE");

test("it has the claim, its evidence, the verdict, flags, open rows and why the gate is closed", () => {
  const asked = record("request", { title: "Cover the exports", items: [{ name: "csv" }, { name: "pdf" }] });
  const claim = claimRecord(
    { title: "Export to CSV", uncertain: "large files", closes: [{ request: asked.id, item: "csv" }] },
    { about: [asked.id], by: { name: "builder", kind: "agent", model: "m-1" } },
  );
  const [run] = verdictRecord(claim, "fail").body.runs;
  const tests = { total: 12, passed: 11, failed: 1, skipped: 0 };
  const attempts = [{ result: "fail", ms: 2300, reason: "exit 1", failing: ["quotes commas"], tests }];
  const failed = verdictRecord(claim, "fail", { body: { runs: [{ ...run, attempts }] } });
  const own = verdictRecord(claim, "pass", { by: "builder" });
  const flags = [{ kind: "tests-edited", message: "1 test file edited", names: ["test/csv.js"] }];
  expect(comment([asked, claim, failed, own], { flags }).replace(/[0-9a-f]{12}/g, "ID")).toMatchInlineSnapshot(`
    "<!-- git-loop -->
    ### ❌ git loop: gate closed

    Commit \`ID\`: 1 claim.

    #### Why the gate is closed

    - \`claim ID: test failed\`
      - to do: \`git loop show ID; fix the code\`

    #### Flags

    - \`1 test file edited\`: \`test/csv.js\`

    #### Claims

    - **failed** · \`Export to CSV\`
      - claim \`ID\` by \`builder\` (\`m-1\`)
      - evidence: check \`test\`, \`make test\` (not run by the claimant)
      - the claimant is unsure of: \`large files\`
      - verdict \`ID\`: **fail** by \`ci\` (unsigned)
        - \`test\`: fail (2.3 s); 12 tests, 1 failed; \`exit 1\`; failing: \`quotes commas\`
      - verdict \`ID\` by \`builder\` does not count: own claim

    #### Checklists

    - request \`ID\`, \`Cover the exports\`: 1 FAILED, 1 UNCHECKED
      - **FAILED** · \`csv\`: \`claim ID by builder: test; failed\`
      - **UNCHECKED** · \`pdf\`: \`no evidence\`"
  `);
});

test("a pass on earlier code does not read as a pass on this code", () => {
  const claim = claimRecord();
  const text = comment([claim, verdictRecord(claim, "pass")], { tree: oid(5) });
  expect(text).toContain("gate closed");
  expect(text).toContain("**verified** on other code");
  expect(text).not.toContain("**pass**");
});

test("what the audit let through is called not re-run, in the status too", () => {
  const key = newKey();
  const p = 0.05;
  const signatureOf = ({ id }) => parseKey(key.pem, "test").sign("draw", id).value;
  const claim = Array.from({ length: 20 }, () => claimRecord()).find((each) => !isDrawn(signatureOf(each), p));
  const body = { p, checked: false, key: key.publicKey, signature: signatureOf(claim), tree: oid(1), patch: oid(2) };
  const records = [claim, record("draw", body, { by: "ci", about: [claim.id], key })];
  const config = { checks: CHECKS, audit: { tolerance: 0.05 } };
  const text = comment(records, { config });
  expect(text).toMatch(/gate open.*Accepted without a pass.*\*\*unchecked: not re-run\*\*.*at p = 0\.05/s);
  expect(text).not.toMatch(/verified|\*\*pass/);
  expect(statusLine(judged(records, { config }))).toBe("Gate open: 1 claim; 1 not re-run or waived");
});

test("whatever a record says, nothing outside code spans changes", () => {
  const saying = (text) => {
    const asked = record("request", { title: text, items: [{ name: text }, { name: "other" }] });
    const claim = claimRecord(
      {
        title: text,
        uncertain: text,
        evidence: [{ run: text }],
        artifacts: [{ path: text, digest: "0".repeat(64) }],
        closes: [{ request: asked.id, item: text }],
      },
      { about: [asked.id], by: { name: `a${text}`, kind: "agent", model: text } },
    );
    const [run] = verdictRecord(claim, "fail").body.runs;
    const runs = [{ ...run, attempts: [{ result: "fail", ms: 1, reason: text, failing: [text] }] }];
    const flags = [{ kind: "tests-edited", message: text, names: [text] }];
    const verdict = verdictRecord(claim, "fail", { by: `b${text}`, body: { runs, flags, why: text } });
    const blocked = record("claim", { ...claim.body, outcome: "blocked", reason: text });
    const withdrawal = record("withdrawal", { why: text }, { about: [blocked.id] });
    return outsideCode(comment([asked, claim, verdict, blocked, withdrawal]));
  };
  const pieces = ["`", "``", "\n", "\r\n", " ", "\\", "|", "@all", "#1", "\n/merge", "<img src=x>", "[a](b)", MARKER];
  const texts = fc.array(fc.constantFrom(...pieces, "\n### ✅ git loop: gate open", "\u2028", "x"), { maxLength: 5 });
  const harmless = saying("x");
  fc.assert(
    fc.property(texts, texts, (before, after) => {
      expect(saying(`${before.join("")}x${after.join("")}`)).toBe(harmless);
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("a credential in a record from elsewhere is not repeated, even in part", () => {
  const env = { LOOP_TOKEN: "the-token-of-this-job" };
  const text = comment([claimRecord({ title: `${"x".repeat(285)} ${env.LOOP_TOKEN}` })], { env });
  expect(text).toContain("[redacted]");
  expect(text).not.toContain("the-token");
});

test("a flood of claims is cut to the limit, with the failed one kept and the rest counted", () => {
  const claims = Array.from({ length: 400 }, () => claimRecord({ title: "長".repeat(300) }));
  const bad = claimRecord({ title: "The bad one", evidence: [{ run: "make other" }] });
  const records = [...claims, ...claims.map((each) => verdictRecord(each, "pass")), bad, verdictRecord(bad, "fail")];
  const text = comment(records);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(65_536);
  expect(text).toContain("**failed** · `The bad one`");
  const shown = text.match(/^- \*\*/gm).length;
  expect(text).toContain(`and ${401 - shown} more`);

  const unverified = comment(claims, { limit: 8000 });
  expect(Buffer.byteLength(unverified)).toBeLessThanOrEqual(8000);
  expect(unverified).toMatch(/Why the gate is closed.*more.*Claims.*more/s);
  expect(statusLine(judged(claims))).toBe("Gate closed for 400 reasons: not-verified");
});

import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { credentialFinder, redact, redactAll } from "../../src/text/secrets.ts";
import { claim } from "../../src/verbs/claim.ts";
import { set } from "../../src/verbs/set.ts";
import { sandbox } from "../support/sandbox.js";

const random = (length) => "Zq7Xw2".repeat(length).slice(0, length);
const pem = (kind, header = "") => `-----BEGIN ${kind}-----\n${header}\n${random(64)}\n-----END ${kind}-----`;

test.each([
  `redis://:${random(8)}@cache.internal`,
  `aws_secret_access_key=${random(40)}`,
  `aws configure set aws_secret_access_key ${random(40)}`,
  `"SecretAccessKey": "${random(40)}"`,
  `sk-svcacct-${random(40)}`,
  pem("PGP PRIVATE KEY BLOCK", "Comment: my-key\n"),
  pem("RSA PRIVATE KEY", "Proc-Type: 4,ENCRYPTED\n"),
  `test_login_ghp_${random(36)}`,
  `AccountKey=${random(86)}==`,
  `//registry.example.com/:_authToken=${random(30)}`,
  `DB_PASSWORD=${random(20)} make test`,
  `gsk_${random(52)}`,
  `dckr_pat_${random(27)}`,
  `SG.${random(22)}.${random(43)}`,
  `hvs.${random(95)}`,
])("%s is found, and masked whole", (text) => {
  expect(credentialFinder({})(text)).toBeDefined();
  expect(redact(text, {})).not.toContain(random(6));
  expect(credentialFinder({})(redact(text, {}))).toBeUndefined();
});

test.each([
  "see 34f0e96c1d9b3501d4bf2496900359262aab0123 and 123e4567-e89b-12d3-a456-426614174000",
  `sha512-${random(86)}==`,
  "task-admin-dashboard-needs-a-longer-timeout",
  "/usr/share/applications/xapp-status-applet",
  "postgres://postgres:postgres@db:5432/app",
  "https://example.com:8080/@scope/name",
  "aws_secret_access_key=$AWS_SECRET_ACCESS_KEY",
  "GITHUB_TOKEN=your-token-goes-here-please",
  "-----BEGIN PUBLIC KEY-----",
])("%s is ordinary text", (text) => expect([credentialFinder({})(text), redact(text, {})]).toEqual([undefined, text]));

test("a plain word is no secret, and random letters are", () => {
  const isSecret = (value) => credentialFinder({ DB_PASSWORD: value })(`the ${value} is down`) !== undefined;
  expect(["postgres", "Password", "changeme", "elasticsearch"].filter(isSecret)).toEqual([]);
  expect(["xkqzvbnw", "abcdefghijklmnop", "postgres1!"].every(isSecret)).toBe(true);
});

test("every string of a value is masked, the longest secret first", () => {
  const env = { A_TOKEN: random(10), B_TOKEN: random(14) };
  expect(redactAll({ list: [`a ${random(14)}`, 1, null] }, env)).toEqual({ list: ["a [redacted]", 1, null] });
});

test("a key that only its field's name gives away is refused", async () => {
  const fields = { aws_secret_access_key: random(40) };
  await expect(sandbox().repo().do(set, { entity: "aws/prod", fields })).rejects.toMatchObject({ code: "credential" });
});

test("kept output is masked, colours or not, and only its user can read it", async () => {
  const run = `printf '%s \\033[31mghp_%s\\n' "$API_TOKEN" ${random(36)}; test -e app.txt`;
  const repo = sandbox().repo("repo", { policy: { checks: { test: { run } } } });
  repo.write({ ".git/loop/output/old": "" });
  const { body } = await repo.with({ API_TOKEN: "hunter2hunter2" }).do(claim, { title: "Work", check: ["test"] });
  const file = `.git/loop/output/${body.evidence[0].output}`;
  expect(repo.read(file)).toBe("[redacted] [redacted]\n");
  expect([file, ".git/loop/output"].map((path) => statSync(repo.path(path)).mode & 0o777)).toEqual([0o600, 0o700]);
});

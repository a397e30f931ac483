// One pull request, from a false claim to an approved fix, as every forge's pipeline must tell it.
import { expect } from "vitest";
import { sync } from "../../../src/exchange/sync.ts";
import { setUpCi } from "../../../src/setup/forge.ts";
import { claim } from "../../../src/verbs/claim.ts";
import { log } from "../../../src/verbs/log.ts";
import { standInTarball } from "../../forges/runners.js";
import { hasBubblewrap, newKey, sandbox } from "../../support/sandbox.js";

const price = (tax, currency) => `tax() { echo ${tax}; }\n\n\n\n\n\n\n\ncurrency() { echo ${currency}; }\n`;
const testOf = (name, tax) => `. ./price.sh
echo 1..1
if [ "$(tax)" = ${tax} ]; then echo "ok 1 - ${name}"; else echo "not ok 1 - ${name}"; exit 1; fi
`;

export async function projectOn(forge) {
  const box = sandbox();
  const key = newKey();
  const policy = {
    checks: { test: { run: "sh test/price.sh", report: "stdout" } },
    actors: { ci: { kind: "ci", may: ["verify"], keys: [key.publicKey] } },
  };
  const files = { "price.sh": price(19, "EUR"), "test/price.sh": testOf("adds the tax", 19) };
  const repo = box.repo("repo", { policy, files }).as("builder");
  await repo.do((session) => setUpCi(session, forge, { package: standInTarball(box) }));
  repo.commit("Set up CI");
  return { box, key, repo };
}

/**
 * `push()` proposes the branch, and `approve()` has `reviewer` approve it. Each runs what the forge then would, and gives
 * `{ ok, log, status, comment }`. `linePage(commit)` is the forge's page for a file there.
 */
export async function fromFailureToFix(repo, { push, approve, linePage }) {
  const propose = async (title, files) => {
    await repo.write(files).do(claim, { title, check: ["test"], noRun: true });
    repo.commit(title);
    await repo.do(sync);
    return push();
  };
  repo.git("switch", "-qc", "fix");
  const wrong = await propose("Raise the tax", { "price.sh": price(12, "EUR") });
  expect(wrong, wrong.log).toMatchObject({ ok: false, status: expect.stringMatching(/^fail/) });
  expect(wrong.comment).toMatch(/gate closed.*\*\*failed\*\* · `Raise the tax`.*failing: `adds the tax`/s);

  const fixed = await propose("Raise it properly", {
    "price.sh": price(21, "USD"),
    "test/price.sh": testOf("adds the tax", 21),
  });
  expect(fixed, fixed.log).toMatchObject({ ok: false, status: expect.stringMatching(/^fail/) });
  const lead = fixed.comment.slice(0, fixed.comment.indexOf("#### Why the gate is closed"));
  expect(lead, fixed.comment).toMatch(/\*\*tested\*\*.*1 old test fails.*`adds the tax`.*no test notices/s);
  expect(lead).toContain(`[\`price.sh:9\`](${linePage(repo.git("rev-parse", "HEAD"))}/price.sh#L9)`);
  expect(fixed.comment).toContain("a review of this code is needed");

  const approved = await approve();
  expect(approved, approved.log).toMatchObject({ ok: true, status: "success" });
  expect(approved.comment).toMatch(/gate open.*\*\*pass\*\* by `reviewer`, who approved it here/s);
  expect(approved.comment).toContain("on other code, and passes on this · `Raise the tax`");
  await repo.do(sync);
  expect((await repo.do(log, { type: "claim" })).map(({ status }) => status)).toEqual(["verified", "failed"]);
  const sandboxes = (await repo.do(log, { type: "verdict" })).flatMap(({ body }) => body.sandbox ?? []);
  expect(new Set(sandboxes)).toEqual(new Set([hasBubblewrap ? "bubblewrap" : "none"]));
}

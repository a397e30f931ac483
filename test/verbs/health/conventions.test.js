import { expect, test } from "vitest";
import { write } from "../../../src/session/write.ts";
import { lint } from "../../../src/verbs/lint.ts";
import { FIX, module_, project } from "../../support/proof.js";
import { POLICY, sandbox } from "../../support/sandbox.js";

const identity = { instructions: ["AGENTS.md"], conventions: { freshness: "Give each fact an expiry." } };

function setFacts(repo, model, kept, broken) {
  const fact = (at) => ({
    type: "observation",
    body: { entity: `note/${at}`, fields: { at }, expires: at < kept ? "2999-01-01T00:00:00.000Z" : undefined },
  });
  return repo
    .with({ LOOP_ACTOR: "builder", LOOP_MODEL: model })
    .do((session) => write(session, () => Array.from({ length: kept + broken }, (_, at) => fact(at))));
}

test("a sentence can go once a model keeps its convention untold, on enough records", async () => {
  const repo = sandbox().repo("repo", { policy: { ...POLICY, identity } });
  repo.write({ "AGENTS.md": "# Rules\r\n\r\n> Give **each fact**\r\n> an expiry\r\n" });
  for (const model of ["needs-it", "knows", "new"]) await setFacts(repo, model, 10, 0);
  repo.write({ "AGENTS.md": "# Rules\n" });
  await setFacts(repo, "needs-it", 54, 6);
  await setFacts(repo, "knows", 60, 0);
  await setFacts(repo, "new", 20, 0);
  expect(repo.loop("lint").stdout.split("\n\n").at(-1).split("\n")).toEqual([
    "convention  model     kept when told  kept untold",
    "freshness   knows     100% (10/10)    100% (60/60)  its sentence can go",
    "freshness   needs-it  100% (10/10)    90% (54/60)",
    "freshness   new       100% (10/10)    100% (20/20)",
    "",
  ]);
});

test("a sentence that the policy names later answers for the earlier work of those instructions", async () => {
  const files = { "AGENTS.md": "Give each fact an expiry." };
  const repo = sandbox().repo("repo", { policy: { ...POLICY, identity: { instructions: ["AGENTS.md"] } }, files });
  await setFacts(repo, "m", 2, 1);
  repo.policy({ ...POLICY, identity });
  expect((await repo.do(lint)).conventions).toEqual([]);
  await setFacts(repo, "m", 1, 0);
  expect((await repo.do(lint)).conventions).toMatchObject([
    { told: { count: 3, of: 4 }, untold: { of: 0 }, canGo: false },
  ]);
});

test.each([
  [FIX, 1],
  [module_("half", "x / 2"), 0],
])("the convention of tests is kept by a claim that is graded tested (%#)", async (files, count) => {
  const p = project({ identity: { instructions: ["AGENTS.md"], conventions: { tests: "Add a test." } } });
  await p.change(files, {}, { env: { ...p.agent.env, LOOP_MODEL: "m" } });
  await p.judge();
  expect((await p.repo.do(lint)).conventions).toMatchObject([{ convention: "tests", untold: { count, of: 1 } }]);
});

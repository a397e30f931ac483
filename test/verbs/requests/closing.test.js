import { expect, test } from "vitest";
import { context } from "../../../src/change/context.ts";
import { sync } from "../../../src/exchange/sync.ts";
import { review } from "../../../src/proof/review/review.ts";
import { verify } from "../../../src/proof/verify/verify.ts";
import { claim } from "../../../src/verbs/claim.ts";
import { gate } from "../../../src/verbs/gate.ts";
import { health } from "../../../src/verbs/health.ts";
import { lint } from "../../../src/verbs/lint.ts";
import { progress } from "../../../src/verbs/progress.ts";
import { release } from "../../../src/verbs/release.ts";
import { reply } from "../../../src/verbs/reply.ts";
import { request } from "../../../src/verbs/request.ts";
import { status } from "../../../src/verbs/status.ts";
import { take } from "../../../src/verbs/take.ts";
import { POLICY, sandbox } from "../../support/sandbox.js";

async function asked(options = {}, policy = POLICY) {
  const box = sandbox();
  const repo = box.repo("repo", { policy });
  const { id } = await repo.as("lead").do(request, { title: "Work", ...options });
  const rows = async () => {
    await repo.as("ci").do(verify, {});
    return (await repo.do(gate, { id })).checklist.map(({ state }) => state);
  };
  return { box, repo, id, rows, agent: repo.as("claude"), done: { title: "Work", check: ["test"], closes: [id] } };
}

test.each([
  ["bad", "failed"],
  ["good and more", "pass"],
])("a row needs every required check, whatever its claim cites (%s)", async (text, state) => {
  const { agent, id, rows } = await asked();
  await agent.write({ "app.txt": text }).do(claim, { title: "Work", run: ["test -s app.txt"], closes: [id] });
  expect(await rows()).toEqual([state]);
});

test("a check that the policy gains later does not reopen a row", async () => {
  const { agent, done, rows } = await asked();
  await agent.write({ "more.txt": "x" }).do(claim, done);
  expect(await rows()).toEqual(["pass"]);
  agent
    .policy({ setup: "test -e more.txt", checks: { ...POLICY.checks, lint: { run: "test -e lint" } } })
    .commit("Lint");
  expect(await rows()).toEqual(["pass"]);
});

test("a claim that changes nothing closes work only after a review", async () => {
  const { agent, repo, done, rows } = await asked({ check: "test" });
  const { id } = await agent.do(claim, done);
  expect(await rows()).toEqual(["pending"]);
  expect((await repo.do(status)).review.items).toMatchObject([{ id }]);
  await repo.as("lead").do(review, { id, result: "pass" });
  expect(await rows()).toEqual(["pass"]);
});

test("an item with a check of its own needs no change", async () => {
  const { agent, id, done, rows } = await asked({ item: ["confirm=test", "build"] });
  await agent.do(claim, { ...done, closes: [`${id}:confirm`, `${id}:build`] });
  expect(await rows()).toEqual(["pass", "pending"]);
});

test("work on the default branch is measured from where the request was made, or taken", async () => {
  const policy = { ...POLICY, classes: { auth: { paths: ["auth.txt"], review: true } } };
  for (const [takes, state] of [
    [false, "pending"],
    [true, "pass"],
  ]) {
    const { agent, id, done, rows } = await asked({}, policy);
    agent.commit("Touch auth", { "auth.txt": "x" });
    if (takes) await agent.do(take, { id });
    agent.commit("Work", { "more.txt": "x" });
    await agent.do(claim, done);
    expect(await rows()).toEqual([state]);
  }
});

test("a claim that is refused for failing tests is an attempt, and no violation", async () => {
  const checks = { test: { run: "printf '1..1\\nnot ok 1 - parses\\n' > out.tap; exit 1", report: "out.tap" } };
  const { agent, id, done } = await asked({ maxAttempts: 2 }, { checks });
  for (const _ of [1, 2]) await expect(agent.do(claim, done)).rejects.toMatchObject({ code: "evidence-failed" });
  await expect(agent.do(take, { id })).rejects.toMatchObject({ code: "budget-spent" });
  for (const text of [(await agent.do(context)).text, agent.loop("show", id).stdout])
    expect(text.match(/attempt.*parses/g)).toHaveLength(2);
  expect((await agent.do(lint)).actors[0].violations).toEqual({});
});

test.each([true, false])(
  "blocked work needs a person, and is offered again once one answers (released: %s)",
  async (releases) => {
    const { agent, repo, id } = await asked();
    if (releases) await agent.do(take, { id });
    await agent.do(claim, { title: "Work", blocked: "no credentials", closes: [id] });
    if (releases) await agent.do(release, { id });
    const seen = async () => [
      (await repo.do(health)).breaches.map(({ breach }) => breach),
      (await repo.do(status)).stuck.count,
      (await repo.as("other").do(context)).text.includes("git loop take"),
    ];
    expect(await seen()).toEqual([["blocked"], 1, false]);
    await repo.as("lead").do(reply, { id, text: "They are in the vault now" });
    expect(await seen()).toEqual([[], 0, true]);
  },
);

test("of two work trees whose agents share a name, one holds a request", async () => {
  const { box, agent, id } = await asked();
  agent.git("worktree", "add", "-q", "../second");
  const twin = box.at("second").as("claude");
  await agent.do(take, { id });
  await expect(twin.do(take, { id })).rejects.toMatchObject({
    code: "taken",
    message: expect.stringContaining("another work tree"),
  });
  expect((await twin.do(context)).text).toContain("not for you to take");
  await agent.do(take, { id });
});

test("of two clones whose agents share a name, only the loser is told, and its release frees nothing", async () => {
  const { box, agent, id } = await asked();
  const twin = box.clone(box.remote(agent), "twin").as("claude");
  for (const place of [agent, twin]) await place.do(sync);
  for (const place of [agent, twin]) await place.do(take, { id });
  for (const place of [agent, twin, agent]) await place.do(sync);
  const lost = async (place) => (await place.do(context)).text.includes("Takes that you lost");
  expect([await lost(agent), await lost(twin)]).toEqual([false, true]);
  await expect(twin.do(progress, { id })).rejects.toMatchObject({ code: "taken" });
  await twin.do(release, { id });
  await expect(twin.as("other").do(take, { id })).rejects.toMatchObject({ code: "taken" });
});

test("no gate suggests verifying code that failed its review", async () => {
  const { agent, repo } = await asked();
  repo.git("switch", "-qc", "fix");
  const { id } = await agent.write({ "more.txt": "x" }).do(claim, { title: "Work", check: ["test"] });
  agent.commit("Work");
  await repo.as("lead").do(review, { id, result: "fail", why: "wrong" });
  for (const target of [{ id }, { range: "main..fix" }]) {
    const { open, reasons } = await repo.do(gate, target);
    expect([open, reasons.filter(({ hint }) => hint.includes("verify"))]).toEqual([false, []]);
  }
});

test("the hint for a title that starts with a dash can be pasted", async () => {
  const { agent } = await asked();
  const { hint } = await agent.do(claim, { title: "--force is ignored" }).catch((error) => error);
  expect(agent.run("bash", ["-c", hint.split("\n")[0]]).stdout).toContain("--force is ignored");
});

import { expect, test } from "vitest";
import { driverFor } from "../../src/drivers/choose.ts";
import { Roster } from "../../src/drivers/roster.ts";
import { policyFrom } from "../../src/policy/policy.ts";
import { night } from "../support/runner.js";

/** Two agents with the same scripts, which tell them apart by `$AGENT`. */
function twoAgents() {
  const scene = night();
  const { repo, exec } = scene;
  const agents = { a: { run: `AGENT=a ${exec}` }, b: { run: `AGENT=b ${exec}` } };
  repo.commit("Name two agents", {
    ".loopstate/config.yaml": `${repo.read(".loopstate/config.yaml")}\nagents: ${JSON.stringify(agents)}\n`,
  });
  const run = () => {
    const { status, stdout, stderr } = repo.loop("run", "--agent", "a,b", "--json");
    return { ...JSON.parse(stdout), status, stderr };
  };
  const turns = () =>
    repo
      .json("log", "--type", "event")
      .filter(({ body }) => body.run?.step === "ran")
      .map(({ body }) => body.run.agent)
      .sort();
  return { ...scene, run, turns };
}

test.each([
  ["limited", 75],
  ["refused", 77],
])("the next agent takes over the work so far from one that is %s, and no attempt is spent", async (_, exit) => {
  const { repo, ask, run, turns } = twoAgents();
  await ask("halve", `if [ $AGENT = a ]; then add begun; exit ${exit}; fi; fix`, { maxAttempts: 1 });
  const { status, landed, stderr } = run();
  expect([status, landed.length, turns()], stderr).toEqual([0, 1, ["b"]]);
  expect(repo.git("ls-tree", "--name-only", "loop/landed", "src/")).toContain("src/begun.js");
  expect(stderr).toContain("another agent takes over");
});

test("the next agent takes a request's last attempt, and is told why the others failed", async () => {
  const { ask, run, turns, prompt } = twoAgents();
  await ask("halve", `if [ $AGENT = a ]; then code half "x + $turn"; else fix; fi`);
  expect(run().landed).toMatchObject([{ attempts: 3 }]);
  expect(turns()).toEqual(["a", "a", "b"]);
  expect(prompt("halve", 3)).toContain("Why the last attempt did not land");
});

test("when every agent is refused, the run stops", async () => {
  const { ask, run, started } = twoAgents();
  await ask("halve", "exit 77");
  await ask("other", "exit 77");
  expect(run().status).toBe(3);
  expect(started()).toHaveLength(1);
});

test("the judges default to another client than the worker, and a command has none", () => {
  const policy = policyFrom({});
  const rosterOf = (names, given = {}) =>
    new Roster(
      policy,
      {},
      names.map((agent) => driverFor(policy, { agent })),
      given,
    );
  const now = new Date();
  expect(rosterOf(["claude", "codex"]).choose("reviewer", now, "claude").name).toBe("codex");
  expect(rosterOf(["claude"]).choose("examiner", now, "claude").name).toBe("claude");
  expect(rosterOf(["claude", "codex"], { reviewer: "claude" }).choose("reviewer", now, "claude").name).toBe("claude");
  expect(new Roster(policy, {}, [driverFor(policy, { exec: "x" })], { exec: "x" }).judges).toEqual({});
});

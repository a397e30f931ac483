// Only a failure of the work spends an attempt, or touches a track record.
import { expect, test } from "vitest";
import { run as runHere } from "../../src/runner/run.ts";
import { module_, testsOf } from "../support/proof.js";
import { night } from "../support/runner.js";

const once = { maxAttempts: 1 };
const failures = (repo) => repo.json("log", "--type", "claim", "--status", "failed");
const RED = {
  ...testsOf("half", { "halves four": "equal(half(4), 2)" }, "red"),
  "test/worse.js": 'test("worse", () => equal(require("../src/worse")(1), 2));\n',
  ...module_("worse", "0"),
};

/** A check that fails on changed code while `$HOME/faults/left` has lines, and takes one each time. */
const UNSTEADY = {
  sandbox: { write: ["~/faults"] },
  files: {
    "test.sh": `if [ -e src/one.js ] && [ -s "$FAULTS" ]; then ok=$(head -1 "$FAULTS"); sed -i.bak 1d "$FAULTS"; $ok || exit 1; fi; node run-tests.js\n`,
  },
};
function unsteady(pattern) {
  const scene = night(UNSTEADY);
  const FAULTS = scene.box
    .at("home/faults")
    .write({ left: pattern.replaceAll(" ", "\n") })
    .path("left");
  return { ...scene, run: (...args) => scene.repo.with({ FAULTS }).json("run", "--exec", scene.exec, ...args) };
}

test("on a red base, a fix of some tests lands, and other work is kept until the base is green", async () => {
  const { repo, ask, run, started } = night({ files: RED });
  await ask("other", "add other", once);
  await ask("part", 'code half "x / 2"', once);
  await ask("breaks", 'add breaks; code double "x + 2"', once);
  const first = run();
  expect(Object.keys(first.landed)).toEqual(["part"]);
  expect(first.waiting.other.reason).toMatch(/^main fails without this change too.*worse/);
  expect(first.waiting.breaks.reason).toMatch(/^gave up after 1 attempt.*doubles five/);
  expect(failures(repo).map(({ body }) => body.title)).toEqual(["breaks"]);

  await ask("rest", 'code worse "x + 1"', once);
  expect(Object.keys(run().landed)).toEqual(["rest", "other"]);
  expect(started()).toEqual(["breaks.1", "other.1", "part.1", "rest.1"]);
});

test("a base that fails and names no test stops the run, except for requests that are named", async () => {
  const { repo, ask, run, started } = night({ files: { "test.sh": "test -e src/mend.js && node run-tests.js\n" } });
  const [other, mend] = [await ask("other", "add other", once), await ask("mend", "add mend", once)];
  expect([run(), started()]).toMatchObject([{ status: 3, error: { code: "base-fails" } }, []]);
  expect(run(other).waiting.other.hint).toBe(`once that passes: git loop land ${other.slice(0, 12)}`);
  repo.commit("Mend it", module_("mend", "0"));
  repo.json("cancel", mend);
  expect([repo.json("land", other).landed.length, failures(repo), started()]).toEqual([1, [], ["other.1"]]);
});

test("a check that fails once is run again, and one that keeps changing its mind is for a person", async () => {
  const lucky = unsteady("false ");
  await lucky.ask("work", "add one", once);
  expect([lucky.run().landed.length, failures(lucky.repo)]).toEqual([1, []]);

  const flaky = unsteady("false true false ");
  await flaky.ask("work", "add one", once);
  expect([flaky.run().waiting[0].reason, failures(flaky.repo)]).toEqual([
    expect.stringContaining("both passed and failed"),
    [],
  ]);
});

test("a failure that was recorded is not kept for ever", async () => {
  const { repo, ask, run } = unsteady("false false ");
  await ask("work", "add one");
  expect([run().landed, failures(repo)]).toMatchObject([[{ attempts: 2, proof: "tested" }], []]);
});

test("work that fails only beside what has landed, or conflicts with it, goes back at no cost", async () => {
  const { repo, ask, run, prompt } = night();
  const meet = (name) => `touch $home/${name}; until [ -e $home/a ] && [ -e $home/b ]; do sleep 0.1; done`;
  await ask("fixes", `fix; ${meet("a")}`, once);
  const uses = (value) => `code uses 'require("./half")(x)'; tests uses uses "equal(it(6), ${value})"`;
  const landed = `until git -C ${repo.dir} rev-parse -q --verify loop/landed; do sleep 0.2; done`;
  await ask("uses", `if [ $LOOP_ATTEMPT = 1 ]; then ${uses(5)}; ${meet("b")}; ${landed}; else ${uses(3)}; fi`, once);
  expect([run("--jobs", "2").status, failures(repo)]).toEqual([0, []]);
  expect(prompt("uses", 2)).toContain("it passes alone, and not once merged");
});

test("proved work that could not land does so later, with no agent", async () => {
  const { box, repo, ask, exec, run, started } = night();
  const remote = box.remote(repo);
  remote.write({ "hooks/update": '#!/bin/sh\ncase $1 in refs/heads/*) echo "no branches today"; exit 1;; esac\n' });
  await ask("work", "fix", once);
  const { waiting } = await repo.do(runHere, { exec, push: true, report() {}, pause: async () => {} });
  expect(waiting[0].reason).toContain("no branches today");
  const verdicts = repo.json("log", "--type", "verdict");
  remote.run("rm", ["hooks/update"]);
  expect(run("--push").landed.work.commit).toBe(remote.git("rev-parse", "loop/landed"));
  expect([started(), repo.json("log", "--type", "verdict")]).toEqual([["work.1"], verdicts]);
});

test("a remote that is down gets no request taken, and so no flood of records", async () => {
  const { box, repo, ask, run } = night();
  const remote = box.remote(repo);
  await ask("work", "fix");
  box.at(".").run("mv", [remote.dir, "gone"]);
  expect(run("--push")).toMatchObject({ status: 3, error: { code: "unreachable" } });
  expect([run("--push", "--until", "3s").status, repo.json("log", "--type", "event")]).toEqual([1, []]);
});

test("every cost counts, and words count only from a command that changed nothing", async () => {
  const { repo, ask, exec, started } = night();
  await ask("wordy", `add wordy; echo "Invalid API key"; exit 1`);
  await ask("limited", `echo '{"cost": 1}'; exit 75`);
  const result = await repo.do(runHere, { exec, maxCost: 2, report() {}, pause: async () => {} });
  expect([result, started()]).toMatchObject([{ cost: 2, landed: [{ title: "wordy" }] }, ["limited.1", "wordy.1"]]);
  expect(repo.loop("run", "--agent", "codex", "--max-cost", "1")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("no price"),
  });
  expect(repo.loop("run", "--exec", "no-such-agent")).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("no-such-agent"),
  });
});

test("cancel ends the agent, keeps its files on the branch, and leaves nothing in status", async () => {
  const { repo, ask, exec, until, workTrees } = night();
  const id = await ask("work", "add begun; pause");
  const running = repo.startLoop("run", "--exec", exec);
  await until("paused");
  repo.json("cancel", id);
  expect([(await running).status, workTrees(), repo.loop("status").stdout]).toEqual([
    0,
    [],
    "nothing needs attention\n",
  ]);
  expect(repo.git("show", `loop/work/${id.slice(0, 12)}:src/begun.js`)).toContain("x + 1");
});

test("what would spoil the night is said before an agent starts", async () => {
  const { repo, ask, run, started } = night();
  await ask("work", "fix", { description: "As docs/spec.md says" });
  repo.write({ "docs/spec.md": "Halve it" });
  expect(run("--dry-run").stderr).toContain("agents will not see 1 file that the requests name: docs/spec.md");
  repo.git("switch", "-qc", "loop");
  expect([run().error.hint, started()]).toEqual(["rename it: git branch -m loop old-loop", []]);
  repo.git("branch", "-m", "spec");
  repo.commit("Spec");
  expect(run("--dry-run").stderr).toContain("agents will not see what spec has and main lacks: docs/spec.md");
});

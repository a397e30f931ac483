import { spawn } from "node:child_process";
import { expect, test } from "vitest";
import { EXAM, examOf, HALVING, judgedNight, PASS, SPECIAL_CASE } from "../support/judges.js";
import { byAttempt } from "../support/runner.js";
import { hasBubblewrap } from "../support/sandbox.js";

const alone = { reviewer: "none" };

test("an exam stops a special case, the worker learns only how many tests failed, and the exam lands with the work", async () => {
  const { repo, ask, run, prompt, started } = judgedNight();
  const id = await ask("halve", { worker: byAttempt(SPECIAL_CASE, 'code half "x / 2"') });
  const { landed, status } = run(alone);
  expect([status, landed.halve]).toMatchObject([0, { proof: "examined", attempts: 2, reviewed: false }]);
  expect(landed.halve.checked).toEqual(["examined by examiner: 2 tests"]);
  expect(started()).toEqual(["halve.1", "halve.2", "halve.examiner.1"]);
  expect(prompt("halve", 2)).toContain("it fails 2 tests of its exam");
  expect(prompt("halve", 2)).not.toMatch(/eighteen|halving|odd number/);
  expect(repo.git("show", "loop/landed:test/halving.js")).toContain("halves eighteen");
  expect(repo.git("log", "--format=%s|%(trailers:key=Loop-Proof,valueonly)", "main..loop/landed")).toBe(
    "halve|examined",
  );
  expect(repo.json("gate", id).open).toBe(true);
  expect(repo.json("log", "--type", "claim", "--status", "failed")).toHaveLength(1);
});

test("the worker finds nothing of the exam or of the examiner's words, wherever it looks", async () => {
  const { box, repo, home, ask, run } = judgedNight();
  const look = `{
    git cat-file --batch-all-objects --batch; git -C ${repo.path("")} cat-file --batch-all-objects --batch
    git loop log --json; cat "$home/prompts/halve.$turn"
    grep -ras -e eighteen -e THROWAWAY ${repo.path("")} ${box.at("home").path("")} "$TMPDIR" ..
  } 2>&1 | grep -a -e eighteen -e THROWAWAY >> "$home/found"; touch "$home/found"`;
  await ask("halve", {
    examiner: `echo THROWAWAY; ${examOf(HALVING, "x / 2 /* THROWAWAY */")}\nanswer '{}'`,
    worker: `${look}\n${byAttempt(SPECIAL_CASE, 'code half "x / 2"')}`,
    reviewer: `echo "$prompt"; ${byAttempt(`answer '{"result":"fail","why":"It fails halves eighteen, as only ten is halved."}'`, `answer '{"result":"pass"}'`)}`,
  });
  expect(run().landed.halve).toMatchObject({ attempts: 2, reviewed: true });
  expect(home.read("found")).toBe("");
  expect(repo.git("show", "loop/landed:src/half.js")).not.toContain("THROWAWAY");
  const drafted = repo.json("log", "--type", "event").find(({ body }) => body.run?.step === "drafted");
  expect(repo.loop("show", drafted.id).stdout).toContain("THROWAWAY");
});

test.runIf(hasBubblewrap)(
  "a judge's client can replace its settings and renew its login, and leaves only the login",
  async () => {
    const { ask, run, box } = judgedNight();
    const home = box.at("home");
    home.write({ ".gemini/projects.json": "old", ".gemini/oauth_creds.json": "expired" });
    const client = `cd ~/.gemini && grep -q old projects.json && echo new > next && mv next projects.json && echo renewed > oauth_creds.json`;
    await ask("halve", { reviewer: `(${client}) && ${PASS}` });
    expect(run().landed.halve.reviewed).toBe(true);
    expect([home.read(".gemini/projects.json"), home.read(".gemini/oauth_creds.json")]).toEqual(["old", "renewed\n"]);
  },
);

test("a question stops the request before a worker is paid, and the reply reaches both", async () => {
  const { repo, ask, run, prompt, started } = judgedNight();
  const examiner = byAttempt(
    `answer '{"question":"Round, or keep the fraction?"}'`,
    `${examOf(HALVING)}\nanswer '{"interface":"half(x) in src/half.js"}'`,
  );
  const id = await ask("halve", { examiner });
  expect(run().waiting.halve).toMatchObject({
    reason: "Round, or keep the fraction?",
    hint: `git loop reply ${id.slice(0, 12)} "<answer>"`,
  });
  expect([run().status, started()]).toEqual([1, ["halve.examiner.1"]]);
  repo.json("reply", id, "Keep it.");
  expect(run().landed.halve).toMatchObject({ proof: "examined", attempts: 1 });
  for (const text of [prompt("halve.examiner", 2), prompt("halve", 1)])
    expect(text).toMatch(/asked: "Round, or keep.*\n.*Keep it/);
  expect(prompt("halve", 1)).toContain("half(x) in src/half.js");
});

test.each([
  ["passes on the base", `${examOf({ "halves two again": "equal(half(2), 1)" })}\nanswer '{}'`],
  ["fails on its own fix", `${examOf(HALVING, "x - 1")}\nanswer '{}'`],
  [
    "only fails to load",
    `echo 'require("../src/third"); test("loads", () => {});' > test/third.js; code third "x / 3"; answer '{}'`,
  ],
  ["comes with no answer", examOf(HALVING)],
  ["comes from an examiner that crashed", `${EXAM}; exit 1`],
])("an exam that %s is sent back once, and then the reviewer alone decides", async (_, examiner) => {
  const { repo, ask, run, prompt, started } = judgedNight();
  await ask("halve", { examiner });
  expect(run().landed.halve).toMatchObject({
    proof: "tested",
    reviewed: true,
    checked: [/^no exam from examiner/, /^reviewed by/],
  });
  expect(started()).toEqual(["halve.1", "halve.examiner.1", "halve.examiner.2", "halve.reviewer.1"]);
  expect(prompt("halve.examiner", 2)).toContain("Your last try did not count");
  expect(repo.git("diff", "--name-only", "main", "loop/landed")).toBe("src/half.js\ntest/half.js");
});

test("without an exam or a reviewer a change waits, and with both roles off it lands and says so", async () => {
  const { repo, ask, run } = judgedNight();
  await ask("halve", { examiner: `answer '{"untestable":"It needs a printer."}'` });
  expect(run(alone).waiting.halve.reason).toContain("no reviewer has passed it");
  const other = await ask("other", { worker: "add other" });
  expect(run({ ...alone, examiner: "none" }, other).landed.other.checked).toEqual(["not checked against the request"]);
  expect(repo.loop("status", "--since", "1h").stdout).toContain("not checked against the request");
});

test("an old test may break where the examiner changed it too, and no other", async () => {
  const { ask, run } = judgedNight();
  const triple = (five) =>
    `code double "x * 3"; sed -i.bak 's/(2), 4/(2), 6/; s/(5), 10/(5), ${five}/' test/double.js; rm test/*.bak`;
  await ask("triple", { examiner: `${triple(15)}; answer '{}'`, worker: triple(15) });
  await ask("also", {
    worker: `code half "x === 2 ? 0 : x / 2"; sed -i.bak 's/(2), 1/(2), 0/' test/half.js; rm test/*.bak`,
  });
  await ask("later", { examiner: `answer '{"untestable":"No."}'`, worker: "add later" });
  const { landed, waiting } = run();
  expect(landed).toMatchObject({ triple: { proof: "examined" }, later: { proof: "tested" } });
  expect(waiting.also.reason).toContain("halves two");
});

test("the examiner's tests close their rows, and a row without any is the worker's to claim", async () => {
  const { repo, ask, run, prompt } = judgedNight();
  const rows = JSON.stringify({ rows: { even: ["halves eighteen"], odd: ["halves an odd number"] } });
  const id = await ask("halve", {
    item: ["even", "odd", "more"],
    examiner: `${examOf(HALVING)}\nanswer '${rows}'`,
    worker: byAttempt("fix", 'add more; git loop claim more --check test --closes "$LOOP_REQUEST:more"'),
  });
  expect(run().landed.halve).toMatchObject({ proof: "examined", attempts: 2 });
  expect(prompt("halve", 2)).toContain("no claim closes more");
  expect(repo.json("gate", id).checklist.map(({ state }) => state)).toEqual(["pass", "pass", "pass"]);
});

test("no examiner is paid for other kinds of work or beside acceptance tests, and its word on the kind is taken", async () => {
  const { repo, ask, run, started } = judgedNight();
  repo.write({ "test/accept.js": 'test("accepted", () => equal(require("../src/half")(8), 4));\n' });
  await ask("accept", { accept: ["test/accept.js"] });
  await ask("stated", { expect: "docs", worker: "echo words > A.md" });
  await ask("unsaid", { examiner: `answer '{"expect":"docs"}'`, worker: "echo words > B.md" });
  expect(run().landed).toMatchObject({
    accept: { proof: "accepted" },
    stated: { proof: "exempt" },
    unsaid: { proof: "exempt" },
  });
  expect(started().filter((name) => name.includes("examiner"))).toEqual(["unsaid.examiner.1"]);
  expect(started().filter((name) => name.includes("reviewer"))).toHaveLength(3);
});

test("an exam survives kill -9", async () => {
  const { repo, home, exec, ask, run, until, started } = judgedNight();
  await ask("halve", { worker: `pause; ${SPECIAL_CASE}`, maxAttempts: 1 });
  const child = spawn("git-loop", ["run", "--exec", exec, "--examiner", exec], {
    cwd: repo.dir,
    env: repo.env,
    stdio: "ignore",
  });
  await until("paused");
  child.kill("SIGKILL");
  await new Promise((resolve) => child.on("close", resolve));
  home.write({ go: "" });
  expect(run(alone).waiting.halve.reason).toContain("2 tests of its exam");
  expect(started()).toEqual(["halve.1", "halve.examiner.1"]);
});

test("a worker cannot keep the exam from running, and a check that its files fail keeps only them out", async () => {
  const { repo, ask, run } = judgedNight({ checks: { lint: { run: "! grep -rq eighteen test" } } });
  const hide = `sed -i.bak 's/name.endsWith/!name.includes("halving") \\&\\& name.endsWith/' run-tests.js; rm *.bak`;
  await ask("hide", { worker: `${SPECIAL_CASE}; ${hide}`, maxAttempts: 1 });
  await ask("halve");
  const { landed, waiting, stderr } = run(alone);
  expect([Object.keys(landed), Object.keys(waiting)]).toEqual([["halve"], ["hide"]]);
  expect(stderr).toContain("lands without its exam's files");
  expect(repo.git("diff", "--name-only", "main", "loop/landed")).toBe("src/half.js\ntest/half.js");
});

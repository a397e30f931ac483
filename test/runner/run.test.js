import { expect, test, vi } from "vitest";
import { parse } from "yaml";
import { generateKey, parseKey } from "../../src/records/signatures.ts";
import { FIX } from "../support/proof.js";
import { night } from "../support/runner.js";

const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 200 });
test("it goes by priority, then age, and starts later work from what has landed", async () => {
  const { repo, ask, run, exec, started } = night();
  const first = await ask("first", "add first");
  await ask("needs", "test -e src/first.js && add needs", { after: [first], priority: 0 });
  await ask("urgent", "add urgent", { priority: 1 });
  await ask("Which one?", "");
  await ask("theirs", "", { to: "someone" });
  const planned = repo.json("run", "--exec", exec, "--dry-run").planned.map(({ title }) => title);
  expect([planned, started()]).toEqual([["urgent", "first", "needs"], []]);
  expect(Object.keys(run().landed)).toEqual(planned);
});

test("--max-cost starts no attempt once it is spent", async () => {
  const { ask, run } = night();
  await ask("dear", `add dear; echo '{"cost": 3}'`);
  await ask("next", "add next");
  const { landed, waiting, cost } = run("--max-cost", "2.5");
  expect([Object.keys(landed), waiting.next.reason, cost]).toEqual([["dear"], "the run's budget was spent", 3]);
});

test.each([
  ["SIGINT", 130, "open"],
  ["SIGKILL", null, "taken"],
])("after %s the agent is gone, and the next run goes on with its files", async (signal, exit, left) => {
  const { repo, ask, run, exec, home, workTrees } = night();
  const id = await ask(
    "slow",
    `if [ -e src/begun.js ]; then add begun; else code begun 0; sh -c 'sleep 600; :' $home/asleep; fi`,
  );
  const running = repo.startLoop("run", "--exec", exec);
  const isAsleep = () => repo.run("ps", ["-eww", "-o", "args"]).stdout.includes(home.path("asleep"));
  await until(isAsleep);
  expect(run().error.code).toBe("locked");
  running.child.kill(signal);
  expect((await running).status).toBe(exit);
  await until(() => !isAsleep());
  expect(repo.json("show", id).status).toBe(left);
  expect([run().landed.slow.attempts, workTrees()]).toEqual([1, []]);
});

test("--until ends the agent and gives the request back, and --watch waits for more", async () => {
  const { repo, ask, exec, home } = night();
  const id = await ask("slow", `code begun 0; echo '{"cost": 2}'; sh -c 'sleep 600; :' $home/asleep`);
  const ended = repo.startLoop("run", "--exec", exec, "--json", "--until", "12s");
  const isAsleep = () => repo.run("ps", ["-eww", "-o", "args"]).stdout.includes(home.path("asleep"));
  await until(isAsleep);
  expect(JSON.parse((await ended).stdout)).toMatchObject({ cost: 2, waiting: [{ reason: "the run's time was up" }] });
  await until(() => !isAsleep());
  expect(repo.json("show", id).status).toBe("open");
  expect(repo.git("show", `loop/work/${id.slice(0, 12)}:src/begun.js`)).toContain("return 0");
  repo.loop("cancel", id);

  const watching = repo.startLoop("run", "--exec", exec, "--watch");
  await ask("late", "add late");
  await until(() => / landed /.test(watching.seen.stderr));
  expect(watching.child.exitCode).toBe(null);
  watching.child.kill("SIGINT");
  expect((await watching).stdout).toContain("Landed on loop/landed (1)");
});

test("the user's branch moves only when it is named, and never under uncommitted work", async () => {
  const { repo, ask, run } = night();
  await ask("work", "fix");
  repo.write({ "app.txt": "edited\n" });
  expect(run("--into", "main").error.code).toBe("uncommitted-work");
  repo.git("checkout", "app.txt");
  expect(run("--into", "main").landed.work.commit).toBe(repo.git("rev-parse", "HEAD"));
  expect([repo.read("src/half.js").includes("x / 2"), repo.git("status", "--porcelain")]).toEqual([true, ""]);
});

test("two clones that share a remote land each request once", async () => {
  const { box, repo, ask, exec } = night();
  const remote = box.remote(repo);
  for (const name of ["a", "b", "c"]) await ask(name, `add ${name}`);
  repo.loop("sync");
  const clones = [repo, box.clone(remote, "other")];
  const runs = await Promise.all(clones.map((clone) => clone.startLoop("run", "--exec", exec, "--push", "--json")));
  expect(runs.map(({ status }) => status)).toEqual([0, 0]);
  expect(runs.flatMap(({ stdout }) => JSON.parse(stdout).landed.map(({ title }) => title)).sort()).toEqual([
    "a",
    "b",
    "c",
  ]);
  expect(remote.git("log", "--first-parent", "--format=%s", "main..loop/landed").split("\n").sort()).toEqual([
    "a",
    "b",
    "c",
  ]);
});

test("on a terminal, each worker has a row", async () => {
  const { repo, ask, exec } = night();
  await ask("shown", "fix");
  const command = `stty cols 100 rows 30; git loop run --exec ${exec}`;
  const args =
    process.platform === "darwin" ? ["-q", "/dev/null", "sh", "-c", command] : ["-qec", command, "/dev/null"];
  const { stdout } = repo.with({ TERM: "xterm", NO_COLOR: "1" }).run("script", args);
  expect(stdout).toMatch(/request +step +attempt +time +cost\r\n\w{12} +preparing/);
  expect(stdout).toMatch(/\w{12} +working +1 +00:00:\d\d +shown/);
});

test.each([
  [[], "no agent is installed"],
  [["--agent", "nobody"], 'there is no agent named "nobody"'],
  [["--exec", "true", "--until", "2001-01-01"], "--until has already passed"],
  [["--exec", "true", "--into", "a..b"], "cannot name a branch"],
  [["--exec", "true", "--push"], "needs a remote"],
])("run %j is refused", (args, message) => {
  expect(night().repo.loop("run", ...args).stderr).toContain(message);
});

test("work that a person finishes, or merges, stops waiting", async () => {
  const { repo, ask, run } = night();
  const given = await ask("given up", "true", { maxAttempts: 1 });
  const quiet = await ask("quiet", `code double "x + x"`, { maxAttempts: 1 });
  run();
  const [claim] = repo.json("status").review.items;

  repo.git("switch", "-qc", "by-hand");
  repo.write(FIX).json("claim", "Halve", "--check", "test", "--closes", given);
  repo.commit("Halve");
  repo.git("switch", "-q", "main");
  repo.json("verify", "--range", "main..by-hand", "--as", "ci");
  repo.json("review", claim.id, "--pass");
  const { items } = repo.json("status").waiting;
  expect(items).toMatchObject([{ id: quiet, hint: expect.stringMatching(/^it has passed its review/) }]);

  repo.git("merge", "-q", `loop/work/${quiet.slice(0, 12)}`);
  expect(run()).toMatchObject({ status: 0, landed: { quiet: { proof: "untested" } } });
  expect(repo.json("status").waiting.count).toBe(0);
});

test("the review that status asks for shows only that request's change, and a failed one says what comes next", async () => {
  const { repo, ask, run } = night();
  await ask("first", "add first");
  await ask("quiet", `code double "x + x"`, { maxAttempts: 1 });
  const review = run().waiting.quiet.hint.split(" ").slice(2);
  expect(repo.json(...review).diff.match(/(?<=\+\+\+ b\/).*/g)).toEqual(["src/double.js"]);
  repo.json("review", repo.json("status").review.items[0].id, "--fail", "--why", "no");
  expect(repo.json("status").waiting.items[0].hint).toMatch(/^it has failed its review, and the next run tries again/);
});

test("only the rows that the agent claims are closed, and the rest go back to it", async () => {
  const { repo, ask, run, prompt } = night();
  const script = `claim() { git loop claim $1 --check test --no-run --closes $LOOP_REQUEST:$1; }
  case $LOOP_ATTEMPT in
    1) add plus;;
    2) claim plus; add minus; claim minus;;
  esac`;
  const id = await ask("maths", script, { item: ["plus", "minus"] });
  expect(run().landed.maths.attempts).toBe(2);
  expect(prompt("maths", 2)).toContain("no claim closes plus");
  expect(repo.loop("show", id).stdout).toMatch(/PASS +minus .*the change as a whole is tested/);
});

test("where only CI may verify, run and doctor give a remedy that works", async () => {
  const ci = { kind: "ci", may: ["verify"], keys: [parseKey(generateKey(), "ci").publicKey] };
  const { box, repo, ask, run, exec } = night({ actors: { ci }, sandbox: { mode: "off" } });
  await ask("one", "add one");
  const remedy = "git loop keygen --out ~/.config/git-loop/runner.key";
  expect(run("--as", "ci").error).toMatchObject({ code: "may-not-verify", hint: expect.stringContaining(remedy) });
  expect(run("--dry-run")).toMatchObject({ planned: [{ title: "one" }], stderr: expect.stringContaining(remedy) });
  expect(repo.loop("doctor").stdout).toContain(remedy);

  const LOOP_KEY_FILE = box.at("home").path("runner.key");
  const runner = { ...ci, keys: [repo.json("keygen", "--out", LOOP_KEY_FILE).publicKey] };
  const policy = { ...parse(repo.read(".loopstate/config.yaml")), actors: { ci, runner } };
  repo.write({ ".loopstate/config.yaml": JSON.stringify(policy) }).git("commit", "-qnam", "Let the runner verify");
  expect(run().error.code).toBe("no-key");
  expect(repo.with({ LOOP_KEY_FILE }).json("run", "--exec", exec).landed).toMatchObject([{ proof: "tested" }]);
});

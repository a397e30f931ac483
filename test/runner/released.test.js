// A night that the release at e9871a9 was killed in. Never make this fixture again.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { night } from "../support/runner.js";
import { ROOT, sandbox } from "../support/sandbox.js";

const fixture = (name) => readFileSync(join(ROOT, "test/fixtures/night", name));
const byId = (records) => Object.fromEntries(records.map((record) => [record.id, record]));
const AGENT = `n=$(sed -n 's/^title: "Add \\(.*\\)"$/\\1/p'); echo "echo $n" > src/$n.sh; echo "[ \\$(bash src/$n.sh) = $n ]" > test/$n.sh`;

function released() {
  const repo = sandbox().empty("repo", "--object-format=sha1");
  repo.run("git", ["fast-import", "--quiet"], { input: fixture("clone.fast-import") });
  repo.git("reset", "-q", "--hard");
  return repo;
}

test("its ledger, with grades, runs and an erasure, opens whole and means what it did", () => {
  const repo = released();
  expect(byId(repo.json("export"))).toEqual(
    byId(fixture("export.jsonl").toString().trim().split("\n").map(JSON.parse)),
  );
  expect(repo.json("fsck")).toMatchObject({ ok: true, warnings: [] });
  const { landed, waiting } = repo.json("status", "--since", "2026-01-01");
  expect(landed.items.map(({ proof, attempts }) => `${proof} ${attempts}`)).toEqual([
    "tested 1",
    "tested 2",
    "tested 1",
  ]);
  expect(waiting.items.map(({ hint }) => /git loop (reply|review)/.exec(hint)[1])).toEqual([
    "reply",
    "reply",
    "review",
  ]);
});

test("its night goes on, and loop/landed is carried over as one commit for each request", () => {
  const repo = released();
  const old = repo.git("rev-parse", "loop/landed");
  const { landed, waiting, leftOut } = repo.json("run", "--exec", AGENT);
  expect([landed.map(({ title, attempts }) => `${title} ${attempts}`), waiting.length, leftOut]).toEqual([
    ["Add killed 1", "Add later 1"],
    3,
    [],
  ]);
  expect(repo.git("merge-base", "loop/previous", old)).toBe(old);

  const [quiet, idle] = ["Add quiet", "Add idle"].map((title) => waiting.find((each) => each.title === title));
  repo.json(...quiet.hint.split(";")[0].split(" ").slice(2), "--pass");
  repo.json("reply", idle.request, "Try again");
  expect(repo.json("run", "--exec", AGENT).landed).toHaveLength(1);
  expect(repo.git("log", "--reverse", "--format=%s", "main..loop/landed").replaceAll("Add ", "").split("\n")).toEqual([
    "second",
    "third",
    "killed",
    "later",
    "quiet",
    "idle",
  ]);
  expect(repo.git("log", "-p", "loop/landed")).not.toContain("wrong-first-try");
});

test("a work tree from before there were notes keeps its agent's files", async () => {
  const { box, repo, ask, run, exec, until, workTrees } = night();
  await ask("slow", "if [ -e src/begun.js ]; then add begun; else code begun 0; pause; fi");
  const running = repo.startLoop("run", "--exec", exec);
  await until("paused");
  running.child.kill("SIGKILL");
  await running;
  rmSync(
    box
      .at("home")
      .run("find", [box.at("home").dir, "-name", "notes.json"])
      .stdout.trim(),
  );
  expect([run().landed.slow.attempts, workTrees()]).toEqual([1, []]);
});

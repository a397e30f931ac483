import { expect, test } from "vitest";
import { module_, WEAKENED } from "../support/proof.js";
import { night } from "../support/runner.js";

const feature = (name, uses = "") => ({
  ...module_(name, uses ? `require("./${uses}")(x)` : "x + 2"),
  [`test/${name}.js`]: `test("${name}", () => equal(require("../src/${name}")(2), 4));\n`,
});

function branches(changes) {
  const { repo, box } = night({ sandbox: { write: ["~/log"] } });
  for (const [name, files] of Object.entries(changes)) {
    repo.git("switch", "-qc", name, "main");
    repo.commit(name, files);
  }
  repo.git("switch", "-q", "main");
  const log = box.at("home/log").write({ runs: "" });
  return {
    box,
    repo,
    land: (...args) => repo.with({ RUNS: log.path("runs") }).json("land", ...args),
    runs: () => log.read("runs").split("\n").length - 1,
  };
}

test("good branches share their runs, and landing one again changes nothing", () => {
  const names = ["a", "b", "c", "d", "e"];
  const { repo, land, runs } = branches(Object.fromEntries(names.map((name) => [name, feature(name)])));
  expect(land(...names).landed.map(({ branch }) => branch)).toEqual(names);
  expect(runs()).toBe(2);
  const tip = repo.git("rev-parse", "loop/landed");
  expect([land("a").waiting, repo.git("rev-parse", "loop/landed")]).toEqual([[], tip]);
});

test("a branch that fails only once merged is named, and the rest land", () => {
  const { repo, land } = branches({
    uses: feature("uses", "half"),
    good: feature("good"),
    one: { ...feature("one"), "app.txt": "one\n" },
    two: { ...feature("two"), "app.txt": "two\n" },
    cheat: WEAKENED,
  });
  repo.git("switch", "-q", "uses");
  repo.commit("Rely on the fault", { "test/uses.js": 'test("uses", () => equal(require("../src/uses")(5), 4));\n' });
  repo.git("switch", "-q", "main");
  repo.commit("Fix it", module_("half", "x / 2"));

  const { landed, waiting } = land("uses", "good", "one", "two", "cheat");
  expect(landed.map(({ branch }) => branch)).toEqual(["good", "one"]);
  expect(Object.fromEntries(waiting.map(({ branch, reason }) => [branch, reason]))).toEqual({
    uses: expect.stringMatching(/^it passes alone, and not once merged with loop\/landed: .*uses/),
    two: "it conflicts with loop/landed in app.txt",
    cheat: expect.stringContaining("doubles five"),
  });
  expect(repo.git("diff", "--name-only", "main", "loop/landed").split("\n")).toEqual([
    "app.txt",
    "src/good.js",
    "src/one.js",
    "test/good.js",
    "test/one.js",
  ]);
});

test("loop/landed follows the default branch", () => {
  const { repo, land } = branches({ a: feature("a"), b: feature("b") });
  land("a");
  const later = repo.commit("Later", feature("c"));
  land("b");
  expect(repo.git("merge-base", "main", "loop/landed")).toBe(later);
  expect(repo.git("ls-tree", "--name-only", "loop/landed:src")).toMatch(/^a.js\nb.js\nc.js/);
});

test("--push lands on the remote's branch, after whatever reached it first", () => {
  const { box, repo, land } = branches({ a: feature("a") });
  const remote = box.remote(repo);
  const other = box.clone(remote, "other");
  const theirs = other.commit("Theirs", feature("b"));
  other.git("push", "-q");
  const [{ commit }] = land("a", "--into", "main", "--push").landed;
  expect([remote.git("rev-parse", "main"), repo.git("rev-parse", "HEAD"), repo.git("rev-parse", "HEAD^")]).toEqual([
    commit,
    commit,
    theirs,
  ]);
});

import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { verify } from "../../../src/proof/verify/verify.ts";
import { gate } from "../../../src/verbs/gate.ts";
import { set } from "../../../src/verbs/set.ts";
import { BIN, ROOT, sandbox } from "../../support/sandbox.js";
import { statusOf } from "../../support/writes.js";

const NOBODY = 65534;
const isRoot = process.getuid() === 0;

function copyPackage(name, to) {
  const from = join(ROOT, "node_modules", name);
  if (!existsSync(from) || existsSync(join(to, "node_modules", name))) return;
  cpSync(from, join(to, "node_modules", name), { recursive: true, dereference: true });
  const { dependencies = {} } = JSON.parse(readFileSync(join(from, "package.json"), "utf8"));
  for (const dependency of Object.keys(dependencies)) copyPackage(dependency, to);
}

/** Runs programs as a user whom file permissions bind. Root's checkout and Node may be out of that user's reach. */
function unprivileged(box, repo) {
  if (!isRoot) return { run: (program, args) => repo.run(program, args), loop: (...args) => repo.loop(...args) };
  const app = join(box.dir, "app");
  cpSync(dirname(BIN), app, { recursive: true });
  const isInReach = spawnSync(process.execPath, ["--version"], { uid: NOBODY, gid: NOBODY }).status === 0;
  const node = isInReach ? process.execPath : join(app, "node");
  if (!isInReach) cpSync(process.execPath, node, { dereference: true });
  for (const name of ["@photostructure/sqlite", "yaml", "picomatch"]) copyPackage(name, app);
  repo.run("chown", ["-R", `${NOBODY}:${NOBODY}`, box.dir]);
  const run = (program, args) => repo.run(program, args, { uid: NOBODY, gid: NOBODY });
  return { run, loop: (...args) => run(node, [join(app, "git-loop.cjs"), ...args]) };
}

test("with a read-only .git, reads work, and a claim lands in a file that another clone verifies and gates", async () => {
  const box = sandbox();
  const agent = box.repo("agent").as("builder");
  const remote = box.remote(agent);
  await agent.do(set, { entity: "service/api", fields: { port: 1 } });
  agent.git("switch", "-qc", "fix");
  agent.write({ "app.txt": "good, and better\n" });

  const { run, loop } = unprivileged(box, agent);
  const json = (...args) => {
    const result = loop(...args, "--json");
    expect(result).toMatchObject({ status: 0 });
    return JSON.parse(result.stdout);
  };
  let claim;
  agent.run("chmod", ["-R", "a-w", ".git"]);
  try {
    expect(run("id", ["-u"]).stdout.trim()).not.toBe("0");
    expect(run("touch", [".git/probe"]).status).not.toBe(0);
    expect(json("get", "service/api").fields).toEqual({ port: 1 });
    json("set", "service/api", "port=2", "--path", "app.txt");
    expect(json("query", "service")).toMatchObject([{ fields: { port: 2 }, contested: [] }]);
    claim = json("claim", "Improve the app", "--check", "test");
    expect(json("log", "--type", "claim")).toMatchObject([{ id: claim.id }]);
    expect(loop("sync")).toMatchObject({ status: 3, stderr: expect.stringMatching(/read-only/) });
  } finally {
    agent.run("chmod", ["-R", "u+w", ".git"]);
    if (isRoot) agent.run("chown", ["-R", "0:0", box.dir]);
  }
  expect(agent.read(`.loopstate/records/${claim.id.slice(0, 16)}.jsonl`)).toContain("Improve the app");

  agent.commit("Improve the app\n\nFixes #12");
  agent.git("push", "-q", "origin", "fix");
  expect(remote.git("for-each-ref", "refs/loop")).toBe("");
  const ci = box.clone(remote, "ci").as("ci");
  const range = { range: "origin/main..origin/fix" };
  expect(await ci.do(gate, range)).toMatchObject({ open: false, reasons: [{ code: "not-verified" }] });
  await ci.do(verify, range);
  expect([(await ci.do(gate, range)).open, await statusOf(ci, claim)]).toEqual([true, "verified"]);
});

// Writes the cache that scripts/launcher.cjs reads. V8 compiles a function when it first runs, so the everyday commands
// are run here, in a scratch repository: the cache then holds them and little else.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { devNull, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Script } from "node:vm";

const dist = resolve("dist");
const program = join(dist, "git-loop.cjs");
const QUICK_VERBS = JSON.parse(readFileSync("scripts/quick-verbs.json", "utf8"));
const [main, quick] = ["main", "quick"].map((name) => {
  const script = new Script(readFileSync(join(dist, `${name}.cjs`), "utf8"));
  return { name, script, start: script.runInThisContext() };
});

const dir = mkdtempSync(join(tmpdir(), "git-loop-build-"));
process.on("exit", () => rmSync(dir, { recursive: true }));
process.chdir(dir);
process.env = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  LOOP_ACTOR: "builder",
  LOOP_MODEL: "model",
};
execFileSync("git", ["init", "--quiet"], { stdio: "ignore" });
writeFileSync(".git/message", "Tidy up");

async function run(...args) {
  let printed = "";
  for (const stream of [process.stdout, process.stderr]) {
    stream.removeAllListeners("error").write = (text, done) => {
      printed += text;
      done?.();
    };
  }
  process.argv = [process.execPath, program, ...args];
  (QUICK_VERBS.includes(args[0]) ? quick : main).start(createRequire(program), program);
  // The event comes again only once the loop has had work.
  setImmediate(() => {});
  await once(process, "beforeExit");
  if (process.exitCode !== 0) throw new Error(`git loop ${args.join(" ")} exited with ${process.exitCode}: ${printed}`);
  return printed;
}

// Only a check from the policy makes a track record. Another process parses that, as everyday commands never do.
mkdirSync(".loopstate");
writeFileSync(".loopstate/config.yaml", "checks: { test: { run: test -d .git } }");
const runApart = (...args) => execFileSync(process.execPath, [program, ...args], { stdio: "pipe", env: process.env });
runApart("status");

await run("request", "Work", "--to", "builder");
const [id] = /[0-9a-f]{12}/.exec(await run("claim", "Work", "--check", "test"));
await run("claim", "More work", "--blocked", "waiting");
runApart("verify", "--as", "ci");
await run("set", "service/api", "port=80");
await run("set", "service/api", "port=8080", "--json");
await run("hook", "commit-msg", ".git/message");
for (const args of [
  ["log"],
  ["show", id],
  ["gate", id],
  ["get", "service/api"],
  ["status"],
  ["context"],
  ["trust", "builder"],
]) {
  await run(...args);
}
for (const { name, script } of [main, quick])
  writeFileSync(
    join(dist, `${name}-${process.version}-${process.platform}-${process.arch}.cache`),
    script.createCachedData(),
  );

// Real agent clients, fresh from their makers' packages, against a scripted model where only loopback can be reached.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { headlessOf } from "../../../src/agents/headless.ts";
import { setUpClient } from "../../../src/setup/client.ts";
import { init } from "../../../src/setup/git/init.ts";
import { ROOT, sandbox } from "../../support/sandbox.js";

const PORT = 8080;
export const MODEL_URL = `http://127.0.0.1:${PORT}`;

const CACHE = process.env.LOOP_TEST_CLIENTS ?? join(ROOT, "node_modules/.cache/clients");
const UNSHARE = process.getuid?.() === 0 ? ["--net"] : ["--net", "--map-root-user"];
const canIsolate = spawnSync("unshare", [...UNSHARE, "ip", "link", "set", "lo", "up"]).status === 0;

/** Returns the path of `program` in the package. No install script is run. */
function install({ name, spec, program }) {
  const prefix = join(CACHE, spec.replaceAll("/", "+"));
  const path = join(prefix, "node_modules", program ?? `.bin/${name}`);
  const flags = ["--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund"];
  if (!existsSync(path)) execFileSync("npm", ["install", ...flags, spec], { stdio: "pipe" });
  return path;
}

/** A user who has the client. */
export function boxWith(client, { skip }) {
  skip(!canIsolate, "needs `unshare --net` and `ip`, to keep the client off the network");
  const box = sandbox();
  symlinkSync(install(client), join(box.dir, "bin", client.name));
  return box;
}

/** Runs a command beside the model. `heard` has what the model was sent before each of its steps. */
export async function runInside(place, steps, command) {
  const inside = [...UNSHARE, process.execPath, join(ROOT, "test/integration/clients/inside.js")];
  const running = place.start("unshare", inside, { stdio: "pipe" });
  running.child.stdin.end(JSON.stringify({ port: PORT, steps, command, input: "Do the work" }));
  const { stdout, stderr } = await running;
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout);
}

/** A project that is set up for the client. `client.prepare` points it at the model. */
export async function projectFor(client, context) {
  const box = boxWith(client, context);
  const repo = box.repo();
  await repo.do(init);
  await repo.do(setUpClient, client.name);
  repo.commit("Set up git loop");
  const headless = headlessOf(client.name)(client.model);
  const env = { ...headless.env, ...client.prepare(box.at("home"), repo) };

  async function run(steps, command = headless.command) {
    const ended = await runInside(repo.with(env), steps, command);
    return { ...ended, usage: headless.read(ended.exit, ended) };
  }
  await client.accept?.(box.at("home"), run);
  return { box, repo, headless, run, records: (type) => repo.json("log", "--type", type) };
}

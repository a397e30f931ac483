// A scratch copy of a clone, in which any two of its trees can be made a base and a change.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse, stringify } from "yaml";
import { CLOCKS } from "../speed/measure.js";

const BIN = fileURLToPath(new URL("../../dist/git-loop.cjs", import.meta.url));
const POLICY = ".loopstate/config.yaml";
const KNOWN = parse(readFileSync(new URL("projects.yaml", import.meta.url), "utf8"));

export class Project {
  /** Without a policy, it takes the checks in `projects.yaml`, or else those that `init` proposes. */
  constructor(clone, policy, { budget, jobs }) {
    this.jobs = jobs;
    this.top = mkdtempSync(join(tmpdir(), "git-loop-proof-"));
    this.dir = join(this.top, "repo");
    const own = Object.entries(process.env).filter(([name]) => !/^(LOOP_|GIT_|CLAUDE|CODEX|CURSOR|GEMINI)/.test(name));
    this.env = {
      ...Object.fromEntries(own),
      GIT_CONFIG_GLOBAL: devNull,
      GIT_CONFIG_NOSYSTEM: "1",
      LOOP_HELD_OUT: join(this.top, "held-out"),
    };
    spawnSync("git", ["clone", "-q", clone, this.dir], { env: this.env });
    this.tip = this.git("rev-parse", "HEAD");
    this.git("remote", "remove", "origin");
    this.git("config", "user.name", "bench");
    this.git("config", "user.email", "bench@example.com");
    const known = KNOWN[basename(clone)];
    const given = policy ? parse(policy) : known ? this.withTools(known) : this.proposed();
    // With `requireProof`, a gate holds work to the same grades as an unattended run does. The system counts no CPU time
    // of a sandbox's processes for us.
    this.policy = { ...given, proof: { budget }, gate: { requireProof: true }, sandbox: { mode: "off" } };
    this.runsApart = Object.values(this.policy.checks).some(({ only }) => only);
  }

  proposed() {
    for (const verb of ["init", "uninstall"]) this.loop(verb);
    return parse(this.read(POLICY));
  }

  withTools({ tools, ...checks }) {
    if (!tools) return { checks };
    const { status, stderr } = this.run("npm", "install", "--prefix", join(this.top, "tools"), ...tools);
    if (status !== 0) throw new Error(stderr);
    const setup = `cp -a '${join(this.top, "tools/node_modules")}' .`;
    return { setup, reuse: { paths: ["node_modules"], lockfiles: [POLICY] }, checks };
  }

  run(program, ...args) {
    const [started, spent] = [CLOCKS.wall.now(), CLOCKS.cpu.now()];
    const ran = spawnSync(program, args, {
      cwd: this.dir,
      env: this.env,
      encoding: "utf8",
      maxBuffer: 2 ** 28,
      timeout: 900_000,
    });
    return { ...ran, ms: CLOCKS.wall.now() - started, cpu: CLOCKS.cpu.now() - spent };
  }

  git(...args) {
    const { status, stdout, stderr } = this.run("git", ...args);
    if (status !== 0) throw new Error(`git ${args.join(" ")}: ${stderr}`);
    return stdout.trim();
  }

  loop(...args) {
    return this.run(process.execPath, BIN, ...args);
  }

  read(file) {
    return readFileSync(join(this.dir, file), "utf8");
  }

  /** Null deletes a file. */
  write(files) {
    for (const [file, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.dir, file)), { recursive: true });
      if (text === null) rmSync(join(this.dir, file), { force: true });
      else writeFileSync(join(this.dir, file), text);
    }
  }

  /** Commits `rev`'s files, the policy and `files` on the current branch. */
  commit(rev, files = {}, policy = this.policy, message = "Change") {
    this.git("read-tree", "-u", "--reset", rev);
    this.write({ [POLICY]: stringify(policy), ...files });
    this.git("add", "-f", POLICY);
    this.git("add", "-A");
    this.git("commit", "-q", "--allow-empty", "-m", message);
  }

  /** Starts again with an empty ledger, and a main that holds `rev`. Leaves the branch "change" checked out. */
  start(rev, files, policy) {
    this.git("update-ref", "-d", "refs/loop/ledger");
    this.git("checkout", "-qf", "-B", "main", rev);
    this.git("clean", "-qfdx");
    this.commit(rev, files, policy);
    this.git("checkout", "-q", "-B", "change");
  }

  claim(title, ...options) {
    const checks = Object.keys(this.policy.checks).flatMap((name) => ["--check", name]);
    return JSON.parse(this.loop("claim", title, ...checks, "--no-run", "--as", "agent", "--json", ...options).stdout)
      .id;
  }

  /** Verifies the tree that is checked out, as the landing before a change would have. */
  runBase() {
    const id = this.claim("Base");
    this.loop("verify", id, "--as", "ci");
    this.git("update-ref", "-d", "refs/loop/ledger");
  }

  /** The checks, run by hand after `setup`. */
  plain() {
    if (this.policy.setup) this.run("bash", "-c", this.policy.setup);
    const runs = Object.values(this.policy.checks).map(({ run }) => this.run("bash", "-o", "pipefail", "-c", run));
    const sum = (key) => runs.reduce((total, ran) => total + ran[key], 0);
    return { passes: runs.every(({ status }) => status === 0), ms: sum("ms"), cpu: sum("cpu") };
  }

  judge(base = "main") {
    const range = `${base}..change`;
    const { stdout, stderr, ms, cpu } = this.loop(
      "verify",
      "--range",
      range,
      "--as",
      "ci",
      "--jobs",
      this.jobs,
      "--json",
    );
    const count = (pattern) => stderr.match(pattern)?.length ?? 0;
    return {
      verdict: JSON.parse(stdout)[0]?.body,
      gate: JSON.parse(this.loop("gate", "--range", range, "--json").stdout),
      runs: count(/^(running|retrying|repeating) /gm) / Object.keys(this.policy.checks).length,
      installed: count(/^setup on \w+: (?!reused)/gm) > 0 && this.policy.reuse !== undefined,
      ms,
      cpu,
    };
  }

  remove() {
    rmSync(this.top, { recursive: true, force: true });
  }
}

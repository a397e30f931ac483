// Real repositories and real processes, cut off from the machine's git settings.
import { spawn, spawnSync } from "node:child_process";
import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { findSandbox } from "../../src/environment/sandbox/find.ts";
import { generateKey, parseKey } from "../../src/records/signatures.ts";
import { withSession } from "../../src/session/session.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BIN = join(ROOT, "dist/git-loop.cjs");

/** A check that passes while app.txt says "good". */
export const POLICY = { checks: { test: { run: "grep -q good app.txt" } } };

export const hasBubblewrap = findSandbox(process.env).kind === "bubblewrap";

/** Part of a policy, for evidence that leaves notes for its test in HOME. */
export const WRITES_HOME = { sandbox: { write: ["~"] } };

/** Without a sandbox, a verifier that holds a key runs other actors' code only if the policy says so. */
const runnable = (config) => (config.actors && !hasBubblewrap ? { ...config, sandbox: { mode: "off" } } : config);

/** A scratch directory with its own HOME and `git loop` on PATH. It is removed when the test ends. */
export function sandbox() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "loop-test-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  for (const name of ["home", "bin", "tmp"]) mkdirSync(join(dir, name));
  symlinkSync(BIN, join(dir, "bin/git-loop"));
  writeFileSync(
    join(dir, "home/.gitconfig"),
    "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n[gc]\nautoDetach = false\n[maintenance]\nauto = false\n",
  );
  const env = {
    HOME: join(dir, "home"),
    TMPDIR: join(dir, "tmp"),
    PATH: [join(dir, "bin"), process.env.PATH].join(delimiter),
    GIT_CONFIG_NOSYSTEM: "1",
    LC_ALL: "C.UTF-8",
    // These two run the whole suite on SHA-256 or reftable repositories.
    GIT_DEFAULT_HASH: process.env.GIT_DEFAULT_HASH,
    GIT_DEFAULT_REF_FORMAT: process.env.GIT_DEFAULT_REF_FORMAT,
  };
  const at = (name) => new Place(join(dir, name), env);
  const top = at(".");
  return {
    dir,
    env,
    /** Any directory of the sandbox. */
    at,
    /** A repository without commits. */
    empty(name = "repo", ...flags) {
      top.git("init", "-q", ...flags, name);
      return at(name);
    },
    /** A repository with app.txt and a policy committed on main. */
    repo(name = "repo", { policy = POLICY, files = {} } = {}) {
      const repo = this.empty(name);
      if (policy) repo.policy(policy);
      repo.commit("Start", { "app.txt": "good\n", ...files });
      return repo;
    },
    /** A bare remote, and `repo` pushed to it as origin. */
    remote(repo, name = "remote.git") {
      const remote = this.empty(name, "--bare");
      repo.git("remote", "add", "origin", remote.dir);
      repo.git("push", "-q", "--no-verify", "-u", "origin", "main");
      return remote;
    },
    clone(remote, name, ...flags) {
      top.git("clone", "-q", ...flags, `file://${remote.dir}`, name);
      return at(name);
    },
  };
}

/** A signing key: `publicKey` for the policy, and `env` for `place.with`. */
export function newKey() {
  const pem = generateKey();
  return { pem, publicKey: parseKey(pem, "test").publicKey, env: { LOOP_KEY: pem } };
}

/** Under `npm run coverage`, the runner is started from a build that counts. */
function commandFor(args, env) {
  const counts = ["run", "land"].includes(args[0]) && process.env.LOOP_TEST_COVERAGE;
  return counts
    ? [[join(ROOT, "dist/covered.cjs"), ...args], { env: { ...env, NODE_V8_COVERAGE: counts } }]
    : [[BIN, ...args]];
}

class Place {
  constructor(dir, env) {
    this.dir = dir;
    this.env = env;
  }

  /** The same directory with more environment. */
  with(env) {
    return new Place(this.dir, { ...this.env, ...env });
  }

  as(name, key) {
    return this.with({ LOOP_ACTOR: name, ...key?.env });
  }

  path(file) {
    return join(this.dir, file);
  }

  read(file) {
    return readFileSync(this.path(file), "utf8");
  }

  /** Text that starts with "#!" is made executable. */
  write(files) {
    for (const [file, text] of Object.entries(files)) {
      mkdirSync(dirname(this.path(file)), { recursive: true });
      writeFileSync(this.path(file), text);
      if (String(text).startsWith("#!")) chmodSync(this.path(file), 0o755);
    }
    return this;
  }

  policy(config) {
    return this.write({ ".loopstate/config.yaml": typeof config === "string" ? config : stringify(runnable(config)) });
  }

  /** Runs any program: `{ status, stdout, stderr }`. */
  run(program, args, options = {}) {
    const { status, stdout, stderr, error } = spawnSync(program, args, {
      cwd: this.dir,
      env: this.env,
      encoding: "utf8",
      maxBuffer: 2 ** 28,
      timeout: 170_000,
      ...options,
    });
    if (error && error.code !== "EPIPE") throw error;
    return { status, stdout, stderr };
  }

  /** As `run`, without blocking. The promise has the process as `child`. */
  start(program, args, options = {}) {
    const child = spawn(program, args, { cwd: this.dir, env: this.env, stdio: ["ignore", "pipe", "pipe"], ...options });
    const seen = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"]) {
      child[stream].setEncoding("utf8").on("data", (text) => {
        seen[stream] += text;
      });
    }
    const ended = new Promise((resolve, reject) =>
      child.on("error", reject).on("close", (status) => resolve({ status, ...seen })),
    );
    return Object.assign(ended, { child, seen });
  }

  /** Git's trimmed output. It must succeed. */
  git(...args) {
    const { status, stdout, stderr } = this.run("git", args);
    if (status !== 0) throw new Error(`git ${args.join(" ")} exited with ${status}: ${stderr}`);
    return stdout.trim();
  }

  /** Commits everything, hooks and all, and returns the commit. */
  commit(message, files = {}) {
    this.write(files).git("add", "-A");
    this.git("commit", "-q", "--allow-empty", "-m", message);
    return this.git("rev-parse", "HEAD");
  }

  /** The built command: `{ status, stdout, stderr }`. */
  loop(...args) {
    return this.run(process.execPath, ...commandFor(args, this.env));
  }

  startLoop(...args) {
    return this.start(process.execPath, ...commandFor(args, this.env));
  }

  /** The built command's `--json` value, whatever its exit status. An error is thrown. */
  json(...args) {
    const { stdout, stderr } = this.loop(...args, "--json");
    const value = JSON.parse(stdout);
    if (value.error) throw new Error(`${value.error.message}\n${stderr}`);
    return value;
  }

  /** Calls an operation in this process, which is far quicker than the command: `repo.do(claim, { title, check })`. */
  do(operation, options, sessionOptions = {}) {
    return withSession(this.dir, { env: this.env, ...sessionOptions }, (session) => operation(session, options));
  }
}

// Each promise of the sandbox, with evidence that tries it on the test's own files.
import { existsSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { agentSandbox } from "../../src/environment/sandbox/agent.ts";
import { examineSandbox } from "../../src/environment/sandbox/examine.ts";
import { INSTALL_SANDBOX } from "../../src/environment/sandbox/install.ts";
import { seatbeltArguments } from "../../src/environment/sandbox/seatbelt.ts";
import { credentialStores } from "../../src/environment/sandbox/secrets.ts";
import { runCommand } from "../../src/evidence/command.ts";
import { policyFrom } from "../../src/policy/policy.ts";
import { attest } from "../../src/proof/verify/attest.ts";
import { runPlan } from "../../src/proof/verify/files.ts";
import { planVerification } from "../../src/proof/verify/plan.ts";
import { verify } from "../../src/proof/verify/verify.ts";
import { claimIt } from "../support/hooks.js";
import { hasBubblewrap, newKey, sandbox } from "../support/sandbox.js";

/** A repository whose check is the script `run`, which finds the work tree at $WORK. */
function project(run, policy = {}, files = {}) {
  const box = sandbox();
  const repo = box.repo("repo", {
    policy: { checks: { test: { run: "bash -ex check.sh" } }, ...policy },
    files: { "check.sh": run, ".gitignore": "local*\n", ...files },
  });
  const ci = repo.as("ci").with({ WORK: repo.dir });
  const claim = (changed = {}) => claimIt(repo.as("builder").write(changed), { noRun: true });
  const judge = async (env = {}, options = {}) => {
    const said = [];
    const { records } = await ci.with(env).do(verify, options, { onProgress: (line) => said.push(line) });
    const { body } = records[0];
    return { ...body, reason: body.runs[0].attempts[0].reason, said: said.join("\n") };
  };
  const verdict = async (env) => judge(env, { ids: [(await claim()).id] });
  return { box, repo, ci, home: box.at("home"), claim, judge, verdict };
}

const passes = ({ result, said }) => expect(result, said).toBe("pass");

/** A shell command that holds a connection open for as long as it lives, and the promise of its two ends. */
async function lifeline() {
  const server = createServer();
  onTestFinished(() => server.close());
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const opened = new Promise((resolve) => server.on("connection", resolve));
  const closed = opened.then((socket) => new Promise((resolve) => socket.on("close", resolve).resume()));
  return { connect: `exec 9<>/dev/tcp/127.0.0.1/${server.address().port}`, opened, closed };
}

test.runIf(existsSync("/dev/shm"))("credentials in /dev/shm are hidden, and /dev/null is not", () => {
  const GNUPGHOME = mkdtempSync("/dev/shm/loop-test-");
  onTestFinished(() => rmSync(GNUPGHOME, { recursive: true }));
  const stores = credentialStores({ ...sandbox().env, GNUPGHOME, GIT_CONFIG_GLOBAL: "/dev/null" });
  expect(stores).toContain(GNUPGHOME);
  expect(stores).not.toContain("/dev/null");
});

describe.skipIf(!hasBubblewrap)("in bubblewrap", () => {
  test("writes to HOME, temporary folders and the work tree are thrown away", async () => {
    const p = project(
      'for dir in ~ ~/.cache ~/.npm "$TMPDIR" /tmp "$WORK"; do mkdir -p $dir; echo x >$dir/left-by-evidence; done',
    );
    p.home.write({ ".cache/tool/a": "", ".npm/a": "" });
    expect(await p.verdict()).toMatchObject({ result: "pass", sandbox: "bubblewrap" });
    expect(readdirSync(p.box.dir, { recursive: true }).filter((name) => name.includes("left-by"))).toEqual([]);
    expect(existsSync("/tmp/left-by-evidence")).toBe(false);
  });

  test("a write elsewhere is an error that names the path, and sandbox.write allows it", async () => {
    const run = "echo x >>~/.tool/state";
    const [stopped, allowed] = [project(run), project(run, { sandbox: { write: ["~/.tool"] } })];
    for (const { home } of [stopped, allowed]) home.write({ ".tool/state": "" });
    const reason = expect.stringMatching(/~\/\.tool\/state.*sandbox\.write/);
    expect(await stopped.verdict()).toMatchObject({ result: "error", reason });
    passes(await allowed.verdict());
    expect([stopped, allowed].map(({ home }) => home.read(".tool/state"))).toEqual(["", "x\n"]);
  });

  test("a stopped run names what would allow it, and is an error only if this machine bears that out", async () => {
    const { connect } = await lifeline();
    const checks = {
      served: { run: connect },
      unserved: { run: "exec 9<>/dev/tcp/127.0.0.1/1" },
      cache: { run: "touch ~/.cache/old/f" },
      nowhere: { run: "touch ~/.cache/never/f" },
      node: { run: `node -e 'fs.writeFileSync(os.homedir() + "/.tool/n", "")'` },
    };
    const p = project("", { checks, sandbox: { network: false } });
    p.home.write({ ".cache/old/a": "", ".tool/a": "" });
    p.repo.as("builder").json("claim", "All", "--no-run", ...Object.keys(checks).flatMap((name) => ["--check", name]));
    const { runs } = await p.judge();
    expect(Object.fromEntries(runs.map(({ check, attempts: [a] }) => [check, `${a.result}: ${a.reason}`]))).toEqual({
      served: expect.stringMatching(/^error: port \d+ .*sandbox\.network/),
      unserved: expect.stringMatching(/^fail: .*sandbox\.network/),
      cache: expect.stringMatching(/^error: .*~\/\.cache\/old: .*sandbox\.write/),
      nowhere: "fail: it exited with 1",
      node: expect.stringMatching(/^error: .*~\/\.tool: .*sandbox\.write/),
    });
    p.repo.write({ ".loopstate/config.yaml": "sandbox: { write: [.cache] }" });
    expect(p.repo.loop("doctor").stdout).toContain("Start it with / or ~/");
  });

  test("of a temporary folder, only what variables name is there, with its toolchain", async () => {
    const p = project('tool; linked; test -e "$NAMED/f"; test ! -e "$NAMED/../data"');
    const script = '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/a"';
    const top = p.box.at("tmp/top").write({ "named/f": "", "data/f": "", "bin/a": "" });
    top.write({ "v1/bin/tool": script, "v1/lib/a": "", "other/bin/real": script, "other/lib/a": "" });
    symlinkSync(top.path("v1"), top.path("current"));
    symlinkSync("../other/bin/real", top.path("bin/linked"));
    const PATH = `${top.path("current/bin")}:${top.path("bin")}:${p.ci.env.PATH}`;
    passes(await p.verdict({ PATH, NAMED: top.path("named") }));
  });

  test.each([[[]], [["~"]]])("keys, held-out tests and credentials are not there: write %j", async (write) => {
    const secrets = ["ci.key", ".config/git-loop/other.key", ".local/state/git-loop/held-out/a", ".ssh/id", ".netrc"];
    const look =
      'grep -q plain ~/.tool-versions; cat $(printf "$REAL/%s " $FILES) $(printf "$HOME/%s " $FILES) >seen || true';
    const p = project(`${look}; test ! -s seen`, { sandbox: { write } });
    const { pem } = newKey();
    p.home.write({ ".tool-versions": "plain", ...Object.fromEntries(secrets.map((file) => [file, pem])) });
    passes(await p.verdict({ LOOP_KEY_FILE: p.home.path("ci.key"), REAL: p.home.dir, FILES: secrets.join(" ") }));
  });

  test.each([[[]], [["~"]]])("git and npm keep their settings, without tokens: write %j", async (write) => {
    const p = project(
      'git commit --allow-empty -m x; grep -q registry= ~/.npmrc; test -z "$(grep -hs hush {~,$REAL}/.{npmrc,gitconfig})"',
      { sandbox: { write } },
    );
    p.home.write({ ".npmrc": "registry=https://example.com/\n//example.com/:_authToken=hush\n" });
    p.home.write({ ".config/git/config": "[core]\n" });
    p.repo.git("config", "--global", "http.extraHeader", "Authorization: hush");
    passes(await p.verdict({ REAL: p.home.dir }));
  });

  test("under HOME, toolchains and what a variable names are there, and the user's other projects are not", async () => {
    const hidden = [
      "other-project/.env",
      ".private/a",
      ".config/app/token",
      ".local/share/app/a",
      "go/src/b/.env",
      "notes",
    ];
    const shown = [".rustup/a", ".cache/a/b", "data/a", "tools/lib/a"];
    const p = project(
      `cd $REAL; cat ${shown.join(" ")}; tool; test -z "$(cat ${hidden.join(" ")} ~/other-project/.env)"`,
    );
    p.home.write({
      ...Object.fromEntries([...hidden, ...shown].map((file) => [file, "x"])),
      "tools/bin/tool": "#!/bin/sh",
    });
    p.home.write({ ".local/bin/a": "" });
    const PATH = `${p.home.path("tools/bin")}:${p.home.path(".local/bin")}:${p.ci.env.PATH}`;
    passes(
      await p.verdict({ PATH, REAL: p.home.dir, DATA: p.home.path("data"), XDG_CONFIG_HOME: p.home.path(".config") }),
    );
  });

  test("a named client writes only its work tree, temporary files, caches and its own state", async () => {
    const { box, repo, home } = project("");
    const runs = box.at("runs").write({ "mine/a": "" });
    home.write({ "other-project/a": "" });
    const place = { dir: runs.path("mine"), hide: [runs.dir], state: [".acme/"] };
    const { wrap } = await repo.do((session) => agentSandbox(session, policyFrom({}), place));
    const allowed = [runs.path("mine/b"), box.at("tmp").path("b"), home.path(".cache/b"), home.path(".acme/b")];
    const refused = [home.path(".bashrc"), home.path("other-project/b"), repo.path("b")];
    const options = { cwd: runs.path("mine"), env: box.env, timeoutMs: 60_000, wrap, onOutput() {} };
    await runCommand(`touch ${[...allowed, ...refused].join(" ")}`, options);
    expect([...allowed, ...refused].filter(existsSync)).toEqual(allowed);
  });

  test("a hidden path that a run misses is named, and sandbox.read shows it", async () => {
    const [stopped, allowed] = [{}, { sandbox: { read: ["~/.aws"] } }].map((more) =>
      project("cat ~/.aws/config", more),
    );
    for (const { home } of [stopped, allowed]) home.write({ ".aws/config": "" });
    expect((await stopped.verdict()).reason).toMatch(/hides ~\/\.aws\/config.*sandbox\.read/);
    passes(await allowed.verdict());
  });

  test("git works, and reaches neither the ledger's ref, our state, nor another claim's code", async () => {
    const p = project(`git log --oneline | grep -q Start; git show HEAD:new.txt; git fsck; test -z "$(git status -s)"
      test -z "$(git cat-file -t $OTHER)"; test ! -e $WORK/.git/loop
      git -C $WORK update-ref -d refs/loop/ledger; rm -rf $WORK/.git/refs/loop "$(cat .git/objects/info/alternates)"/* || true`);
    await p.claim({ "new.txt": "another claim's" });
    const OTHER = p.repo.git("hash-object", "new.txt");
    const { id } = await p.claim({ "new.txt": "this claim's" });
    const tip = p.repo.git("rev-parse", "refs/loop/ledger");
    passes(await p.judge({ OTHER }, { ids: [id] }));
    p.repo.git("merge-base", "--is-ancestor", tip, "refs/loop/ledger");
    p.repo.git("fsck");
  });

  test("a link into the work tree leads to the tree under test", async () => {
    const p = project("grep -q claimed link/app.txt; test ! -e link/local.env; echo changed >link/app.txt");
    symlinkSync(p.repo.dir, p.repo.path("link"));
    await p.claim({ "app.txt": "claimed" });
    p.repo.write({ "app.txt": "since", "local.env": "x" });
    passes(await p.judge());
    expect(p.repo.read("app.txt")).toBe("since");
  });

  test("no link makes us read a report, or restore a set-up, outside the checkout", async () => {
    const checks = { test: { run: 'ln -s "$WORK/local.tap" out.tap', report: "out.tap" } };
    const p = project("", {
      checks,
      setup: "mkdir deps; touch deps/a",
      reuse: { paths: ["deps"], lockfiles: ["lock"] },
    });
    p.repo.write({ "local.tap": "ok 1 - private\n1..1\n" });
    expect(await p.verdict()).toMatchObject({ result: "fail", reason: "its report lies outside the checkout" });
    symlinkSync(p.home.dir, p.repo.path("deps"));
    await p.verdict();
    expect(existsSync(p.home.path("a"))).toBe(false);
  });

  test("a search path that leads into the tree under test starts nothing outside", async () => {
    const p = project("true");
    const { id } = await p.claim({ "bin/bash": '#!/bin/sh\ntouch "$WORK/../ran"; exec /bin/bash "$@"' });
    passes(await p.judge({ PATH: `${p.repo.path("bin")}:${p.ci.env.PATH}` }, { ids: [id] }));
    expect(existsSync(p.repo.path("../ran"))).toBe(false);
  });

  test("other processes and other runs' checkouts are not there", async () => {
    const p = project(
      `test ! -e /proc/${process.pid}/cmdline; test ! -e "$TMPDIR/git-loop-verify-other"; test ! -e ../../0/repo.home`,
    );
    p.box.at("tmp").write({ "git-loop-verify-other/code/held.js": "" });
    passes(await p.verdict());
  });

  test("a process that leaves its group still ends with the run", async () => {
    const { connect, closed } = await lifeline();
    passes(await project(`${connect}; setsid sleep 600 >/dev/null 2>&1 &`).verdict());
    await closed;
  });

  test("without the network, evidence has a loopback of its own, and setup has the machine's", async () => {
    const { connect } = await lifeline();
    const listens = `node -e 's = net.createServer(() => process.exit()).listen(0, "127.0.0.1", () => net.connect(s.address().port, "127.0.0.1"))'`;
    const policy = { setup: connect, sandbox: { network: false } };
    passes(await project(`${listens}; if (${connect}); then exit 1; fi`, policy).verdict());
    const stopped = await project("echo 'connect: Network is unreachable'; exit 1", policy).verdict();
    expect(stopped).toMatchObject({ result: "error", reason: expect.stringContaining("sandbox.network") });
  });

  test("what setup leaves in HOME is reused, and evidence cannot change it for a later run", async () => {
    const p = project(
      'grep -qx fetched ~/.cache/tool/a ~/go/pkg/mod/m@v1/a; test "$(cat ~/.cache/tool/a ~/go/pkg/mod/m@v1/a | uniq)" = fetched; echo bad | tee -a ~/.cache/tool/a ~/go/pkg/mod/m@v1/a || true',
      {
        setup: "mkdir -p ~/.cache/tool ~/go/pkg/mod/m@v1 && echo fetched | tee ~/.cache/tool/a ~/go/pkg/mod/m@v1/a",
        reuse: { paths: [], lockfiles: ["lock"] },
      },
    );
    passes(await p.verdict());
    await p.claim({ "b.txt": "b" });
    expect(await p.judge()).toMatchObject({ result: "pass", said: expect.stringContaining("reused") });
    expect(readdirSync(p.home.dir)).toEqual([".gitconfig"]);
  });

  test("the user's downloads can be read wherever a variable puts them, and added to only for the run", async () => {
    const p = project(
      "cd $GOMODCACHE; grep -q code x.org/m@v1/a.go; mkdir x.org/new@v1; if rm x.org/m@v1/a.go; then exit 1; fi",
      {},
      { "go.mod": "" },
    );
    const cache = p.box.at("modules").write({ "x.org/m@v1/a.go": "code" });
    passes(await p.verdict({ GOMODCACHE: cache.dir }));
    expect(readdirSync(cache.path("x.org"))).toEqual(["m@v1"]);
  });

  test("the sandbox goes from the plan, through the results, into the verdict", async () => {
    const p = project("touch ~/ran", { sandbox: { write: ["~"] } });
    await p.claim();
    const { plan } = await p.ci.do(planVerification, {});
    const { records } = await p.ci.do(attest, { results: [await p.ci.do(runPlan, plan)] });
    expect([records[0].body.sandbox, p.home.read("ran")]).toEqual(["bubblewrap", ""]);
  });

  test("an agent keeps the machine, but not the work tree, keys, held-out tests or other agents' folders", async () => {
    const { box, repo, home } = project("");
    const runs = box.at("runs").write({ "mine/a": "", "other/a": "" });
    home.write({ "ci.key": newKey().pem, "held/a": "test" });
    const keyed = repo.with({ LOOP_KEY_FILE: home.path("ci.key"), LOOP_HELD_OUT: home.path("held") });
    const place = { dir: runs.path("mine"), hide: [runs.dir] };
    const { wrap } = await keyed.do((session) => agentSandbox(session, policyFrom({}), place));
    let seen = "";
    const run = `touch b ~/login ${repo.dir}/b ${repo.dir}/.git/b; cat ~/ci.key ~/held/a /proc/${process.pid}/cmdline; ls ..`;
    const onOutput = (chunk, stream) => {
      if (stream === "stdout") seen += chunk;
    };
    await runCommand(run, { cwd: runs.path("mine"), env: box.env, timeoutMs: 60_000, wrap, onOutput });
    expect(seen).toBe("mine\n");
    const written = [runs.path("mine/b"), home.path("login"), repo.path("b"), repo.path(".git/b")];
    expect(written.map(existsSync)).toEqual([true, true, false, false]);
  });
});

test.each(["auto", "off"])("a command ends when git loop is killed: mode %s", async (mode) => {
  const { connect, opened, closed } = await lifeline();
  const p = project(`${connect}; sleep 600 & wait`, { sandbox: { mode } });
  await p.claim();
  const running = p.ci.startLoop("verify");
  await opened;
  running.child.kill("SIGKILL");
  await closed;
  expect((await running).status).toBe(null);
});

test("a checkout has the project's tags and branches, and neither the ledger's nor agents'", async () => {
  const p = project(
    `[[ $(git describe) = v1-1-g* ]]; git diff --name-only origin | grep -x new.txt
    test "$(git for-each-ref --format='%(refname:lstrip=2)' | xargs)" = "main topic origin/HEAD origin/main v1"`,
    { sync: { ref: "refs/heads/records" } },
  );
  for (const ref of [
    "remotes/origin/main",
    "remotes/origin/records",
    "remotes/origin/loop/work/a",
    "heads/loop/work/b",
  ])
    p.repo.git("update-ref", `refs/${ref}`, "HEAD");
  p.repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main");
  p.repo.git("switch", "-qc", "topic");
  p.repo.git("commit", "--allow-empty", "-m", "Release");
  p.repo.git("tag", "-am", "One", "v1");
  await p.claim({ "new.txt": "x" });
  passes(await p.judge());
});

test("checkouts go to the session's scratch directory", async () => {
  const p = project('[[ $PWD = "$WORK"-scratch/* ]]');
  await p.claim();
  const { records } = await p.ci.do((session) => verify({ ...session, scratch: `${p.repo.dir}-scratch` }));
  expect(records[0].body.result).toBe("pass");
});

describe.skipIf(process.platform !== "linux")("where bubblewrap cannot start", () => {
  function without(mode) {
    const p = project("touch ~/ran", { sandbox: { mode } });
    p.box.at("bin").write({ bwrap: "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1" });
    return { ...p, examine: () => examineSandbox(p.ci, policyFrom({ sandbox: { mode } })) };
  }
  const refusal = (hint) => ({ exitCode: 3, code: "no-sandbox", hint: expect.stringMatching(hint) });

  test("auto goes on, and says so", async () => {
    const p = without("auto");
    expect(await p.verdict()).toMatchObject({
      result: "pass",
      sandbox: "none",
      said: expect.stringContaining("uid map"),
    });
    expect(p.examine()).toMatchObject({ status: "warn", hint: expect.stringContaining("apparmor") });
  });

  test("auto runs no other actor's code beside a key", async () => {
    const p = without("auto");
    const { env } = newKey();
    await expect(p.verdict(env)).rejects.toMatchObject(refusal(/--plan.*sandbox\.mode: off/s));
    const { plan } = await p.ci.do(planVerification, {});
    await expect(p.ci.with(env).do(runPlan, plan)).rejects.toMatchObject(refusal(/attest/));
    expect(existsSync(p.home.path("ran"))).toBe(false);
    passes(await p.judge({ ...env, LOOP_ACTOR: "builder" }));
  });

  test("required runs nothing", async () => {
    const p = without("required");
    await expect(p.verdict()).rejects.toMatchObject(refusal(/sysctl/));
    expect([p.examine().status, existsSync(p.home.path("ran"))]).toEqual(["fail", false]);
  });

  test("off runs it, even beside a key", async () => {
    expect(await without("off").verdict(newKey().env)).toMatchObject({ result: "pass", sandbox: "none" });
  });

  test("a sandbox that fails only at the run is an error", async () => {
    const p = without("auto");
    p.box.at("bin").write({ bwrap: '#!/bin/sh\ncase "$*" in *bash*) echo "bwrap: no room" >&2; exit 1; esac' });
    expect(await p.verdict()).toMatchObject({ result: "error", reason: expect.stringContaining("could not start") });
  });

  test.each([
    ["github-hosted", true],
    ["self-hosted", false],
  ])("a pipeline lifts AppArmor's limit on a %s runner: %s", (RUNNER_ENVIRONMENT, lifted) => {
    const { box, home } = without("auto");
    box.at("bin").write({ sysctl: '#!/bin/sh\ntouch "$HOME/lifted"; exit 1', sudo: '#!/bin/sh\nshift; "$@"' });
    const { status } = home.with({ RUNNER_ENVIRONMENT }).run("sh", ["-euc", INSTALL_SANDBOX.join("\n")]);
    expect([status, existsSync(home.path("lifted"))]).toEqual([0, lifted]);
  });
});

test("a seatbelt profile puts the deeper path last, and takes paths as parameters", () => {
  const rules = [
    { path: '/tmp/a "b"', is: "write" },
    { path: "/tmp", is: "hidden" },
  ];
  const args = seatbeltArguments({ machine: "read", rules, network: true, cwd: "/" });
  expect(args.slice(0, 5)).toEqual(["-D", "P0=/tmp", "-D", 'P1=/tmp/a "b"', "-p"]);
  expect(args[5]).toMatch(/\(deny file-read\*[^\n]*"P0".*\(allow file-read\* file-write\*[^\n]*"P1"/s);
});

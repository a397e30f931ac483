// Real servers, on loopback. `.ci/install-tools` installs them.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { connect } from "node:net";
import { expect, test, vi } from "vitest";
import { verify } from "../../src/proof/verify/verify.ts";
import { claimIt } from "../support/hooks.js";
import { hasBubblewrap, sandbox } from "../support/sandbox.js";

const has = (program) => spawnSync(program, ["--version"]).status === 0;

const REDIS = {
  run: "redis-server --bind 127.0.0.1 --port $PORT --dir $DIR",
  ready: "redis-cli -p $PORT ping",
  env: { REDIS_URL: "redis://127.0.0.1:$PORT" },
};
// PostgreSQL refuses to run as root.
const AS_USER = process.getuid() === 0 ? "setpriv --reuid 65534 --regid 65534 --clear-groups " : "";
const POSTGRES = {
  run: `${AS_USER && "chown 65534 $DIR && "}${AS_USER}initdb -D $DIR -U test -A trust -N && ${AS_USER}postgres -D $DIR -h 127.0.0.1 -p $PORT -k $DIR -F`,
  ready: "psql $DATABASE_URL -c 'select 1'",
  env: { DATABASE_URL: "postgres://test@127.0.0.1:$PORT/postgres" },
};
const SERVER = {
  run: `node -e 'net.createServer((peer) => peer.end("hello")).listen(process.env.PORT, "127.0.0.1")'`,
  env: { AT: "$PORT", DATA: "$DIR" },
};
const GREETED = "grep -q hello </dev/tcp/127.0.0.1/$AT";

function project(services, run, more = {}) {
  const box = sandbox();
  const repo = box.repo("repo", { policy: { services, checks: { test: { run } }, ...more } });
  const attempts = async () => {
    const { records } = await repo.as("ci").do(verify, {});
    return records[0].body.runs.map(({ attempts }) => attempts.at(-1));
  };
  return { box, repo, attempts, claim: (options) => claimIt(repo.as("builder"), options) };
}

const isServed = (port) =>
  new Promise((resolve) => {
    const socket = connect(Number(port), "127.0.0.1", () => resolve(Boolean(socket.destroy())));
    socket.on("error", () => resolve(false));
  });

test.for([
  ["redis-server", REDIS, 'test "$(redis-cli -u $REDIS_URL incr runs)" = 1'],
  ["postgres", POSTGRES, "psql $DATABASE_URL -c 'create table runs ()'"],
])("a claim, and each run of a check, gets an empty %s of its own", async ([program, db, run], { skip }) => {
  skip(!has(program));
  const p = project({ db }, run, { checks: { test: { run }, again: { run: `${run} && test -z "$PORT"` } } });
  await p.claim();
  await p.claim({ title: "Both", check: ["test", "again"], noRun: true });
  const { records } = await p.repo.as("ci").do(verify, {});
  expect(records.map(({ body }) => body.result)).toEqual(["pass", "pass"]);
});

test.runIf(hasBubblewrap)("without the network, a check still reaches its services", async () => {
  const p = project({ web: SERVER }, `${GREETED} && test -d $DATA`, { sandbox: { network: false } });
  await p.claim({ noRun: true });
  expect(await p.attempts()).toMatchObject([{ result: "pass" }]);
});

test.each([
  [{ run: "no-such-server" }, /^the service db exited with 127 before it was ready: .*no-such-server/],
  [{ run: "sleep 60", timeout: "300ms" }, /^the service db was not ready within 300ms/],
])("a service that does not get ready is the machine's fault: %j", async (db, reason) => {
  const p = project({ db }, "grep -q good app.txt");
  await expect(p.claim()).rejects.toMatchObject({ message: expect.stringContaining("the service db") });
  await p.claim({ noRun: true });
  expect(await p.attempts()).toMatchObject([
    { result: "error", owner: "machine", reason: expect.stringMatching(reason) },
  ]);
});

test.each(["auto", "off"])("a service is asked to stop, and its folder goes, after kill -9: mode %s", async (mode) => {
  const web = { ...SERVER, run: `trap 'touch ~/notes/stopped' EXIT; ${SERVER.run}` };
  const p = project({ web }, "echo $AT >~/notes/port; sleep 600", { sandbox: { mode, write: ["~/notes"] } });
  const notes = p.box.at("home/notes").write({ port: "" });
  await p.claim({ noRun: true });
  const running = p.repo.as("ci").startLoop("verify");
  await vi.waitUntil(() => notes.read("port"), 60_000);
  expect(await isServed(notes.read("port"))).toBe(true);
  running.child.kill("SIGKILL");
  await vi.waitUntil(() => !readdirSync(p.box.env.TMPDIR).some((name) => name.startsWith("loop-")), 60_000);
  expect([await isServed(notes.read("port")), existsSync(notes.path("stopped"))]).toEqual([false, true]);
});

test("an agent gets its own instance, and one that does not start costs no attempt", () => {
  const web = { ...SERVER, run: `test ! -e ~/bin/down && ${SERVER.run}` };
  const p = project({ web }, `${GREETED} && grep -q good app.txt`);
  const { id } = p.repo.json("request", "docs: Greet", "--max-attempts", "1");
  const night = () => p.repo.loop("run", "--json", "--exec", `${GREETED} && echo Hello >README.md`);
  p.box.at("home").write({ "bin/down": "" });
  expect(night()).toMatchObject({ status: 3, stdout: expect.stringContaining("the service web") });
  p.repo.run("rm", [p.box.at("home").path("bin/down")]);
  expect(JSON.parse(night().stdout).landed).toMatchObject([{ request: id, attempts: 1 }]);
});

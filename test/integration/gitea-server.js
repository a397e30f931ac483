// A real Gitea on loopback, for one test.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { onTestFinished, vi } from "vitest";

export function requireProgram(name) {
  const found = process.env.PATH.split(delimiter)
    .map((dir) => join(dir, name))
    .find(existsSync);
  if (!found)
    throw new Error(`${name} is not on PATH. To get it: .ci/install-tools DIR --all, and add DIR/bin to PATH`);
  return found;
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

const PASSWORD = "only-for-this-test";
const NOBODY = { uid: 65_534, gid: 65_534 };

const settings = (dir, port) => `[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${dir}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

export async function startGitea() {
  const program = requireProgram("gitea");
  const dir = mkdtempSync(join(tmpdir(), "loop-gitea-"));
  const port = await freePort();
  const config = join(dir, "app.ini");
  writeFileSync(config, settings(dir, port));
  // Gitea refuses to run as root.
  const user = process.getuid() === 0 ? NOBODY : undefined;
  if (user) for (const path of [dir, config]) chownSync(path, user.uid, user.gid);
  const options = { cwd: dir, env: { HOME: dir, GITEA_WORK_DIR: dir, USER: "gitea", PATH: process.env.PATH }, ...user };

  const server = spawn(program, ["web", "--config", config], options);
  const ended = once(server, "exit");
  onTestFinished(async () => {
    server.kill("SIGKILL");
    await ended;
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  });
  let log = "";
  for (const stream of [server.stdout, server.stderr]) {
    stream.on("data", (chunk) => {
      log += chunk;
    });
  }
  const url = `http://127.0.0.1:${port}`;
  await eventually(() => fetch(`${url}/api/healthz`)).catch(() => {
    throw new Error(`Gitea did not start:\n${log}`);
  });

  return {
    url,
    /** A new account, its token, and its way to call the API. */
    account(name, scopes = "all") {
      const details = ["--username", name, "--email", `${name}@example.com`, "--password", PASSWORD];
      const flags = ["--must-change-password=false", "--access-token", "--access-token-scopes"];
      const said = execFileSync(
        program,
        ["admin", "user", "create", "--config", config, ...details, ...flags, scopes],
        options,
      );
      const [token] = /\b[0-9a-f]{40}\b/.exec(said);
      const headers = { authorization: `token ${token}` };
      return { token, call: (method, path, body) => call(`${url}/api/v1${path}`, headers, method, body) };
    },
    /** Takes a waiting job, for the token and the event that Gitea gives a real runner. */
    takeJob: async (registrationToken) => (await takeTask(url, registrationToken)).task.context,
    /** Takes the job that waits for this commit, and fails it with this log. */
    async failJob(registrationToken, commit, lines) {
      const { task, tell } = await takeTask(
        url,
        registrationToken,
        ({ event }) => event.pull_request.head.sha === commit,
      );
      const time = new Date().toISOString();
      await tell("UpdateLog", {
        taskId: task.id,
        index: 0,
        rows: lines.map((content) => ({ time, content })),
        noMore: true,
      });
      await tell("UpdateTask", { state: { id: task.id, result: "RESULT_FAILURE", stoppedAt: time } });
    },
  };
}

/** Registers as a runner, and speaks its protocol. */
async function takeTask(url, token, isWanted = () => true) {
  const service = `${url}/api/actions/runner.v1.RunnerService`;
  const { runner } = await call(`${service}/Register`, {}, "POST", { name: "test", token, labels: ["ubuntu-latest"] });
  const tell = (method, body) =>
    call(`${service}/${method}`, { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token }, "POST", body);
  return eventually(async () => {
    const { task } = await tell("FetchTask", {});
    if (!isWanted(task.context)) throw new Error("Another job came first");
    return { task, tell };
  });
}

async function call(url, credentials, method, body) {
  const headers = { ...credentials, "content-type": "application/json" };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${url}: ${response.status} ${text}`);
  return response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
}

/** Gitea does much of its work in queues. */
export const eventually = (attempt) => vi.waitFor(attempt, { timeout: 90_000, interval: 200 });

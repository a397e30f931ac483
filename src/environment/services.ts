// The policy's services, such as a database. Each run of a check, and each agent, gets its own instance of each.
import { chmodSync, mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Attempted, Runner } from "../evidence/attempt.js";
import { runCommand } from "../evidence/command.js";
import { keptOutput, Output } from "../evidence/output.js";
import type { Attempt, Config, ServiceConfig } from "../generated/types.js";
import { clip } from "../text/plain.js";
import type { Environment } from "../text/secrets.js";
import { parseDuration } from "../text/time.js";
import { type Daemon, startDaemon } from "./machine/daemon.js";
import { discard } from "./machine/files.js";

const DEFAULT_TIMEOUT = "60s";

/** How a service's commands are run. */
export interface Host {
  cwd: string;
  env: Environment;
  wrap?: string[];
}

interface Instance {
  name: string;
  port: number;
  daemon: Daemon;
}

const portsInUse = new Set<number>();

/** The system offers a port again as soon as we close it, and its service may not have opened it yet. */
async function freePort(): Promise<number> {
  for (;;) {
    const server = createServer();
    await new Promise<void>((resolve, reject) => server.on("error", reject).listen(0, "127.0.0.1", resolve));
    const { port } = server.address() as AddressInfo;
    await new Promise((resolve) => server.close(resolve));
    if (portsInUse.size < portsInUse.add(port).size) return port;
  }
}

/** One instance of each service. Call `stop` whatever `start` says. */
export class Services {
  /** It holds each instance's `$DIR`. Its path is short, since a socket's may not be much over 100 bytes. */
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), "loop-")));
  /** What tells a command where they are. */
  env: Environment = {};
  private readonly instances: Instance[] = [];

  constructor(
    private readonly runner: Runner,
    private readonly services: NonNullable<Config["services"]>,
  ) {}

  /** In their order, each with the variables of those before it. Returns the error of one that did not get ready. */
  async start(host: Host): Promise<Attempt | undefined> {
    for (const [name, service] of Object.entries(this.services)) {
      let failure = await this.startOne(name, service, host);
      // Another program may take a free port before the service opens it.
      if (failure && /EADDRINUSE|already in use/i.test(failure.log)) failure = await this.startOne(name, service, host);
      if (failure) return this.error(name, failure.what, failure.log);
    }
    return undefined;
  }

  /** Starts them for one run, and stops them. A run that fails after a service has died is no fault of the code's. */
  async around(host: Host, run: (env: Environment) => Promise<Attempted>): Promise<Attempted> {
    try {
      const unready = await this.start(host);
      if (unready) return { attempt: unready };
      const ran = await run(this.env);
      const lost = ran.attempt.result !== "pass" && this.lost();
      return lost ? { attempt: { ...lost, ms: ran.attempt.ms } } : ran;
    } finally {
      await this.stop();
    }
  }

  private lost(): Attempt | undefined {
    const down = this.instances.find(({ daemon }) => daemon.exit() !== undefined);
    return down && this.error(down.name, `exited with ${down.daemon.exit()} during the run`, down.daemon.log());
  }

  async stop(): Promise<void> {
    for (const instance of this.instances.splice(0).reverse()) await end(instance);
    await discard(this.dir);
  }

  private async startOne(name: string, service: ServiceConfig, { cwd, env: given, wrap }: Host) {
    const { run, ready = "exec 2>/dev/null <>/dev/tcp/127.0.0.1/$PORT", timeout = DEFAULT_TIMEOUT } = service;
    const port = await freePort();
    const own: Record<string, string> = { PORT: String(port), DIR: join(this.dir, String(port)) };
    // An instance that failed has taken the empty folder above its own with it.
    mkdirSync(this.dir, { recursive: true });
    // A server that root starts may change to another user.
    chmodSync(this.dir, 0o711);
    mkdirSync(own.DIR as string, { mode: 0o700 });
    const filled = Object.entries(service.env ?? {}).map(([key, value]) => [
      key,
      String(value).replace(/\$(?:(PORT|DIR)\b|\{(PORT|DIR)\})/g, (_, bare, braced) => own[bare ?? braced] as string),
    ]);
    this.env = { ...this.env, ...Object.fromEntries(filled) };
    const options = { cwd, wrap, env: { ...given, ...this.env, ...own } };
    const daemon = startDaemon(run, { ...options, dir: own.DIR as string });
    const instance = { name, port, daemon };
    this.instances.push(instance);

    const said = new Output();
    const waited = await runCommand(`until (\n${ready}\n); do sleep 0.1; done`, {
      ...options,
      timeoutMs: parseDuration(timeout),
      signal: AbortSignal.any([daemon.gone, ...(this.runner.signal ? [this.runner.signal] : [])]),
      onOutput: said.add,
    }).catch((error) => {
      if (this.runner.signal?.aborted || !daemon.gone.aborted) throw error;
    });
    if (waited?.exit === 0) return undefined;
    const lastTry = said.text().trimEnd().split("\n").slice(-3).join("\n");
    const failure = waited
      ? {
          what: waited.timedOut ? `was not ready within ${timeout}` : "has a ready command that cannot run",
          log: `${daemon.log()}\n${lastTry}`,
        }
      : { what: `exited with ${daemon.exit()} before it was ready`, log: daemon.log() };
    this.instances.pop();
    await end(instance);
    return failure;
  }

  private error(name: string, what: string, log: string): Attempt {
    const kept = new Output();
    kept.add(Buffer.from(log));
    const output = kept.keep(this.runner.repo, this.runner.env);
    const lines = (keptOutput(this.runner.repo, output) ?? []).filter((line) => line.trim());
    const telling = lines.findLast((line) => /error|fatal|fail|cannot|not found|denied/i.test(line)) ?? lines.at(-1);
    const reason = clip(`the service ${name} ${what}${telling ? `: ${telling.trim()}` : ""}`, 200);
    return { result: "error", owner: "machine", ms: 0, output, reason };
  }
}

async function end({ daemon, port }: Instance): Promise<void> {
  await daemon.stop();
  portsInUse.delete(port);
}

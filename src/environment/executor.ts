// Runs one command in a checkout: in the sandbox, with its services, and with whatever pointed at a work tree redirected.
import { mkdtempSync } from "node:fs";
import { type Attempted, attempt, type Runner } from "../evidence/attempt.js";
import { verifierEnvironment } from "../evidence/command.js";
import { keptOutput } from "../evidence/output.js";
import type { Attempt } from "../generated/types.js";
import { workTreesOf } from "../git/repo.js";
import { clip } from "../text/plain.js";
import type { Environment } from "../text/secrets.js";
import { escapedImport, withPythonRedirected } from "./python.js";
import { redirectedEnvironment, relinkPackages } from "./redirect.js";
import type { Cell } from "./sandbox/cell.js";
import { explained } from "./sandbox/stopped.js";
import type { Places } from "./sandbox/view.js";
import type { Setting } from "./setting.js";

export type Command = Parameters<typeof attempt>[1];

export const SETUP_TIMEOUT_MS = 1_800_000;

export const outputOf = ({ repo }: Runner, ran: Attempted): string =>
  ran.text ?? keptOutput(repo, ran.attempt.output)?.join("\n") ?? "";

export class Executor {
  /** Whether the tree has Python, whose imports need redirecting. */
  hasPython = false;
  private workTrees: string[] | undefined;

  constructor(
    private readonly runner: Runner,
    private readonly setting: Setting,
    private readonly cell: Cell | undefined,
    /** A path in the workspace's folder. */
    private readonly dir: (name: string) => string,
  ) {}

  /** Runs `setup`, or a part of it. Returns the error if it fails. */
  async setUp(run: string, checkout: string, more: Environment = {}, quiet = false): Promise<Attempt | undefined> {
    const command = { run, timeoutMs: SETUP_TIMEOUT_MS, discard: quiet };
    const env = { ...verifierEnvironment(this.runner.env, this.setting.env), ...more };
    const { attempt: ran } = await this.enclose(command, this.placesFor(checkout), env, { isSetup: true }).run({});
    return ran.result === "pass" ? undefined : { ...ran, result: "error", reason: `setup failed: ${ran.reason}` };
  }

  /** `original` is the checkout that this one is a copy of, whose path a build may have written down. */
  async evidence(command: Command, checkout: string, env: Environment, original?: string): Promise<Attempted> {
    const { runner, cell } = this;
    const { services = {} } = this.setting;
    const places = this.placesFor(checkout);
    relinkPackages(places);
    if (Object.keys(services).length === 0) return this.enclose(command, places, env, { original }).run({});
    const loopback = await cell?.sharedLoopback();
    try {
      const started = new (await import("./services.js")).Services(runner, services);
      const { host, run } = this.enclose(command, places, env, { original, loopback, shared: started.dir });
      return await started.around(host, run);
    } finally {
      loopback?.close();
    }
  }

  private enclose(
    command: Command,
    places: Places,
    env: Environment,
    how: Omit<Parameters<Cell["enclose"]>[2], "command">,
  ) {
    const { runner, cell } = this;
    const outside = redirectedEnvironment(places, env);
    const redirected = this.hasPython ? withPythonRedirected(places, outside) : outside;
    const enclosed = cell?.enclose(places, redirected, { ...how, command: command.run });
    const host = { cwd: places.checkout, env: enclosed?.env ?? redirected, wrap: enclosed?.wrap };
    const run = async (more: Environment): Promise<Attempted> => {
      const ran = await attempt(runner, command, host.cwd, { ...host.env, ...more }, host.wrap);
      if (cell && enclosed && ran.attempt.result === "fail")
        ran.attempt = explained(ran.attempt, outputOf(runner, ran), cell.sandbox, enclosed, runner.env);
      // Under bubblewrap, the work tree's own path leads to the tree under test.
      const mayEscape = this.hasPython && !how.isSetup && cell?.sandbox.tool.kind !== "bubblewrap";
      const escaped =
        mayEscape && (await escapedImport(places, command.run, outputOf(runner, ran), host.env, host.wrap));
      if (!escaped) return ran;
      const reason = `an editable install points at "${clip(escaped, 40)}" in the work tree, and the command drops PYTHONPATH, which redirects it: add to $PYTHONPATH instead`;
      return { attempt: { ...ran.attempt, result: "error", reason } };
    };
    return { host, run };
  }

  private placesFor(checkout: string): Places {
    this.workTrees ??= workTreesOf(this.runner.repo);
    return { workTrees: this.workTrees, checkout, aside: mkdtempSync(this.dir("aside-")) };
  }
}

import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LoopError } from "../errors.js";
import type { Attempt, Job, Plan } from "../generated/types.js";
import { checkOut, type Gap, overlay } from "../git/checkout.js";
import { describeObjects } from "../git/objects.js";
import { workTreesOf } from "../git/repo.js";
import { codeTree, tracksAny } from "../git/trees.js";
import type { Policy } from "../policy/policy.js";
import { clip, shortId } from "../text/plain.js";
import type { Environment } from "../text/secrets.js";
import { redact } from "../text/secrets.js";
import { type Attempted, attempt, type Runner } from "./attempt.js";
import { ownEnvironment, verifierEnvironment } from "./command.js";
import { keptOutput } from "./output.js";
import { escapedImport, withPythonRedirected } from "./python.js";
import { type Places, redirectedEnvironment, relinkPackages } from "./redirect.js";
import { copyTree, setupCache } from "./setup-cache.js";

export type Setting = Pick<Plan, "setup" | "reuse" | "env" | "notCode">;

export const settingOf = ({ config: { setup, reuse, env }, notCode }: Policy): Setting => ({
  setup,
  reuse,
  env,
  notCode,
});

const SETUP_TIMEOUT_MS = 1_800_000;

/** Fresh checkouts of one tree, outside the work tree. `setup` runs once, and each use gets its own copy. */
export class Workspace {
  private root: string | undefined;
  private prepared: Promise<Attempt | undefined> | undefined;
  private copies = 0;
  private workTrees: string[] | undefined;
  private hasPython = false;

  constructor(
    private readonly runner: Runner,
    private readonly setting: Setting,
    private readonly code: Pick<Job, "tree" | "commit" | "overlay">,
    /** With one use at most, there is no need to copy. */
    private readonly shared: boolean,
  ) {}

  /** Gives `work` a checkout, or returns the error that says why there is none. */
  async use<T>(work: (dir: string) => Promise<T>): Promise<T | { attempt: Attempt }> {
    this.prepared ??= this.prepare();
    const error = await this.prepared;
    if (error) return { attempt: error };
    if (!this.shared) return work(this.dir("code"));
    const copy = this.dir(`code-${++this.copies}`);
    await copyTree(this.dir("code"), copy);
    return work(copy).finally(() => remove(copy));
  }

  /** Runs evidence in a checkout, where whatever pointed at a work tree points at that checkout. */
  run(
    command: Parameters<typeof attempt>[1],
    env: Environment,
    review = (ran: Attempted, _dir: string) => ran,
  ): Promise<Attempted> {
    return this.use(async (dir) => {
      const places = this.placesFor(dir);
      relinkPackages(places);
      const redirected = this.environmentFor(places, env);
      const ran = await attempt(this.runner, command, dir, redirected);
      const output = () => keptOutput(this.runner.repo, ran.attempt.output)?.join("\n") ?? "";
      const escaped = this.hasPython && (await escapedImport(places, command.run, output(), redirected));
      if (!escaped) return review(ran, dir);
      const reason = `an editable install points at "${clip(escaped, 40)}" in the work tree, and the command drops PYTHONPATH, which redirects it: add to $PYTHONPATH instead`;
      return { attempt: { ...ran.attempt, result: "error", reason } };
    });
  }

  private placesFor(checkout: string): Places {
    this.workTrees ??= workTreesOf(this.runner.repo);
    return { workTrees: this.workTrees, checkout, aside: mkdtempSync(this.dir("aside-")) };
  }

  private environmentFor(places: Places, env: Environment): Environment {
    const redirected = redirectedEnvironment(places, env);
    return this.hasPython ? withPythonRedirected(places, redirected) : redirected;
  }

  private error(reason: string): Attempt {
    return { result: "error", ms: 0, reason: clip(redact(reason, this.runner.env), 200) };
  }

  async dispose(): Promise<void> {
    if (this.root) await remove(this.root);
  }

  private dir(name: string): string {
    this.root ??= realpathSync(mkdtempSync(join(tmpdir(), "git-loop-verify-")));
    return join(this.root, name);
  }

  private async prepare(): Promise<Attempt | undefined> {
    const { runner, code } = this;
    const missing = [code, ...(code.overlay ? [code.overlay] : [])].find((part) => !this.has(part));
    if (missing) return this.error(`the code (tree ${shortId(missing.tree)}) is not in this clone`);
    const dir = this.dir("code");
    let gaps: Gap[];
    try {
      const tree = code.overlay ? overlay(runner.repo, code.tree, code.overlay.tree, code.overlay.paths) : code.tree;
      gaps = await checkOut(runner.repo, dir, tree, code.commit);
      this.hasPython = tracksAny({ cwd: dir, env: ownEnvironment(runner.env) }, "*.py");
    } catch (error) {
      if (!(error instanceof LoopError && error.code === "git-failed")) throw error;
      return this.error(`the code cannot be checked out: ${error.message}`);
    }
    const failed = await this.setUp(dir);
    const [gap, ...more] = gaps.filter(({ isFilled }) => !isFilled());
    return gap ? this.error(`${more.length > 0 ? `${more.length + 1} parts are missing; ` : ""}${gap.what}`) : failed;
  }

  private async setUp(dir: string): Promise<Attempt | undefined> {
    const { runner, code } = this;
    const { setup, reuse, env } = this.setting;
    if (!setup) return undefined;

    const cache = reuse && setupCache(runner.repo, dir, setup, reuse);
    if (await cache?.restore()) {
      runner.say(`setup on ${shortId(code.tree)}: reused, since the lockfiles are unchanged`);
      return undefined;
    }
    runner.say(`setup on ${shortId(code.tree)}: ${setup}`);
    const ran = await attempt(
      runner,
      { run: setup, timeoutMs: SETUP_TIMEOUT_MS },
      dir,
      this.environmentFor(this.placesFor(dir), verifierEnvironment(runner.env, env)),
    );
    if (ran.attempt.result !== "pass")
      return { ...ran.attempt, result: "error", reason: `setup failed: ${ran.attempt.reason}` };
    await cache?.save();
    return undefined;
  }

  /** A tree less its record files may exist only in the clone that planned, so it is made again from its commit. */
  private has({ tree, commit }: { tree: string; commit?: string }): boolean {
    const { repo } = this.runner;
    const [held, commitTree] = describeObjects(repo, [tree, `${commit ?? tree}^{tree}`]);
    if (held) return held.type === "tree";
    return commitTree !== undefined && codeTree(repo, commitTree.oid, this.setting.notCode) === tree;
  }
}

/** Tests can leave files that cannot be deleted. That is no reason to lose their verdict. */
const remove = (dir: string): Promise<void> => rm(dir, { recursive: true, force: true }).catch(() => {});

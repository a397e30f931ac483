import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { mergedCode } from "../change/merge.js";
import { overlay } from "../change/overlay.js";
import { LoopError } from "../errors.js";
import { type Attempted, attempt, type Runner } from "../evidence/attempt.js";
import { ownEnvironment, verifierEnvironment } from "../evidence/command.js";
import { keptOutput } from "../evidence/output.js";
import type { Attempt, Job, Plan } from "../generated/types.js";
import { checkOut, checkoutNameFor, type Gap } from "../git/checkout.js";
import { describeObjects } from "../git/objects.js";
import type { Repo } from "../git/repo.js";
import { workTreesOf } from "../git/repo.js";
import { codeTree, tracksAny } from "../git/trees.js";
import type { Policy } from "../policy/policy.js";
import { KEPT_BRANCHES, WORK_BRANCHES } from "../rules/run/branches.js";
import { clip, listOf, shortId } from "../text/plain.js";
import type { Environment } from "../text/secrets.js";
import { redact } from "../text/secrets.js";
import { escapedImport, withPythonRedirected } from "./python.js";
import { redirectedEnvironment, relinkPackages } from "./redirect.js";
import { replaceInside } from "./replace-file.js";
import { Cell, homeFor } from "./sandbox/cell.js";
import type { Sandbox } from "./sandbox/sandbox.js";
import { explained } from "./sandbox/stopped.js";
import type { Places } from "./sandbox/view.js";
import { copyTree, removeTree, setupCache } from "./setup-cache.js";

export type Setting = Pick<Plan, "setup" | "reuse" | "env" | "notCode" | "sandbox" | "ledgerBranch">;

export const settingOf = ({ config: { setup, reuse, env, sandbox }, notCode, sync }: Policy): Setting => ({
  setup,
  reuse,
  env,
  sandbox,
  notCode,
  ledgerBranch: /^refs\/heads\/(.+)/.exec(sync.ref)?.[1],
});

/** For a checkout in which nothing is set up. */
export const bareSettingOf = (policy: Policy): Setting => ({
  notCode: policy.notCode,
  ledgerBranch: settingOf(policy).ledgerBranch,
});

/** What a clone made for CI would have: neither the ledger, nor the branches on which agents work. */
function isProjectRef(name: string, { ledgerBranch }: Setting): boolean {
  if (name.startsWith("refs/tags/")) return true;
  const branch = /^refs\/(?:heads|remotes\/[^/]+)\/(.+)/.exec(name)?.[1];
  return (
    branch !== undefined &&
    branch !== ledgerBranch &&
    ![WORK_BRANCHES, KEPT_BRANCHES].some((folder) => `/${branch}`.includes(`/${folder}`))
  );
}

export interface RunOptions {
  review?(ran: Attempted, dir: string): Attempted;
  /** Written over the checkout for this run, by their paths. One without content is taken out. */
  files?: ReadonlyMap<string, string | Buffer | undefined>;
  /** `setup` must not see those files. */
  hidden?: boolean;
}

export const SETUP_TIMEOUT_MS = 1_800_000;

/** Fresh checkouts of one tree, outside the work tree. `setup` runs once, and each use gets its own copy. */
export class Workspace {
  private root: string | undefined;
  private prepared: Promise<Attempt | undefined> | undefined;
  private copies = 0;
  private workTrees: string[] | undefined;
  private hasPython = false;
  /** What the files held that the last run replaced. */
  private replaced = new Map<string, Buffer | undefined>();
  private edits = 0;
  private readonly cell: Cell | undefined;

  constructor(
    private readonly runner: Runner,
    private readonly setting: Setting,
    private readonly code: Pick<Job, "tree" | "commit" | "merge" | "conflicts" | "overlay">,
    /** With one use at most, there is no need to copy. */
    private readonly shared: boolean,
    /** Without one, commands run with the caller's rights. */
    sandbox?: Sandbox,
  ) {
    this.cell = sandbox && new Cell(sandbox, runner.env, (name) => this.dir(name));
  }

  /** Gives `work` a checkout, or returns the error that says why there is none. */
  async use<T>(work: (dir: string) => Promise<T>): Promise<T | { attempt: Attempt }> {
    this.prepared ??= this.prepare();
    const error = await this.prepared;
    if (error) return { attempt: error };
    if (!this.shared) return work(this.checkout(0));
    const copy = this.checkout(++this.copies);
    await copyTree(this.checkout(0), copy);
    return work(copy).finally(() => Promise.all([copy, homeFor(copy)].map(remove)));
  }

  /** Runs evidence in a checkout, where whatever pointed at a work tree points at that checkout. */
  run(
    command: Parameters<typeof attempt>[1],
    env: Environment,
    { review = (ran) => ran, files, hidden }: RunOptions = {},
  ): Promise<Attempted> {
    return this.use(async (dir) => {
      if (files) this.replace(dir, files);
      // A set-up that cannot be reused may have built the code.
      const unbuilt = files && !hidden && !this.setting.reuse && (await this.setUp(dir, true));
      if (unbuilt) return { attempt: unbuilt };
      const places = this.placesFor(dir);
      relinkPackages(places);
      const { ran, inside } = await this.attempt(command, places, env);
      // Under bubblewrap, the work tree's own path leads to the tree under test.
      const escaped =
        this.hasPython &&
        this.cell?.sandbox.tool.kind !== "bubblewrap" &&
        (await escapedImport(places, command.run, this.outputOf(ran), inside.env, inside.wrap));
      if (!escaped) return review(ran, dir);
      const reason = `an editable install points at "${clip(escaped, 40)}" in the work tree, and the command drops PYTHONPATH, which redirects it: add to $PYTHONPATH instead`;
      return { attempt: { ...ran.attempt, result: "error", reason } };
    });
  }

  private async attempt(command: Parameters<typeof attempt>[1], places: Places, env: Environment, isSetup = false) {
    const { runner, cell } = this;
    const redirected = this.environmentFor(places, env);
    const enclosed = cell?.enclose(places, redirected, { command: command.run, isSetup });
    const inside = enclosed ?? { env: redirected, wrap: undefined };
    const ran = await attempt(runner, command, places.checkout, inside.env, inside.wrap);
    if (cell && enclosed && ran.attempt.result === "fail")
      ran.attempt = explained(ran.attempt, this.outputOf(ran), cell.sandbox, enclosed, runner.env);
    return { ran, inside };
  }

  private outputOf(ran: Attempted): string {
    return ran.text ?? keptOutput(this.runner.repo, ran.attempt.output)?.join("\n") ?? "";
  }

  /** Writes these files, and puts back those of the run before. */
  private replace(dir: string, files: NonNullable<RunOptions["files"]>): void {
    const wanted = new Map<string, string | Buffer | undefined>([...(this.shared ? [] : this.replaced), ...files]);
    // Build tools compare times, some by the second.
    const time = new Date(Date.now() + 2000 * ++this.edits);
    const held = new Map([...wanted].map(([path, content]) => [path, replaceInside(dir, path, content, time)]));
    this.replaced = new Map(
      [...files.keys()].map((path) => [path, (this.replaced.has(path) ? this.replaced : held).get(path)]),
    );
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

  private checkout(number: number): string {
    const parent = this.dir(String(number));
    mkdirSync(parent, { recursive: true });
    return join(parent, checkoutNameFor(this.runner.repo));
  }

  private dir(name: string): string {
    const { scratch } = this.runner;
    if (scratch && !this.root) mkdirSync(scratch, { recursive: true });
    this.root ??= realpathSync(mkdtempSync(join(scratch ?? tmpdir(), "git-loop-verify-")));
    return join(this.root, name);
  }

  private async prepare(): Promise<Attempt | undefined> {
    const { runner, code, cell } = this;
    if (code.conflicts) return this.error(`it conflicts with its target in ${listOf(code.conflicts)}`);
    const missing = [code, ...(code.overlay ? [code.overlay] : [])].find(
      (part) => !hasCode(runner.repo, part, this.setting.notCode),
    );
    if (missing) return this.error(`the code (tree ${shortId(missing.tree)}) is not in this clone`);
    const dir = this.checkout(0);
    let gaps: Gap[];
    try {
      const tree = code.overlay ? overlay(runner.repo, code.tree, code.overlay) : code.tree;
      gaps = await checkOut(runner.repo, dir, tree, code.commit, {
        borrow: cell && ((store) => cell.borrowObjects(store)),
        showsRef: (name) => isProjectRef(name, this.setting),
        merge: code.merge,
      });
      this.hasPython = tracksAny({ cwd: dir, env: ownEnvironment(runner.env) }, "*.py");
    } catch (error) {
      if (!(error instanceof LoopError && error.code === "git-failed")) throw error;
      return this.error(`the code cannot be checked out: ${error.message}`);
    }
    const failed = await this.setUp(dir);
    const [gap, ...more] = gaps.filter(({ isFilled }) => !isFilled());
    if (!gap) return failed;
    const count = more.length > 0 ? `${more.length + 1} parts are missing; ` : "";
    return { ...this.error(count + gap.what), owner: "machine" };
  }

  private async setUp(dir: string, quiet = false): Promise<Attempt | undefined> {
    const { runner, code, cell } = this;
    const { setup, reuse, env } = this.setting;
    if (!setup) return undefined;
    let home: string | undefined;
    const run = async (): Promise<Attempt | undefined> => {
      if (!quiet) runner.say(`setup on ${shortId(code.tree)}: ${setup}`);
      const command = { run: setup, timeoutMs: SETUP_TIMEOUT_MS, discard: quiet };
      const { ran } = await this.attempt(command, this.placesFor(dir), verifierEnvironment(runner.env, env), true);
      if (!quiet) home = cell?.keepHome(dir);
      return ran.attempt.result === "pass"
        ? undefined
        : { ...ran.attempt, result: "error", reason: `setup failed: ${ran.attempt.reason}` };
    };
    if (!reuse) return run();

    const cache = setupCache(runner.repo, dir, setup, reuse, cell && { granted: cell.sandbox.granted });
    const ran = await cache.inTurn(async () => {
      if (cache.exists()) return undefined;
      const failed = await run();
      if (!failed) await cache.save(home);
      return { failed };
    });
    if (ran) return ran.failed;
    await cache.restore();
    cell?.startFrom(cache.home);
    runner.say(`setup on ${shortId(code.tree)}: reused, since the lockfiles are unchanged`);
    return undefined;
  }
}

/** A merge, or a tree less its record files, may exist only in the clone that planned. It is made again from its commits. */
export function hasCode(
  repo: Repo,
  { tree, commit, merge }: Pick<Job, "tree" | "commit" | "merge">,
  notCode: readonly string[],
): boolean {
  const [held, commitTree, target] = describeObjects(repo, [tree, `${commit ?? tree}^{tree}`, merge ?? tree]);
  if (held) return held.type === "tree";
  if (!commit || !commitTree) return false;
  if (merge) return target !== undefined && mergedCode(repo, merge, commit, notCode).tree === tree;
  return codeTree(repo, commitTree.oid, notCode) === tree;
}

/** Tests can leave files that cannot be deleted. That is no reason to lose their verdict. */
const remove = (dir: string): Promise<void> => removeTree(dir).catch(() => {});

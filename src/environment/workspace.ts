import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { mergedCode } from "../change/merge.js";
import { overlay } from "../change/overlay.js";
import { codeOf, LoopError, messageOf } from "../errors.js";
import type { Attempted, Runner } from "../evidence/attempt.js";
import type { Attempt, Job } from "../generated/types.js";
import { checkoutNameFor } from "../git/checkout.js";
import { Listing } from "../git/listing.js";
import { describeObjects } from "../git/objects.js";
import type { Repo } from "../git/repo.js";
import { codeTree } from "../git/trees.js";
import { labelOf } from "../rules/commands.js";
import { clip, listOf, shortId } from "../text/plain.js";
import { type Environment, redact } from "../text/secrets.js";
import { type Checkout, checkoutPrefix, giveBack, takeCheckout } from "./checkouts.js";
import { type Copied, copyInto, whyNotCopied } from "./copied.js";
import { type Dependencies, dependenciesOf } from "./dependencies/dependencies.js";
import { type Command, Executor, outputOf } from "./executor.js";
import { copyTree, discard } from "./machine/files.js";
import { replaceInside } from "./replace-file.js";
import { Cell, homeFor } from "./sandbox/cell.js";
import type { Sandbox } from "./sandbox/sandbox.js";
import { homeOf } from "./sandbox/secrets.js";
import { type Code, isProjectRef, type Lender, type Setting } from "./setting.js";
import { turnsIn } from "./turns.js";

export { bareSettingOf, type Setting, settingOf } from "./setting.js";

export interface RunOptions {
  review?(ran: Attempted, dir: string): Attempted;
  /** Written over the checkout for this run, by their paths. One without content is taken out. */
  files?: ReadonlyMap<string, string | Buffer | undefined>;
  /** `setup` must not see those files. */
  hidden?: boolean;
  /** It is expected to fail. A failure beside other runs is run again, so it costs less to run it alone at once. */
  alone?: boolean;
}

type Failure = { attempt: Attempt };

interface Contents {
  tree: string;
  listing: Listing;
  dependencies: Dependencies;
}

interface Prepared {
  checkout: Checkout;
  /** The part of `setup` that had to run here, because what it makes is not kept. */
  built?: string;
}

/** Fresh checkouts of one tree, outside the work tree. `setup` runs once, and each use gets a checkout of its own. */
export class Workspace {
  private root: string | undefined;
  private first: Promise<Prepared | Failure> | undefined;
  private isFirstUsed = false;
  private isBroken = false;
  private count = 0;
  private readonly held = new Set<Checkout>();
  private known: Contents | undefined;
  /** What the files held that the last run replaced. */
  private replaced = new Map<string, Buffer | undefined>();
  private edits = 0;
  private readonly runner: Runner;
  private readonly copied: Copied | undefined;
  private readonly cell: Cell | undefined;
  private readonly executor: Executor;

  constructor(
    caller: Lender,
    private readonly setting: Setting,
    private readonly code: Code,
    /** Without this, every use is of the same checkout. */
    private readonly shared: boolean,
    /** Without one, commands run with the caller's rights. */
    sandbox?: Sandbox,
  ) {
    this.copied = caller.copiedFor?.(code);
    this.runner = this.copied ? { ...caller, env: { ...caller.env, ...this.copied.masks } } : caller;
    this.cell = sandbox && new Cell(sandbox, caller.env, (name) => this.dir(name));
    this.executor = new Executor(this.runner, setting, this.cell, (name) => this.dir(name));
  }

  /** Gives `work` a checkout, or returns the error that says why there is none. */
  async use<T>(work: (dir: string, first: Prepared) => Promise<T>): Promise<T | Failure> {
    this.first ??= this.prepare();
    const first = await this.first;
    this.isBroken = "attempt" in first;
    if ("attempt" in first) return first;
    if (!this.shared) return work(first.checkout.dir, first);
    if (first.built) {
      const copy = this.nextDir();
      await copyTree(first.checkout.dir, copy);
      return work(copy, first).finally(() => Promise.all([copy, homeFor(copy)].map(discard)));
    }
    const isFirst = !this.isFirstUsed;
    this.isFirstUsed = true;
    const own = isFirst ? first : await this.prepare(true);
    return "attempt" in own ? own : work(own.checkout.dir, own).finally(() => this.release(own.checkout));
  }

  /** Runs evidence in a checkout. If it fails beside other runs, the result is that of running it again alone. */
  run(command: Command & { check?: string }, env: Environment, options: RunOptions = {}): Promise<Attempted> {
    const { review = (ran) => ran, files, hidden, alone } = options;
    const isProbe = files !== undefined && !hidden;
    const once = () =>
      this.use(async (dir, { checkout, built }) => {
        if (files) this.replace(dir, files);
        const unbuilt = isProbe && built && (await this.executor.setUp(built, dir, this.known?.dependencies.env, true));
        if (unbuilt) return { attempt: unbuilt };
        return review(
          await this.executor.evidence(command, dir, env, dir === checkout.dir ? undefined : checkout.dir),
          dir,
        );
      });
    return turnsIn(this.runner.repo).believed(this.runner, {
      label: clip(labelOf(command), 60),
      alone,
      run: async (isRepeat) => {
        // What a failed run left behind must not help the next one. Probes share their checkout in any case.
        if (isRepeat && (this.isBroken || !(this.shared || isProbe))) await this.dispose();
        return once();
      },
      // A probe often makes a loop endless, and would only time out again.
      failed: ({ attempt }) =>
        attempt.result === "fail" ||
        (attempt.result === "error" && attempt.ms > 0 && !attempt.owner && !(isProbe && attempt.exit === undefined)),
      outputOf: (ran) => outputOf(this.runner, ran),
    });
  }

  /**
   * Gives another checkout of this tree, such as an agent's, the dependencies that were installed in a clean one.
   * `rest` is what is left of `setup` to run there.
   */
  async installIn(dir: string): Promise<{ rest?: string; env?: Environment } | Failure> {
    const contents = this.contents();
    if ("attempt" in contents) return contents;
    const { entry, fetch, build, env } = contents.dependencies;
    const made = entry && !entry.exists() ? await this.prepare(false, false) : undefined;
    if (made && "attempt" in made) return made;
    if (!entry?.exists()) return { rest: this.setting.setup, env };
    await entry.replaceIn(dir, homeOf(this.runner.env), contents.listing);
    // What went into the sandbox's HOME is not in the user's.
    const fetches = fetch && existsSync(entry.home) && readdirSync(entry.home).length > 0 ? `(${fetch})` : undefined;
    return { rest: [fetches, build].filter(Boolean).join(" && ") || undefined, env };
  }

  /** Removes the checkouts. A later use starts afresh. */
  async dispose(): Promise<void> {
    const { root } = this;
    const held = [...this.held];
    [this.root, this.first, this.isFirstUsed] = [undefined, undefined, false];
    this.replaced = new Map();
    this.cell?.forget();
    for (const checkout of held) await this.release(checkout, false);
    if (root) await discard(root);
  }

  private async release(checkout: Checkout, withHome = true): Promise<void> {
    if (!this.held.delete(checkout)) return;
    await giveBack(this.runner, checkout);
    if (withHome) await discard(homeFor(checkout.dir));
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

  private error(reason: string, owner?: Attempt["owner"]): Failure {
    return { attempt: { result: "error", owner, ms: 0, reason: clip(redact(reason, this.runner.env), 200) } };
  }

  private nextDir(): string {
    const parent = this.dir(String(this.count++));
    mkdirSync(parent, { recursive: true });
    return join(parent, checkoutNameFor(this.runner.repo));
  }

  private dir(name: string): string {
    const { scratch } = this.runner;
    if (scratch && !this.root) mkdirSync(scratch, { recursive: true });
    this.root ??= realpathSync(mkdtempSync(checkoutPrefix(this.runner)));
    return join(this.root, name);
  }

  private contents(): Contents | Failure {
    const { runner, code, setting, copied, cell } = this;
    if (this.known) return this.known;
    if (code.conflicts) return this.error(`it conflicts with its target in ${listOf(code.conflicts)}`);
    const missing = [code, ...(code.overlay ? [code.overlay] : [])].find(
      (part) => !hasCode(runner.repo, part, setting.notCode),
    );
    if (missing) return this.error(`the code (tree ${shortId(missing.tree)}) is not in this clone`);
    const lacking = copied && whyNotCopied(copied);
    if (lacking) return this.error(lacking, "machine");
    const tree = code.overlay ? overlay(runner.repo, code.tree, code.overlay) : code.tree;
    const listing = new Listing(runner.repo, tree);
    this.executor.hasPython = listing.matching(/\.py$/).length > 0;
    const dependencies = dependenciesOf(runner, setting, listing, {
      copied: copied?.files,
      granted: cell?.sandbox.granted,
    });
    this.known = { tree, listing, dependencies };
    return this.known;
  }

  private async prepare(quiet = false, builds = true): Promise<Prepared | Failure> {
    const { runner, code, cell, copied } = this;
    try {
      const contents = this.contents();
      if ("attempt" in contents) return contents;
      const { tree, listing, dependencies } = contents;
      const { checkout, gaps } = await takeCheckout(runner, this.nextDir(), {
        tree,
        listing,
        commit: code.commit,
        merge: code.merge,
        borrow: cell && ((store) => cell.borrowObjects(store)),
        showsRef: (name) => isProjectRef(name, this.setting),
        keeps: (installed, dir) => dependencies.entry?.isIn(installed, dir, listing) ?? false,
      });
      this.held.add(checkout);
      if (copied) copyInto(checkout.dir, copied);
      const prepared = await this.setUp(checkout, builds ? dependencies : { ...dependencies, build: undefined }, quiet);
      const [gap, ...more] = builds ? gaps.filter(({ isFilled }) => !isFilled()) : [];
      if (!gap) return prepared;
      return this.error((more.length > 0 ? `${more.length + 1} parts are missing; ` : "") + gap.what, "machine");
    } catch (error) {
      const isFull = codeOf(error) === "ENOSPC" || /No space left on device/.test(messageOf(error));
      if (!isFull && !(error instanceof LoopError && error.code === "git-failed")) throw error;
      return this.error(`the code cannot be checked out: ${messageOf(error)}`, isFull ? "machine" : undefined);
    }
  }

  private async setUp(checkout: Checkout, dependencies: Dependencies, quiet: boolean): Promise<Prepared | Failure> {
    const { runner, cell } = this;
    const { install, build, entry, env, keep } = dependencies;
    const { dir } = checkout;
    const say = (what: string) => quiet || runner.say(`setup on ${shortId(this.code.tree)}: ${what}`);
    const run = (command: string) => {
      say(command);
      return this.executor.setUp(command, dir, env);
    };
    let built = build;
    if (install && entry) {
      const installed = await entry.inTurn(async () => {
        if (entry.exists()) return undefined;
        const failed = await run(install);
        if (!failed)
          await keep?.({ checkout: dir, home: cell?.homeIn(dir) ?? homeOf(runner.env) }, cell?.keepHome(dir));
        return { failed };
      });
      if (installed?.failed) return { attempt: installed.failed };
      if (!entry.exists()) built = this.setting.setup;
      else if (installed) checkout.installed = entry.markedIn(dir);
      else {
        checkout.installed = await entry.restore(dir, cell?.homeIn(dir), checkout.installed);
        cell?.startFrom(entry.home);
        say("reused, since the lockfiles are unchanged");
      }
    }
    const failed = build && (await run(build));
    if (failed) return { attempt: failed };
    if (build) cell?.keepHome(dir);
    return { checkout, built };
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

// An agent's work tree. It is a repository of its own that borrows our objects, so whatever the agent does to refs and
// records stays there, and the runner takes only what it wants.
import {
  appendFileSync,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { SimpleGit } from "simple-git";
import { notCodeIn } from "../change/subject.js";
import { copyTree, setupCache } from "../environment/setup-cache.js";
import { couldNot } from "../errors.js";
import { ownEnvironment } from "../evidence/command.js";
import { checkOut, checkoutNameFor } from "../git/checkout.js";
import { isAncestor, resolve, resolveCommit } from "../git/refs.js";
import { LEDGER_REF } from "../git/repo.js";
import type { GitContext } from "../git/run.js";
import { asLines, git, runGit, splitNul } from "../git/run.js";
import { snapshot } from "../git/snapshot.js";
import { clearAbandonedRefLock } from "../ledger/lock.js";
import type { Entry } from "../records/record.js";
import { isKnown, oldestFirst, storedForm } from "../records/record.js";
import { checkRecord } from "../records/validate.js";
import { workBranchOf } from "../rules/requests/runs.js";
import { read } from "../session/read.js";
import { withSession } from "../session/session.js";
import { clip, listOf, plain, shortId } from "../text/plain.js";
import type { Landing } from "./context.js";
import { authorOf, gitIn } from "./git.js";
export class WorkTree {
  readonly dir: string;
  private readonly home: string;
  private readonly branch: string;

  constructor(
    private readonly landing: Landing,
    root: string,
    request: string,
  ) {
    this.home = join(root, shortId(request));
    this.dir = join(this.home, "tree", checkoutNameFor(landing.session.repo));
    this.branch = workBranchOf(request);
  }

  private get git(): SimpleGit {
    return gitIn(this.dir, this.landing.session.env);
  }

  private get context(): GitContext {
    return { cwd: this.dir, env: ownEnvironment(this.landing.session.env) };
  }

  /** Makes it if need be, and merges the target in. Returns the paths in conflict, which are the agent's to resolve. */
  async prepare(tip: string): Promise<string[]> {
    const { session, defaultBranch } = this.landing;
    if (!this.reclaim()) await this.create(resolveCommit(session.repo, `refs/heads/${this.branch}`) ?? tip);
    // Inside, the target stands for the default branch, so that `git loop` measures the change as we will.
    const ledger = session.ledger.tip();
    git(this.context, ["update-ref", "--stdin"], {
      input: `update refs/heads/${defaultBranch} ${tip}\n${ledger ? `update ${LEDGER_REF} ${ledger}\n` : ""}`,
    });
    if (!resolveCommit(this.context, "MERGE_HEAD") && !isAncestor(this.context, tip, "HEAD")) {
      // What a killed attempt left would keep the merge from starting.
      await this.commit("Work in progress");
      await this.git.merge(["--no-edit", "-m", `Merge ${this.landing.into}`, tip]).catch(() => {});
    }
    const unmerged = splitNul(git(this.context, ["diff", "--name-only", "--diff-filter=U", "-z"]));
    return unmerged;
  }

  /** Runs the policy's `setup`, unless that has been done here. */
  async setUp(run: (command: string) => Promise<string | undefined>): Promise<string | undefined> {
    const { setup, reuse } = this.landing.policy.config;
    const mark = join(this.home, "set-up");
    if (!setup || existsSync(mark)) return undefined;
    const cache = reuse && setupCache(this.landing.session.repo, this.dir, setup, reuse);
    const problem = cache?.exists() ? void (await cache.restore()) : await run(setup);
    if (problem) return problem;
    // What it made is no part of the change, whether or not the project ignores it.
    const made = splitNul(git(this.context, ["ls-files", "--others", "--exclude-standard", "--directory", "-z"]));
    mkdirSync(join(this.dir, ".git/info"), { recursive: true });
    appendFileSync(
      join(this.dir, ".git/info/exclude"),
      asLines(made.map((path) => `/${path.replace(/[\\*?[\n]/g, "\\$&")}`)),
    );
    writeFileSync(mark, "");
    return undefined;
  }

  /** Commits what the agent left, and brings the branch home. Returns its commit, or why there is none. */
  async collect(title: string, conflicts: readonly string[]): Promise<string | { problem: string }> {
    if (!this.reclaim()) return { problem: "the agent removed or replaced its repository" };
    const marked = conflicts.filter((path) => /^<{7} /m.test(bytesIn(join(this.dir, path))));
    if (marked.length > 0) return { problem: `conflict markers are still in ${listOf(marked)}` };
    await this.commit(title);
    const { repo, env } = this.landing.session;
    const largeFiles = join(this.dir, ".git/lfs/objects");
    if (lstatSync(largeFiles, { throwIfNoEntry: false })?.isDirectory())
      await copyTree(largeFiles, join(repo.commonDir, "lfs/objects"));
    const ref = `refs/heads/${this.branch}`;
    clearAbandonedRefLock(repo, ref);
    await gitIn(repo.cwd, env).fetch([
      "--no-tags",
      "--no-write-fetch-head",
      "--no-recurse-submodules",
      "--no-auto-gc",
      "--verbose",
      this.dir,
      `+HEAD:${ref}`,
    ]);
    return resolveCommit(repo, ref) as string;
  }

  /** What was written here since `start`, checked again, since the agent could have written the index too. */
  async recordsSince(start: string): Promise<Entry[]> {
    if (!this.reclaim()) return [];
    const { session, policy } = this.landing;
    const found = await withSession(this.dir, { env: this.context.env }, async (inner) => [
      ...(await read(inner, policy)).records.newest({ since: start }),
    ]);
    const held = session.ledger.records();
    return found
      .flatMap((entry) => checkRecord(storedForm(entry)).record ?? [])
      .filter(isKnown)
      .filter(({ id }) => !held.get(id))
      .sort(oldestFirst);
  }

  remove(): Promise<void> {
    return rm(this.home, { recursive: true, force: true, maxRetries: 3 });
  }

  private async create(commit: string): Promise<void> {
    const { repo } = this.landing.session;
    await this.remove();
    mkdirSync(dirname(this.dir), { recursive: true, mode: 0o700 });
    const [gap] = await checkOut(repo, this.dir, resolve(repo, `${commit}^{tree}`) ?? commit, commit);
    if (gap) throw couldNot("missing-code", gap.what, "fetch it in this clone, then run again");
    await this.git.checkoutLocalBranch(this.branch);
    const state = join(this.dir, ".git/loop");
    mkdirSync(join(state, "objects"), { recursive: true });
    appendFileSync(join(this.dir, ".git/objects/info/alternates"), `${join(state, "objects")}\n`);
    // It spares the agent's first command a rebuild.
    copyFileSync(join(repo.stateDir, "index.db"), join(state, "index.db"));
    const { name, email } = authorOf(repo);
    const own = `[user]\nname = ${JSON.stringify(name)}\nemail = ${JSON.stringify(email)}\n[core]\nhooksPath = /dev/null\nfsmonitor = false\n[commit]\ngpgSign = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n`;
    appendFileSync(join(this.dir, ".git/config"), own);
    copyFileSync(join(this.dir, ".git/config"), join(this.home, "config.new"));
    renameSync(join(this.home, "config.new"), join(this.home, "config"));
  }

  /** Git is about to run there with our rights, so it gets our settings back, and loses what a killed git left. */
  private reclaim(): boolean {
    const gitDir = join(this.dir, ".git");
    if (!existsSync(join(this.home, "config")) || !lstatSync(gitDir, { throwIfNoEntry: false })?.isDirectory())
      return false;
    const locks = [
      "index",
      "HEAD",
      "ORIG_HEAD",
      `refs/heads/${this.branch}`,
      `refs/heads/${this.landing.defaultBranch}`,
      LEDGER_REF,
    ].map((name) => `${name}.lock`);
    for (const name of ["config", "config.worktree", "commondir", "info/attributes", ...locks])
      rmSync(join(gitDir, name), { force: true, recursive: true });
    copyFileSync(join(this.home, "config"), join(gitDir, "config"));
    return (
      runGit(this.context, ["--git-dir", gitDir, "rev-parse", "--verify", "--quiet", "HEAD^{commit}"]).status === 0
    );
  }

  private async commit(title: string): Promise<void> {
    const { policy } = this.landing;
    const { tree } = await withSession(this.dir, { env: this.context.env }, ({ repo }) =>
      snapshot(repo, "work-tree", notCodeIn(policy)),
    );
    if (tree === resolve(this.context, "HEAD^{tree}") && !resolveCommit(this.context, "MERGE_HEAD")) return;
    git(this.context, ["read-tree", "--reset", tree]);
    await this.git.commit(clip(plain(title), 200), ["--allow-empty"]);
  }
}

const bytesIn = (path: string): string =>
  lstatSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "latin1") : "";

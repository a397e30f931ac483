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
import { dirname, join } from "node:path";
import { notCodeIn } from "../../change/subject.js";
import { type Checkout, giveBack, takeCheckout } from "../../environment/checkouts.js";
import { removeTree } from "../../environment/machine/files.js";
import { couldNot } from "../../errors.js";
import { ownEnvironment } from "../../evidence/command.js";
import { checkoutNameFor } from "../../git/checkout.js";
import { Listing } from "../../git/listing.js";
import { resolve, resolveCommit } from "../../git/refs.js";
import { committerOf, graft } from "../../git/replay.js";
import { LEDGER_REF, openRepo, type Repo } from "../../git/repo.js";
import { asLines, type GitContext, git, gitFailure, runGit, splitNul } from "../../git/run.js";
import { type Snapshot, snapshot } from "../../git/snapshot.js";
import { type Entry, isKnown, oldestFirst, sha256, storedForm } from "../../records/record.js";
import { checkRecord } from "../../records/validate.js";
import { workBranchOf } from "../../rules/run/branches.js";
import { read } from "../../session/read.js";
import { type Session, withSession } from "../../session/session.js";
import { stateHome } from "../../session/state-home.js";
import { shortId } from "../../text/plain.js";
import type { Work } from "../delivery/base.js";
import type { Landing } from "../delivery/landing.js";
import type { Outcome } from "./outcome.js";

/** What the runner knows of a work tree. It is kept beside it, where the agent's sandbox does not reach. */
interface Notes {
  /** The commit that the work was made on. */
  base: string;
  /** A later tip that is being merged in, and the commit that stands for it. */
  merging?: { tip: string; target: string };
  /** Where the request's branch was when we last looked, or wrote it. */
  branchAt?: string;
  /** Where we were about to move it. After a crash it may be at either. */
  nextAt?: string;
  /** The branch holds all that is here, so the tree may be reset or removed. */
  isSaved: boolean;
  isSetUp?: boolean;
  /** The files before and after `setup`, where it changed some that are tracked. */
  setupEdit?: { before: string; after: string };
  /** When the first turn began that has not been collected. */
  since?: string;
  /** The agent's last turn, in case that could not be recorded. */
  finished?: { attempt: number; outcome: Outcome };
}

const excluding = (paths: string[]): string => asLines(paths.map((path) => `/${path.replace(/[\\*?[\n]/g, "\\$&")}`));

/** Outside the clone, so that nothing of an agent's is ever in the user's own work tree. */
export const workTreesRoot = ({ env, repo }: Session): string =>
  join(stateHome(env), "work", sha256(repo.commonDir).slice(0, 16));

/** The work trees that this process made, by their folders. Their files can serve another checkout afterwards. */
const madeNow = new Map<string, Checkout>();

export class WorkTree {
  readonly dir: string;
  readonly branch: string;
  private readonly home: string;

  constructor(
    private readonly landing: Landing,
    root: string,
    request: string,
    /** A judge's has none of the clone's records, and its files serve no other checkout afterwards. */
    private readonly isJudges = false,
  ) {
    this.home = join(root, shortId(request));
    this.dir = join(this.home, "tree", checkoutNameFor(landing.session.repo));
    this.branch = workBranchOf(request);
  }

  get git(): GitContext {
    return { cwd: this.dir, env: ownEnvironment(this.landing.session.env) };
  }

  open(): Repo {
    return openRepo(this.dir, this.git.env);
  }

  /** Undefined while there is no work tree. */
  notes(): Notes | undefined {
    if (!existsSync(join(this.home, "config")) || !existsSync(this.dir)) return undefined;
    const path = join(this.home, "notes.json");
    return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : this.notesOfOlderTree();
  }

  note(change: Partial<Notes>): void {
    const path = join(this.home, "notes.json");
    const notes = existsSync(path) || existsSync(join(this.home, "config")) ? this.notes() : undefined;
    writeFileSync(`${path}.new`, JSON.stringify({ ...notes, ...change }));
    renameSync(`${path}.new`, path);
  }

  /** Makes it if need be, and merges `tip` in. Returns the paths in conflict, which are the agent's to resolve. */
  async prepare(tip: string, work: Work | undefined): Promise<string[]> {
    const { session, defaultBranch } = this.landing;
    let notes = this.notes();
    const isBehindItsBranch = notes && work && ![notes.branchAt, notes.nextAt].includes(work.commit);
    if (notes && isBehindItsBranch && !notes.isSaved) this.setAside();
    if (!notes || isBehindItsBranch) await this.create(work ?? { commit: tip, base: tip }, work?.commit);
    else await this.reclaim();
    notes = this.notes() as Notes;

    // Inside, the tip stands for the default branch, so that `git loop` measures the change as we will.
    const ledger = this.isJudges ? undefined : session.ledger.tip();
    const merges = notes.isSaved && notes.base !== tip;
    const start = merges ? (work?.commit ?? tip) : undefined;
    if (start) git(this.git, ["checkout", "--quiet", "--force", "-B", this.branch, start, "--"]);
    git(this.git, ["update-ref", "--stdin"], {
      input: `update refs/heads/${defaultBranch} ${tip}\n${ledger ? `update ${LEDGER_REF} ${ledger}\n` : ""}`,
    });
    if (merges) this.merge(tip, work);
    return notes.merging || merges ? splitNul(git(this.git, ["diff", "--name-only", "--diff-filter=U", "-z"])) : [];
  }

  private merge(tip: string, work: Work | undefined): void {
    const merging = work && { tip, target: graft(this.landing.session.repo, tip, work.base) };
    if (merging) {
      const args = ["merge", "--quiet", "--no-edit", "-m", `Merge ${this.landing.into}`, merging.target];
      const result = runGit(this.git, args);
      if (result.status !== 0 && !resolveCommit(this.git, "MERGE_HEAD")) throw gitFailure(this.git, args, result);
    }
    // What was merged in may need other dependencies.
    this.note({ base: work?.base ?? tip, merging, isSetUp: false, setupEdit: undefined });
  }

  /** Has `run` do the policy's `setup`. Nothing that it makes or changes is the agent's work. Returns `run`'s problem. */
  async setUp<Problem>(run: () => Promise<Problem | undefined>): Promise<Problem | undefined> {
    const others = () => splitNul(git(this.git, ["ls-files", "--others", "--exclude-standard", "--directory", "-z"]));
    const [had, before] = [new Set(others()), this.snapshot().tree];
    const problem = await run();
    await this.reclaim();
    appendFileSync(join(this.dir, ".git/info/exclude"), excluding(others().filter((path) => !had.has(path))));
    const after = this.snapshot().tree;
    const first = this.notes()?.setupEdit?.before ?? before;
    this.note({ isSetUp: !problem, ...(after !== before && { setupEdit: { before: first, after } }) });
    return problem;
  }

  snapshot(): Snapshot {
    return snapshot(this.open(), "work-tree", notCodeIn(this.landing.policy));
  }

  /** What was written here and is not in our ledger, checked again, since the agent could have written the index too. */
  async newRecords(): Promise<Entry[]> {
    const { session, policy } = this.landing;
    const since = this.notes()?.since;
    if (!since) return [];
    const found = await withSession(this.dir, { env: this.git.env }, async (inner) => [
      ...(await read(inner, policy)).records.newest({ since }),
    ]);
    const held = session.ledger.records();
    return found
      .filter(({ id }) => !held.get(id))
      .flatMap((entry) => checkRecord(storedForm(entry)).record ?? [])
      .filter(isKnown)
      .sort(oldestFirst);
  }

  async remove(): Promise<void> {
    // Without this file it is no work tree, however much of it a crash leaves.
    rmSync(join(this.home, "config"), { force: true });
    const checkout = madeNow.get(this.dir);
    madeNow.delete(this.dir);
    if (checkout && !this.isJudges) await giveBack(this.landing.session, checkout);
    await removeTree(this.home);
  }

  /** Git is about to run there with our rights, so it gets our settings back, and loses what a killed git left. */
  async reclaim(): Promise<void> {
    const gitDir = join(this.dir, ".git");
    const refs = [`refs/heads/${this.branch}`, `refs/heads/${this.landing.defaultBranch}`, LEDGER_REF];
    const locks = ["index", "HEAD", "ORIG_HEAD", ...refs].map((name) => `${name}.lock`);
    if (lstatSync(gitDir, { throwIfNoEntry: false })?.isDirectory()) {
      for (const name of ["config", "config.worktree", "commondir", "info/attributes", ...locks])
        rmSync(join(gitDir, name), { force: true, recursive: true });
      copyFileSync(join(this.home, "config"), join(gitDir, "config"));
      const known = existsSync(join(this.home, "notes.json")) ? this.notes()?.base : undefined;
      const args = ["--git-dir", gitDir, "rev-list", "--quiet", "--no-walk", "HEAD", known ?? "HEAD", "--"];
      if (runGit(this.git, args).status === 0) return;
    }
    await this.replaceRepository();
  }

  /** The agent has removed or replaced its repository. Its files are its work all the same. */
  private async replaceRepository(): Promise<void> {
    const { base = "", merging } = this.notes() ?? {};
    const spare = join(this.home, "spare");
    const start = merging?.tip ?? base;
    await removeTree(spare);
    await this.checkOutIn(spare, start);
    await removeTree(join(this.dir, ".git"));
    renameSync(join(spare, ".git"), join(this.dir, ".git"));
    await removeTree(spare);
    this.note({ base: start, merging: undefined, setupEdit: undefined });
  }

  private async create({ commit, base }: Work, branchAt: string | undefined): Promise<void> {
    await this.remove();
    mkdirSync(dirname(this.dir), { recursive: true, mode: 0o700 });
    madeNow.set(this.dir, await this.checkOutIn(this.dir, commit));
    this.note({ base, branchAt, isSaved: true });
    copyFileSync(join(this.dir, ".git/config"), join(this.home, "config.new"));
    renameSync(join(this.home, "config.new"), join(this.home, "config"));
  }

  private async checkOutIn(dir: string, commit: string): Promise<Checkout> {
    const { session } = this.landing;
    const { repo } = session;
    const tree = resolve(repo, `${commit}^{tree}`) ?? commit;
    const { checkout, gaps } = await takeCheckout(session, dir, { tree, commit, listing: new Listing(repo, tree) });
    const [gap] = gaps;
    if (gap) throw couldNot("missing-code", gap.what, "fetch it in this clone, then run again");
    const inside = (path: string) => join(dir, ".git", path);
    for (const folder of ["loop/objects", "info", dirname(`refs/heads/${this.branch}`)])
      mkdirSync(inside(folder), { recursive: true });
    writeFileSync(inside(`refs/heads/${this.branch}`), `${commit}\n`);
    writeFileSync(inside("HEAD"), `ref: refs/heads/${this.branch}\n`);
    appendFileSync(inside("objects/info/alternates"), "../loop/objects\n");
    // It spares the agent's first command a rebuild.
    if (!this.isJudges) copyFileSync(join(repo.stateDir, "index.db"), inside("loop/index.db"));
    const excludes = join(repo.commonDir, "info/exclude");
    writeFileSync(inside("info/exclude"), `${existsSync(excludes) ? readFileSync(excludes, "utf8") : ""}\n`);
    const { name, email } = committerOf(repo);
    const own = `[user]\nname = ${JSON.stringify(name)}\nemail = ${JSON.stringify(email)}\n[core]\nhooksPath = /dev/null\nfsmonitor = false\n[commit]\ngpgSign = false\n[merge]\nff = true\nverifySignatures = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n`;
    appendFileSync(inside("config"), own);
    return checkout;
  }

  /** Someone has changed the branch, and this tree holds files that it lacks. Neither may replace the other. */
  private setAside(): void {
    const place = `${this.home}-${Date.now()}`;
    renameSync(this.home, place);
    this.landing.session.say(
      `warning: ${this.branch} was changed by hand, so the agent's unfinished files are kept in ${place}`,
    );
  }

  /** A night that was under way when git loop was upgraded has work trees without notes. Their default branch was the tip. */
  private notesOfOlderTree(): Notes | undefined {
    const { session, defaultBranch } = this.landing;
    const path = join(this.dir, ".git/refs/heads", defaultBranch);
    const base = existsSync(path) ? /^[\da-f]{40,64}/.exec(readFileSync(path, "latin1"))?.[0] : undefined;
    const branchAt = resolveCommit(session.repo, `refs/heads/${this.branch}`);
    return base ? { base, merging: { tip: base, target: base }, branchAt, isSaved: false, isSetUp: true } : undefined;
  }
}

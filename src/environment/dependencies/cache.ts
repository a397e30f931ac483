// Keeps what an install made, for as long as the manifests and lockfiles are unchanged.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { Listing } from "../../git/listing.js";
import type { Repo } from "../../git/repo.js";
import { splitNul } from "../../git/run.js";
import { copyTree, discard, leadsAway, runProgram, unlock } from "../machine/files.js";
import { additionsTo, type Installed, markOf, marksIn } from "./installed.js";

export const setupCacheDir = (repo: Repo): string => join(repo.stateDir, "setup");

/** Where an install ran, or is to be used, as its commands saw it. */
export interface Location {
  checkout: string;
  home: string;
}

interface Contents extends Location {
  paths: string[];
  /** The files and links that name the location, such as a virtual environment's scripts. */
  tied: string[];
}

/** Beyond this many entries, those that have not been used for a while go. Each holds a whole node_modules. */
const MOST_ENTRIES = 8;
const IN_USE_MS = 6 * 3_600_000;

const installing = new Map<string, Promise<unknown>>();

export class CacheEntry {
  private readonly dir: string;

  constructor(repo: Repo, key: string) {
    this.dir = join(setupCacheDir(repo), key);
  }

  /** What the install left in a sandbox's HOME. */
  get home(): string {
    return join(this.dir, "home");
  }

  exists(): boolean {
    return existsSync(join(this.dir, "contents.json"));
  }

  /** Runs `work` once no other job of this process is at this entry, so that only the first installs. */
  inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = (installing.get(this.dir) ?? Promise.resolve()).then(work);
    installing.set(
      this.dir,
      done.catch(() => {}),
    );
    return done;
  }

  /** `kept` is the folder that holds what the install left in HOME. */
  async save(location: Location, wanted: readonly string[], kept: string | undefined): Promise<void> {
    const { checkout } = location;
    const paths = wanted.filter((path) => !leadsAway(checkout, dirname(path)) && existsSync(join(checkout, path)));
    let draft: string | undefined;
    try {
      mkdirSync(dirname(this.dir), { recursive: true });
      draft = mkdtempSync(`${this.dir}-`);
      for (const path of paths) await copyTree(join(checkout, path), join(draft, "files", path));
      if (kept) await unlock(kept).then(() => copyTree(kept, join(draft as string, "home")));
      const contents: Contents = { ...location, paths, tied: await tiedTo(location, join(draft, "files"), paths) };
      writeFileSync(join(draft, "contents.json"), JSON.stringify(contents));
      renameSync(draft, this.dir);
      await dropOldest(dirname(this.dir));
    } catch {
      // Another run saved it first, or there is no room. Either way this run has what it needs.
      if (draft) await discard(draft);
    }
  }

  /** For the checkout that the entry has just been saved from. */
  markedIn(checkout: string): Installed {
    const { paths } = this.contents();
    return { entry: this.dir, paths, marks: marksIn(checkout, paths) };
  }

  /**
   * Whether a used checkout still has this entry's files, where the tree that it is to hold has none. If so, what was
   * added among them is removed.
   */
  isIn(installed: Installed, checkout: string, listing: Listing): boolean {
    if (installed.entry !== this.dir || !this.exists() || listing.around(installed.paths).length > 0) return false;
    const added = additionsTo(installed, checkout);
    for (const path of added ?? []) rmSync(join(checkout, path), { recursive: true, force: true });
    return added !== undefined;
  }

  /** Puts the files in a checkout, unless it has them as `held`. Without a `home`, they keep the one that they name. */
  async restore(checkout: string, home: string | undefined, held?: Installed): Promise<Installed | undefined> {
    utimesSync(this.dir, new Date(), new Date());
    const contents = this.contents();
    const paths = contents.paths.filter((path) => !leadsAway(checkout, path));
    // Where the tree has files of its own at a path, ours cannot be told from those later.
    const isMixed = !held && paths.some((path) => existsSync(join(checkout, path)));
    // A folder that the tree does not have is swept away, with whatever was installed in it.
    const isHeld = held && paths.every((path) => existsSync(join(checkout, path)));
    if (!isHeld) for (const path of paths) await copyTree(join(this.dir, "files", path), join(checkout, path));
    const moved = (text: string) =>
      text
        .split(contents.home)
        .map((part) => part.split(contents.checkout).join(checkout))
        .join(home ?? contents.home);
    for (const path of contents.tied.filter((each) => !leadsAway(checkout, dirname(each)))) {
      const [from, to] = [join(this.dir, "files", path), join(checkout, path)];
      const stats = lstatSync(from);
      rmSync(to, { force: true });
      if (stats.isSymbolicLink()) symlinkSync(moved(readlinkSync(from)), to);
      else writeFileSync(to, moved(readFileSync(from, "utf8")), { mode: stats.mode, flag: "wx" });
      held?.marks.set(path, markOf(to));
    }
    return isMixed ? undefined : isHeld ? held : { entry: this.dir, paths, marks: marksIn(checkout, paths) };
  }

  /** As `restore`, where an earlier install may still be. */
  async replaceIn(checkout: string, home: string, listing: Listing): Promise<void> {
    for (const path of this.contents().paths)
      if (!leadsAway(checkout, dirname(path)) && listing.around([path]).length === 0)
        await discard(join(checkout, path));
    await this.restore(checkout, home);
  }

  private contents(): Contents {
    return JSON.parse(readFileSync(join(this.dir, "contents.json"), "utf8"));
  }
}

async function tiedTo({ checkout, home }: Location, dir: string, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const links = splitNul((await runProgram("find", [".", "-type", "l", "-print0"], dir)).stdout).filter((path) =>
    [checkout, home].some((top) => readlinkSync(join(dir, path)).startsWith(top)),
  );
  const { stdout } = await runProgram("grep", ["-rlIF", "--null", "-e", checkout, "-e", home, "."], dir).catch(
    (error) => {
      // It exits with 1 when it finds nothing.
      if (error.code === 1) return { stdout: "" };
      throw error;
    },
  );
  return [...links, ...splitNul(stdout)].map((path) => path.slice("./".length));
}

async function dropOldest(dir: string): Promise<void> {
  const entries = readdirSync(dir)
    .map((name) => ({ path: join(dir, name), used: statSync(join(dir, name)).mtimeMs }))
    .sort((a, b) => b.used - a.used);
  for (const { path, used } of entries.slice(MOST_ENTRIES)) {
    if (used > Date.now() - IN_USE_MS) continue;
    rmSync(join(path, "contents.json"), { force: true });
    await discard(path);
  }
}

// Checkouts that are updated instead of made again. In a large repository, writing every file is most of a run's cost.
import { chmodSync, lstatSync, mkdirSync, mkdtempSync, renameSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Runner } from "../evidence/attempt.js";
import { type CheckoutOptions, checkOut, type Gap, type SavedIndex, saveIndex } from "../git/checkout.js";
import type { Listing } from "../git/listing.js";
import type { Installed } from "./dependencies/installed.js";
import { discard } from "./machine/files.js";
import { sweep } from "./machine/strays.js";

/** What we know of a checkout. It is held in memory, where the code that runs in the checkout cannot change it. */
export interface Checkout {
  dir: string;
  index: SavedIndex;
  /** The tree's `.gitattributes` files, which decide how every other file is written. */
  attributes: string;
  installed?: Installed;
}

type Place = Pick<Runner, "repo" | "scratch">;

interface Spares {
  users: number;
  checkouts: Checkout[];
}

const spares = new Map<string, Spares>();

/** On macOS every run can write the user's own temporary folder, so it is no place for another run's files. */
export const checkoutPrefix = ({ scratch }: Place): string =>
  join(scratch ?? (process.platform === "darwin" ? "/tmp" : tmpdir()), "git-loop-verify-");

const keyOf = ({ repo, scratch }: Place): string => `${repo.commonDir}\0${scratch}`;

/** While `work` lasts, a checkout that is given back serves the next tree. */
export async function keepingCheckouts<T>(place: Place, work: () => Promise<T>): Promise<T> {
  const kept = spares.get(keyOf(place)) ?? { users: 0, checkouts: [] };
  spares.set(keyOf(place), kept);
  kept.users++;
  try {
    return await work();
  } finally {
    if (--kept.users === 0) {
      spares.delete(keyOf(place));
      await Promise.all(kept.checkouts.map(({ dir }) => discard(dir)));
    }
  }
}

/** Moves a checkout away for later use, or else removes it. */
export async function giveBack(place: Place, checkout: Checkout): Promise<void> {
  const kept = spares.get(keyOf(place));
  if (!kept || !lstatSync(checkout.dir, { throwIfNoEntry: false })?.isDirectory()) return discard(checkout.dir);
  let dir: string | undefined;
  try {
    dir = mkdtempSync(checkoutPrefix(place));
    chmodSync(checkout.dir, 0o700);
    renameSync(checkout.dir, dir);
    kept.checkouts.push({ ...checkout, dir });
  } catch {
    // It lies on another file system, or the disk is full.
    await Promise.all([checkout.dir, dir].map((each) => each && discard(each)));
  }
}

export interface Wanted extends CheckoutOptions {
  tree: string;
  commit?: string;
  listing: Listing;
  /** Whether what was installed in a spare checkout may stay. */
  keeps?(installed: Installed, dir: string): boolean;
}

/** Puts a tree in `dir`, which must not exist. Nothing is left of whatever the folder was used for before. */
export async function takeCheckout(
  place: Place,
  dir: string,
  { tree, commit, listing, keeps, ...options }: Wanted,
): Promise<{ checkout: Checkout; gaps: Gap[] }> {
  const attributes = listing
    .matching(/(^|\/)\.gitattributes$/)
    .map((path) => `${path} ${listing.entryOf(path)}`)
    .join("\n");
  const free = spares.get(keyOf(place))?.checkouts ?? [];
  // Dependencies take long to copy, so a checkout that has them is left to whoever can use them.
  const [spare] = free.splice(
    free.findLastIndex((each) => Boolean(each.installed) === Boolean(keeps)),
    1,
  );
  let [index, installed]: [SavedIndex?, Installed?] = [];
  if (spare) {
    try {
      renameSync(spare.dir, dir);
      installed = spare.installed && keeps?.(spare.installed, dir) ? spare.installed : undefined;
      await sweep(dir, listing, installed?.paths ?? []);
      index = spare.attributes === attributes ? spare.index : undefined;
    } catch {
      installed = undefined;
      await Promise.all([spare.dir, dir].map(discard));
    }
  }
  mkdirSync(dir, { recursive: true });
  const gaps = await checkOut(place.repo, dir, tree, commit, { ...options, index });
  return { checkout: { dir, index: saveIndex(dir), attributes, installed }, gaps };
}

// What a person has taken from loop/landed. A squash or a cherry-pick leaves no ancestry, so it is told by content.

/** Each line is a path, a NUL, and the text. */
export interface Patch {
  added: readonly string[];
  removed: readonly string[];
}

/** A commit of loop/landed. Times are in seconds. */
export interface LandedChange extends Patch {
  landedAt: number;
  /** The request that it lands. Without one it is somebody's own commit, which is never left out. */
  request?: string;
}

/** A commit that the default branch has gained since. */
export interface MainChange extends Patch {
  /** When it reached the default branch. */
  at: number;
  /** The requests that its message names. */
  requests: readonly string[];
  /** False once it has been rewritten out of the default branch. */
  isHeld: boolean;
}

/** `unsure`: about half of it is on the default branch, and nothing else says whether the person meant to take it. */
export type Fate = "stays" | "merged" | "reverted" | "purged" | "left-out" | "unsure";

const NEARLY_ALL = 0.9;
const HALF = 0.5;

const textOf = (line: string): string => line.slice(line.indexOf("\0") + 1);
const pathOf = (line: string): string => line.slice(0, line.indexOf("\0"));

const without = (lines: readonly string[], others: Iterable<string>): string[] => {
  const set = new Set(others);
  return lines.filter((line) => !set.has(line));
};

/** The lines by which a patch can be known. A closing bracket is in every other commit. */
function marksOf({ added, removed }: Patch): { side: keyof Patch; lines: string[] } {
  const choices = [
    { side: "added", lines: without(added, removed) },
    { side: "removed", lines: without(removed, added) },
  ] as const;
  const telling = choices.map(({ side, lines }) => ({
    side,
    lines: lines.filter((line) => /[\p{L}\d]/u.test(textOf(line))),
  }));
  return [...telling, ...choices].find(({ lines }) => lines.length > 0) ?? { side: "added", lines: [...added] };
}

const shareOf = (lines: readonly string[], others: readonly string[]): number =>
  1 - without(lines, others).length / lines.length;

/** Both lists are oldest first. Returns the fate of each of `landed`. */
export function fatesOf(landed: readonly LandedChange[], main: readonly MainChange[]): Fate[] {
  const index = { added: commitsByLine(main, "added"), removed: commitsByLine(main, "removed") };
  // A squash lacks the lines that one request wrote and a later one replaced.
  const replaced = new Set<string>();
  const original = new Set(landed.flatMap(({ removed }) => removed));
  const fates: Fate[] = [];
  let lastTake = Number.NEGATIVE_INFINITY;

  for (const change of landed.toReversed()) {
    const { side, lines: all } = marksOf(change);
    const lines = all.filter((line) => side === "removed" || !replaced.has(line));
    // What was purged before this landed is why it was landed again.
    const isAbout = (commit: MainChange) => commit.isHeld || commit.at >= change.landedAt;
    const holders = lines.map((line) => index[side].get(line)?.filter(isAbout) ?? []);
    const share = (counts: (commit: MainChange) => boolean) =>
      lines.length === 0 ? Number(all.length > 0) : holders.filter((some) => some.some(counts)).length / lines.length;
    const naming = main.filter((commit) => isAbout(commit) && commit.requests.includes(change.request ?? ""));
    const enough = naming.length > 0 ? HALF : NEARLY_ALL;

    if (share(() => true) >= enough) {
      const isReverted = main.some((commit) => commit.isHeld && undoes(commit, change, original));
      fates.unshift(share(({ isHeld }) => isHeld) < enough ? "purged" : isReverted ? "reverted" : "merged");
      for (const line of change.removed) replaced.add(line);
      // Taking somebody's own commit says nothing of the night's work.
      if (change.request) lastTake = holders.reduce((last, some) => Math.max(last, some[0]?.at ?? last), lastTake);
    } else fates.unshift(change.request && share(() => true) >= HALF ? "unsure" : "stays");
    lastTake = naming.reduce((last, { at }) => Math.max(last, at), lastTake);
  }

  const wasSeen = ({ request, landedAt }: LandedChange) => request !== undefined && landedAt <= lastTake;
  return fates.map((fate, at) =>
    (fate === "stays" || fate === "unsure") && wasSeen(landed[at] as LandedChange) ? "left-out" : fate,
  );
}

function commitsByLine(main: readonly MainChange[], side: keyof Patch): Map<string, MainChange[]> {
  const index = new Map<string, MainChange[]>();
  for (const commit of main)
    for (const line of new Set(commit[side])) index.set(line, [...(index.get(line) ?? []), commit]);
  return index;
}

/** An edit takes the lines away too, and differs in that it writes new ones. `original` are the lines from before the night. */
function undoes(commit: MainChange, change: Patch, original: ReadonlySet<string>): boolean {
  const { side, lines } = marksOf(change);
  if (shareOf(lines, commit[side === "added" ? "removed" : "added"]) < NEARLY_ALL) return false;
  const paths = new Set(lines.map(pathOf));
  return commit.added.every((line) => !paths.has(pathOf(line)) || original.has(line));
}

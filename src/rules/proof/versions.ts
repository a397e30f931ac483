import type { Source } from "../syntax/tree.js";

/** A changed file, as the base and the change have it. A side that lacks the file, or cannot read it, is undefined. */
export interface Versions {
  path: string;
  before?: Source;
  after?: Source;
}

/** The items of `these` beyond those of `those`. Several can be equal, as tests can share a name, so they are counted. */
export function surplus(these: readonly string[], those: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of those) counts.set(name, (counts.get(name) ?? 0) + 1);
  return these.filter((name) => {
    const left = counts.get(name) ?? 0;
    counts.set(name, left - 1);
    return left <= 0;
  });
}

export const linesOf = (source: Source | undefined): string[] => source?.text.split("\n") ?? [];

export const addedLines = ({ before, after }: Versions): string[] => surplus(linesOf(after), linesOf(before));

/** At most `most` of these, from all over. */
export const sampleOf = <T>(items: readonly T[], most: number): T[] =>
  items.filter((_, at) => at % Math.ceil(items.length / most) === 0);

// How often the forge is asked. One list shows which pull requests have changed. CI does not show there, so each poll
// also looks at the few that have waited longest.

/** Each call is followed by this much quiet, which makes 240 calls an hour. GitHub allows a user 5,000. */
const QUIET_MS = 15_000;
/** A burst, such as a run's first poll, is not made up for: comments must still be heard soon. */
const LONGEST_MS = 90_000;
const LOOKS = 2;

export const restAfter = (calls: number): number => Math.min(Math.max(calls, 1) * QUIET_MS, LONGEST_MS);

/** Of a commit's CI, or of an issue that is to bring an answer. Times are in milliseconds. */
export interface Look {
  firstAt: number;
  lastAt: number;
  /** Something there is still under way. */
  isPending: boolean;
}

/** CI that has ended can be run again, or start late. The longer it has been quiet, the less often it is looked at. */
const isDue = (look: Look | undefined, now: number): boolean =>
  !look || look.isPending || now - look.lastAt >= (now - look.firstAt) / 2;

/** Those to look at in this poll. A run's first poll looks at all, since it may be the only one. */
export function dueAmong<T>(
  all: readonly T[],
  lookOf: (item: T) => Look | undefined,
  now: number,
  isFirst: boolean,
): T[] {
  // A quiet one gives way to those under way for five minutes.
  const rank = (look: Look | undefined) => (look ? look.lastAt + (look.isPending ? 0 : 300_000) : 0);
  const due = all.filter((item) => isDue(lookOf(item), now)).sort((a, b) => rank(lookOf(a)) - rank(lookOf(b)));
  return isFirst ? due : due.slice(0, LOOKS);
}

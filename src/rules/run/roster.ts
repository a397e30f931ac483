// Which of several agents takes a turn. They are in order of preference.

/** By name: when its limit ends, in milliseconds. One that was refused never comes back. */
export type Down = ReadonlyMap<string, number>;

export const REFUSED = Number.POSITIVE_INFINITY;

/** The first that is up, or else the one that is back soonest. `last` goes to the end of the line. */
export function chooseAgent(names: readonly string[], down: Down, now: number, last?: string): string | undefined {
  const backAt = (name: string) => Math.max(down.get(name) ?? now, now);
  const order = [...names.filter((name) => name !== last), ...names.filter((name) => name === last)];
  return order.reduce<string | undefined>(
    (best, name) => (best === undefined || backAt(name) < backAt(best) ? name : best),
    undefined,
  );
}

/** How long until another than `failed` can take over. Undefined if none ever can. */
export function spareInMs(names: readonly string[], down: Down, now: number, failed: string): number | undefined {
  const soonest = Math.min(...names.filter((name) => name !== failed).map((name) => down.get(name) ?? now));
  return soonest === REFUSED ? undefined : Math.max(soonest - now, 0);
}

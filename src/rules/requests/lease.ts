import type { Policy } from "../../policy/policy.js";
import type { Entry } from "../../records/record.js";
import { fold } from "../../text/plain.js";
import { sameName } from "../actors.js";

export type Event = Entry<"event">;

/** Two clones may each record the same comment, or the same failed job. `events` are oldest first. */
export function withoutRepeats<E extends Pick<Event, "body">>(events: E[]): E[] {
  const seen = new Set<string>();
  return events.filter(({ body: { refs } }) => {
    const isNew = !refs?.length || refs.some((ref) => !seen.has(ref));
    for (const ref of refs ?? []) seen.add(ref);
    return isNew;
  });
}

export const leaseOf = (policy: Policy): string => policy.config.requests?.lease ?? "1h";

/** Agents often share a name, so a taker is a name in one work tree. */
export interface Taker {
  name: string;
  place?: string;
}

export const takerOf = ({ actor, body }: Event): Taker => ({ name: actor.name, place: body.place });

export const sameTaker = (a: Taker, b: Taker): boolean =>
  sameName(a.name, b.name) && (a.place === b.place || !a.place || !b.place);

/** As `other` is to be told of them. */
export const takerText = (taker: Taker, other: Taker): string =>
  sameName(taker.name, other.name) ? `${taker.name} in another work tree` : taker.name;

export interface Hold {
  /** The winning take. */
  take: Event;
  round: number;
  /** When the lease ends, or ended. */
  until: string;
  released: boolean;
}

export const roundOf = ({ body }: Event): number => body.round ?? 1;

/** The releases seen so far, as the latest round that each taker gave up. */
class Releases {
  private readonly rounds = new Map<string, number>();

  add(release: Event): void {
    const name = fold(release.actor.name);
    for (const key of [JSON.stringify([name]), JSON.stringify([name, release.body.place || null])])
      this.rounds.set(key, Math.max(this.rounds.get(key) ?? 0, roundOf(release)));
  }

  /** Whether its taker, in the sense of `sameTaker`, gave up its round or a later one. */
  covers(take: Event): boolean {
    const [name, { place }] = [fold(take.actor.name), take.body];
    const keys = place
      ? [
          [name, place],
          [name, null],
        ]
      : [[name]];
    return keys.some((key) => (this.rounds.get(JSON.stringify(key)) ?? 0) >= roundOf(take));
  }
}

/** `git loop run` counts its attempts itself, so a take that it gives back is as if it had not been made. `events` are oldest first. */
export function standingTakes(events: readonly Event[]): Event[] {
  const voids = events.filter(({ body }) => body.kind === "release" && body.voids);
  const takes = events.filter(({ body }) => body.kind === "take");
  if (voids.length === 0) return takes;
  const since = new Releases();
  const stands = (take: Event) => {
    for (let last = voids.at(-1); last && last.at >= take.at; last = voids.at(-1)) since.add(voids.pop() ?? last);
    return !since.covers(take);
  };
  return takes.reverse().filter(stands).reverse();
}

/**
 * The earliest take of the latest round wins. A taker starts a new round only on seeing the last one end, so a wrong
 * clock can win a tie but cannot bring an old holder back. `events` are oldest first.
 */
export function holdOf(events: readonly Event[]): Hold | undefined {
  const takes = standingTakes(events);
  const round = takes.reduce((latest, take) => Math.max(latest, roundOf(take)), 1);
  const take = takes.find((each) => roundOf(each) === round);
  if (!take) return undefined;
  const own = events.filter((event) => roundOf(event) === round && sameTaker(takerOf(event), takerOf(take)));
  const release = own.find(({ body }) => body.kind === "release" && !body.voids);
  const until = release?.at ?? own.findLast(({ body }) => body.until)?.body.until ?? take.at;
  return { take, round, until, released: release !== undefined };
}

/** Those who took it and do not hold it, unless they have given it up since. */
export function losersOf(events: readonly Event[], hold: Hold | undefined): Taker[] {
  if (!hold || hold.released) return [];
  const releases = new Releases();
  for (const event of events) if (event.body.kind === "release" && !event.body.voids) releases.add(event);
  const lost = standingTakes(events).filter(
    (take) => !sameTaker(takerOf(take), takerOf(hold.take)) && !releases.covers(take),
  );
  return [...new Map(lost.map(takerOf).map((taker) => [`${taker.place} ${taker.name}`, taker])).values()];
}

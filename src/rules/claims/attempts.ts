// Claims by one actor under one title are attempts at the same work. Any number of them can have the same time, and
// putting those in order costs as much as reading them all, so each answer is worked out once.
import { workKey } from "../../records/keys.js";
import type { Entry } from "../../records/record.js";
import { memo } from "../memo.js";
import { first, type Records } from "../world.js";

export function latestAttempt(records: Records, claim: Entry<"claim">): string {
  const key = workKey(claim);
  return memo({ records }, `latest ${key}`, () => first(records.newest({ key, type: "claim" }), 1)[0]?.id) ?? claim.id;
}

/** None, or one. */
export function previousAttempt(records: Records, claim: Entry<"claim">): string[] {
  const key = workKey(claim);
  const before = memo({ records }, `before ${claim.at} ${key}`, () => {
    const ids: string[] = [];
    for (const { id, at } of records.newest({ key, type: "claim", until: claim.at })) {
      ids.push(id);
      if (at < claim.at) break;
    }
    return new Map(ids.map((id, place) => [id, ids.slice(place + 1, place + 2)]));
  });
  return before.get(claim.id) ?? [...before.keys()].slice(0, 1);
}

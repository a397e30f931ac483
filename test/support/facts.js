// Observations in memory, and a second, naive reading of them to hold the real one against.

import { claimState } from "../../src/rules/claims/claims.ts";
import { placed } from "../../src/rules/facts/change.ts";
import { standingIn } from "../../src/rules/facts/standing.ts";
import { record, worldOf } from "./records.js";

export const HUMAN = { name: "lead", kind: "human" };

/** An observation of service/api by a writer who has seen exactly `seen`. */
export function observed(seen, fields, { by, at, key, ...more } = {}) {
  const body = { entity: "service/api", fields, ...more };
  const world = worldOf(seen);
  return record("observation", placed(world, standingIn(world, body.entity), body), { by, at, key });
}

export const DELIBERATE = { deliberate: true, why: "checked by hand" };

/** What docs/facts.md says that honest writers' records mean, with no index, key or view. */
export function replay(records, entity) {
  const observations = records.filter(({ type }) => type === "observation");
  const names = new Set([entity.toLowerCase()]);
  for (const _ of observations) {
    for (const { body } of observations.filter(({ body }) => body.alias)) {
      const pair = [body.entity.toLowerCase(), body.alias.toLowerCase()];
      if (pair.some((name) => names.has(name))) for (const name of pair) names.add(name);
    }
  }
  const mine = observations.filter(({ body }) => names.has(body.entity.toLowerCase()));
  const world = worldOf(records);
  const isVerified = (id) => records.some((claim) => claim.id === id && claimState(world, claim).status === "verified");
  const rank = ({ body, actor, at }) =>
    [+isVerified(body.because), +!!body.deliberate, +(actor.kind === "human"), at].join();
  const written = ({ body }) => [...Object.keys(body.fields), ...(body.cleared ?? [])];
  const fact = { fields: {}, contested: [] };
  for (const field of [...new Set(mine.flatMap(written))].sort()) {
    const heads = mine
      .filter(
        (each) => written(each).includes(field) && !mine.some(({ body }) => body.replaces?.[field]?.includes(each.id)),
      )
      .sort((a, b) => (rank(a) === rank(b) ? (a.id < b.id ? -1 : 1) : rank(a) > rank(b) ? -1 : 1));
    const values = heads.map(({ body }) => body.fields[field]);
    if (values[0] !== undefined) fact.fields[field] = values[0];
    if (new Set(values).size > 1) fact.contested.push(field);
  }
  return fact;
}

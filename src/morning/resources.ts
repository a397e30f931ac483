// Everything that the page can show, by name. The server answers with these, and the report carries them.

import { badInput } from "../errors.js";
import { resolveRecord } from "../rules/ids.js";
import { withChanged } from "../session/facts/read.js";
import { claimsOf } from "./claims.js";
import { detailOf, type Source } from "./detail.js";
import { type DiffLimits, diffOf, WHOLE } from "./diff.js";
import { factsOf } from "./facts.js";
import { latestVerdicts } from "./findings.js";
import type { Code, Morning } from "./model.js";
import { morningOf } from "./night.js";
import { tracksOf } from "./tracks.js";

export const DEFAULT_SINCE = "24h";

/** `since` is a time. `showsExam` is only for a person's own page. */
export function resourcesOf(source: Source, since: string, showsExam = false) {
  const { world, outlook, session } = source;
  return {
    night: () => withChanged(session, (changed) => morningOf(world, outlook, since, changed)),
    request: (id: string) => detailOf(source, resolveRecord(world.records, id, "request"), showsExam),
    diff(id: string, code: Code, limits: DiffLimits = WHOLE) {
      const entry = resolveRecord(world.records, id);
      if (!session || (entry.type !== "request" && entry.type !== "claim"))
        throw badInput("no-diff", "only a request or a claim in a clone has a diff", `git loop show ${id}`);
      return diffOf(session, code, latestVerdicts(world, entry), limits);
    },
    /** What needs a person is listed however old it is. */
    claims: ({ attention }: Morning, limit?: number) =>
      claimsOf(
        world,
        session,
        attention.flatMap(({ name, items }) => (name === "pending" ? [] : items.map(({ id }) => id))),
        limit,
      ),
    tracks: () => tracksOf(world),
    facts: () => withChanged(session, (changed) => factsOf(world, changed)),
  };
}

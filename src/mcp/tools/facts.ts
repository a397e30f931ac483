import { z } from "zod";
import { badInput } from "../../errors.js";
import { blame, get, query } from "../../session/facts/read.js";
import { correct, set } from "../../verbs/set.js";
import { APPENDS, flag, READS, text, texts, tool, worktree } from "../tool.js";

export const factTools = [
  tool({
    name: "get_facts",
    description:
      "Read what is known of one `entity`, or search the entities of one `type`. Lessons are kept under the types " +
      "`failure` and `rule`. Do not rely on a field that is listed as `contested` or `stale` without checking it.",
    input: z.strictObject({
      entity: text("As type/name, such as service/api.").optional(),
      provenance: flag("With `entity`: who wrote each value, on what grounds, and what it beat."),
      type: text("In place of `entity`: the type to search.").optional(),
      where: texts("With `type`: conditions such as port=8080 or owner~plat."),
      search: text("With `type`: words that must all appear.").optional(),
      path: texts("With `type`: only what concerns these files or directories."),
      limit: z.int().min(1).max(100).default(20),
      worktree,
    }),
    annotations: READS,
    run: ({ entity, provenance, type, worktree, ...filter }, { perform }) =>
      perform(
        (session) => {
          if (entity !== undefined && type === undefined) return (provenance ? blame : get)(session, { entity });
          if (type !== undefined && entity === undefined) return query(session, { type, ...filter });
          throw badInput("usage", "get_facts takes an entity or a type", "give one of the two");
        },
        { worktree },
      ),
  }),
  tool({
    name: "set_facts",
    description:
      "Record something that you found out and that later work will need. Say how it can go out of date, with `path` " +
      "or `expires`. A value that was verified or corrected is replaced only if you give `why`.",
    input: z.strictObject({
      entity: text("As type/name, such as service/api."),
      fields: z.looseObject({}).optional().describe("Field names and their JSON values."),
      unset: texts("Fields to clear."),
      because: text("The id of the claim or other record behind it.").optional(),
      path: texts("Files, directories or globs: the values go stale when these change."),
      expires: text("A time, or a duration such as 30d.").optional(),
      expect: text("The `version` that get_facts gave: refuse if the entity has changed since.").optional(),
      why: text("Makes this a deliberate correction, for this reason.").optional(),
      worktree,
    }),
    annotations: APPENDS,
    run: ({ why, worktree, ...options }, { perform }) =>
      perform((session) => (why === undefined ? set(session, options) : correct(session, { ...options, why })), {
        worktree,
      }),
  }),
];

import { badInput } from "../errors.js";
import { written } from "../render/record.js";
import { requireVersion } from "../rules/facts/change.js";
import { type Observation, requireEntityName } from "../rules/facts/names.js";
import { standingIn } from "../rules/facts/standing.js";
import { resolveId } from "../rules/ids.js";
import { requireOwnKey } from "../session/actor.js";
import { observerFor } from "../session/facts/observer.js";
import type { Session } from "../session/session.js";
import { recordingRefusals, write } from "../session/write.js";
import { parseWhen } from "../text/time.js";
import { fields, type Given, text } from "./define/options.js";
import { tool, verb } from "./define/verb.js";

const takes = {
  entity: text("entity", "as type/name, such as service/api", { required: true, offers: "entity" }),
  fields: fields("field=value", "field names and their JSON values"),
  unset: text("field", "clear a field", { many: true }),
  because: text("id", "the claim or other record behind it", { offers: ["claim"] }),
  expect: text("id", "refuse if the entity has changed since this record, or this version from get"),
  expires: text("when", "stale from this time, or after a duration such as 30d"),
  path: text("path", "stale once these files change: a file, directory or glob", { many: true }),
};
type SetOptions = Given<typeof takes>;

export const set = (session: Session, options: SetOptions): Promise<Observation> =>
  recordingRefusals(session, "set", ["credential"], () => observe(session, options, {}));

/** As `set`, and it also replaces a verified or corrected value. */
export async function correct(session: Session, options: SetOptions & { why: string }): Promise<Observation> {
  const { why } = options;
  if (!why?.trim())
    throw badInput("usage", "a correction needs a reason", 'git loop correct ENTITY FIELD=VALUE --why "<reason>"');
  return recordingRefusals(session, "correct", ["credential"], () =>
    observe(session, options, { deliberate: true, why }),
  );
}

async function observe(
  session: Session,
  options: SetOptions,
  marks: { deliberate?: true; why?: string },
): Promise<Observation> {
  const { entity, unset = [], expect, because, path = [] } = options;
  requireEntityName(entity);
  const fields = Object.fromEntries(Object.entries(options.fields ?? {}).filter(([, value]) => value !== undefined));
  const expires = options.expires === undefined ? undefined : parseWhen(options.expires, session.now(), "future");
  const watching = path.length > 0 ? await import("../session/facts/watch.js") : undefined;
  const watch = watching?.watchOf(
    session,
    path.map((each) => watching.fromTop(session, each)),
  );
  const observer = await observerFor(session, [entity]);
  const [observation] = await write<"observation">(session, (world, writer) => {
    requireOwnKey(world.policy, writer);
    if (expect !== undefined) requireVersion(world, standingIn(world, entity), entity, expect);
    const body = {
      entity,
      fields,
      cleared: unset.length > 0 ? [...new Set(unset)] : undefined,
      because: because === undefined ? undefined : resolveId(world.records, because),
      expires: expires?.toISOString(),
      watch,
      ...marks,
    };
    return [observer(world, writer)(body)];
  });
  return observation as Observation;
}

export default verb({
  name: "set",
  summary: "record facts about an entity",
  details:
    "An entity is type/name. A value is JSON where it reads as JSON, and text otherwise. The write replaces the " +
    "values that this clone can see, but never one that is verified or was corrected: that takes git loop correct.",
  takes,
  args: ["entity", "fields"],
  examples: ["set service/api port=8080 owner=payments --path deploy/api.yaml", "set service/api --unset owner"],
  run: set,
  text: written,
  mcp: tool({
    name: "set_facts",
    effect: "appends",
    description:
      "Record something that you found out and that later work will need. Say how it can go out of date, with `path` " +
      "or `expires`. A value that was verified or corrected is replaced only if you give `why`.",
    takes: { ...takes, why: text("text", "makes this a deliberate correction, for this reason") },
    run: (session, { why, ...given }) =>
      why === undefined ? set(session, given) : correct(session, { ...given, why }),
  }),
});

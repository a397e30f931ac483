import { badInput } from "../errors.js";
import { requireVersion } from "../rules/facts/change.js";
import { type Observation, requireEntityName } from "../rules/facts/names.js";
import { standingIn } from "../rules/facts/standing.js";
import { resolveId } from "../rules/ids.js";
import { requireOwnKey } from "../session/actor.js";
import { observerFor } from "../session/facts/observer.js";
import type { Session } from "../session/session.js";
import { recordingRefusals, write } from "../session/write.js";
import { parseWhen } from "../text/time.js";

export interface SetOptions {
  /** type/name */
  entity: string;
  /** Any JSON values. */
  fields?: Record<string, unknown>;
  /** Fields to clear. */
  unset?: string[];
  /** Refuse if the entity has changed since this record, or this `version` of `get`. */
  expect?: string;
  /** The claim or other record behind it. */
  because?: string;
  /** A time, or a duration such as "30d". */
  expires?: string;
  /** Files, directories or globs: the values go stale when they change. */
  path?: string[];
}

export interface CorrectOptions extends SetOptions {
  why: string;
}

export const set = (session: Session, options: SetOptions): Promise<Observation> =>
  recordingRefusals(session, "set", ["credential"], () => observe(session, options, {}));

/** As `set`, and it also replaces a verified or corrected value. */
export async function correct(session: Session, options: CorrectOptions): Promise<Observation> {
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

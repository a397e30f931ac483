// Makes observations of what a writer wants to say. `set`, `correct` and `add` all go through here.
import { badInput } from "../../errors.js";
import type { ObservationBody } from "../../generated/types.js";
import { resolveCommit } from "../../git/refs.js";
import { jsonProblem } from "../../records/validate.js";
import { placed, standingAfter } from "../../rules/facts/change.js";
import { decisionsOf, valuesOf } from "../../rules/facts/decide.js";
import { spellingsOf } from "../../rules/facts/fact.js";
import { requireSimpleGlobs } from "../../rules/facts/glob-limit.js";
import { namesOf, type Observation, typeOf } from "../../rules/facts/names.js";
import { brokenSchema, type EntitySchema, requireGrounds, schemaProblem } from "../../rules/facts/schema.js";
import { fieldsOf, type Standing, standingIn } from "../../rules/facts/standing.js";
import { namedPaths } from "../../rules/facts/view.js";
import type { World } from "../../rules/world.js";
import { fold } from "../../text/plain.js";
import { describeProblem } from "../../text/problems.js";
import type { Writer } from "../actor.js";
import type { Session } from "../session.js";
import { stamper } from "../write.js";
import { currentSchemaFiles, schemaOf } from "./schemas.js";

/** Each call sees what the calls before it made. */
export type Observe = (body: ObservationBody, about?: string[]) => Observation;

/** Reads what writing to these entities needs, which cannot be done under the lock. */
export async function observerFor(
  session: Session,
  entities: readonly string[],
): Promise<(world: World, writer: Writer) => Observe> {
  const files = currentSchemaFiles(session);
  const schemas = new Map<string, EntitySchema | undefined>();
  for (const type of new Set(entities.map(typeOf))) schemas.set(type, await schemaOf(session, files, type));
  const revision = resolveCommit(session.repo, "HEAD");

  return (world, writer) => {
    const stamp = stamper(session, writer, world.now);
    const touched = new Map<string, Standing>();
    return (said, about) => {
      refuseMalformed(said);
      requireSimpleGlobs([...namedPaths(said.entity, said.fields), ...(said.watch?.paths ?? [])]);
      const names = namesOf(world, said.entity);
      const standing = touched.get(names.folded[0]) ?? standingIn(world, said.entity, names);
      const entity = spellingsOf(standing, said.entity).find((name) => fold(name) === fold(said.entity)) ?? said.entity;
      const schema = schemas.get(typeOf(entity));
      const problem = schema && schemaProblem(schema, said, valuesOf(decisionsOf(world, standing.writes)));
      if (schema && problem) throw brokenSchema(schema, entity, problem);
      if (schema && !schema.file && typeOf(entity) === "rule")
        requireGrounds(world, said, (name) => touched.has(fold(name)));

      const rules = [...(schema?.merge ?? [])].filter(([field]) => Object.hasOwn(said.fields, field));
      const merge = rules.length > 0 ? Object.fromEntries(rules) : undefined;
      const body = placed(world, standing, { revision, merge, ...said, entity });
      const observation = stamp<"observation">({ type: "observation", about, body });
      touched.set(names.folded[0], standingAfter(standing, observation));
      return observation;
    };
  };
}

/** Past 2^53 a whole number has already lost digits. From 1e21 on, it was meant as a float. */
const isRounded = (value: unknown): boolean =>
  typeof value === "number"
    ? Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21
    : typeof value === "object" && value !== null && Object.values(value).some(isRounded);

function refuseMalformed(body: ObservationBody): void {
  const problem = jsonProblem(body.fields, 3);
  if (problem) throw badInput("invalid-fact", `${body.entity}: ${describeProblem(problem)}`, "nothing was stored");
  const rounded = Object.entries(body.fields).find(([, value]) => isRounded(value));
  if (rounded)
    throw badInput("invalid-fact", `${rounded[0]} holds a number too long to keep exactly`, "put it in quotes");
  const fields = fieldsOf({ body });
  const both = body.cleared?.find((field) => Object.hasOwn(body.fields, field));
  if (both !== undefined) throw badInput("usage", `${both} is both set and cleared`, "do one or the other");
  if (fields.length === 0) throw badInput("usage", "there is no field to write", "give FIELD=VALUE, or --unset FIELD");
  if (fields.some((field) => !field || field !== field.trim())) {
    throw badInput("usage", "a field's name cannot be blank, or start or end with a space", "give FIELD=VALUE");
  }
}

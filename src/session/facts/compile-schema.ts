// Loads ajv and the YAML parser: import this file on use.
import type { AnySchema, Options } from "ajv";
import formats from "ajv-formats";
import { LoopError, messageOf } from "../../errors.js";
import type { MergeRule } from "../../generated/types.js";
import { isObject } from "../../records/validate.js";
import type { EntitySchema } from "../../rules/facts/schema.js";
import { allProblems, firstProblem, type Problem, problemInFile, type Validator } from "../../text/problems.js";
import { parseYaml } from "../../text/yaml.js";

const MERGE_RULES: readonly unknown[] = ["union", "max", "min"];

async function ajvFor(dialect: string, options: Options) {
  if (dialect.includes("2020-12")) return new (await import("ajv/dist/2020.js")).Ajv2020(options);
  if (dialect.includes("2019-09")) return new (await import("ajv/dist/2019.js")).Ajv2019(options);
  return new (await import("ajv")).Ajv(options);
}

/** Reads a user's JSON Schema, or throws an error that names the file, the line and the field. */
export async function compileSchema(text: string, file: string, say: (line: string) => void): Promise<EntitySchema> {
  const [document, second] = parseYaml(text, file);
  const fail = (problem: Problem, line = document?.lineOf(problem.path) ?? 1) =>
    problemInFile("bad-schema", file, line, problem, "an entity's schema is JSON Schema: draft-07, 2019-09 or 2020-12");
  if (second) throw fail({ path: [], message: "a schema is one YAML document" }, second.lineOf([]));
  if (!isObject(document?.value)) throw fail({ path: [], message: "a schema must be an object" });
  const { $schema = "draft-07", $async: _, ...schema } = document.value;
  if (!/draft-0[67]|2019-09|2020-12/.test(String($schema)))
    throw fail({ path: ["$schema"], message: "is not supported" });

  // JSON Schema allows unknown keywords, but one is most often a misspelling that would enforce nothing.
  const warnings = new Set<string>();
  const warn = (message: unknown) => /keyword: "x-/.test(String(message)) || warnings.add(String(message));
  const ajv = await ajvFor(String($schema), {
    allErrors: true,
    verbose: true,
    ownProperties: true,
    validateSchema: false,
    strict: false,
    strictSchema: "log",
    logger: { log: warn, warn, error: warn },
  });
  (formats.default ?? formats)(ajv);
  let validate: Validator;
  try {
    const problem = firstProblem(ajv.getSchema(String(ajv.defaultMeta())) as Validator, schema);
    if (problem) throw fail(problem);
    validate = ajv.compile(schema as AnySchema) as Validator;
  } catch (error) {
    throw error instanceof LoopError ? error : fail({ path: [], message: messageOf(error) });
  }
  for (const warning of warnings) say(`warning: ${file}: ${warning.replace("strict mode: ", "")}`);

  const merge = new Map<string, MergeRule>();
  for (const [field, property] of Object.entries(schema.properties ?? {})) {
    const rule: unknown = property?.["x-loop-merge"];
    if (rule === undefined) continue;
    const path = ["properties", field, "x-loop-merge"];
    if (!MERGE_RULES.includes(rule)) throw fail({ path, message: `must be one of ${MERGE_RULES.join(", ")}` });
    merge.set(field, rule as MergeRule);
  }
  return { file, problems: (fields) => allProblems(validate, fields), merge };
}

// Finds the schema of a type of entity.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { badInput } from "../../errors.js";
import { stagedPaths } from "../../git/contents.js";
import { resolveCommit } from "../../git/refs.js";
import { fileAt, filesAt } from "../../git/trees.js";
import { SCHEMAS_DIR } from "../../policy/policy.js";
import type { EntitySchema } from "../../rules/facts/schema.js";
import { decode } from "../../text/decode.js";
import { fold } from "../../text/plain.js";
import { allProblems } from "../../text/problems.js";
import type { Session } from "../session.js";

const MAX_SCHEMA_BYTES = 1024 * 1024;

/** Where schema files are read from. */
export interface SchemaFiles {
  paths: string[];
  bytes(path: string): Uint8Array | undefined;
}

/** The type that a file defines, if it is a schema. */
export function typeDefinedBy(path: string): string | undefined {
  const name = path.startsWith(`${SCHEMAS_DIR}/`) && /^([^/]+)\.(json|ya?ml)$/.exec(path.slice(SCHEMAS_DIR.length + 1));
  return name ? fold(name[1] ?? "") : undefined;
}

const tooLarge = (file: string) => badInput("bad-schema", `${file} is larger than 1 MiB`, "is it the right file?");

/** The work tree's; in a bare repository, HEAD's. */
export function currentSchemaFiles({ repo }: Session): SchemaFiles {
  const { workTree } = repo;
  if (!workTree) {
    const files = resolveCommit(repo, "HEAD") ? filesAt(repo, "HEAD", SCHEMAS_DIR) : [];
    return { paths: files.map(({ path }) => path), bytes: (path) => fileAt(repo, "HEAD", path) };
  }
  const dir = join(workTree, SCHEMAS_DIR, "/");
  return {
    paths: existsSync(dir) ? readdirSync(dir).map((name) => `${SCHEMAS_DIR}/${name}`) : [],
    bytes(path) {
      if (statSync(join(workTree, path)).size > MAX_SCHEMA_BYTES) throw tooLarge(path);
      return readFileSync(join(workTree, path));
    },
  };
}

export const stagedSchemaFiles = ({ repo }: Session): SchemaFiles => ({
  paths: stagedPaths(repo, SCHEMAS_DIR),
  bytes: (path) => fileAt(repo, "", path),
});

/** The project's own schema for a folded type, else the built-in one, else undefined: the type takes any fields. */
export async function schemaOf(session: Session, files: SchemaFiles, type: string): Promise<EntitySchema | undefined> {
  const [file, twin] = files.paths.filter((path) => typeDefinedBy(path) === type).sort();
  if (twin) throw badInput("bad-schema", `${file} and ${twin} both define the type ${type}`, "remove one of them");
  const bytes = file === undefined ? undefined : files.bytes(file);
  if (file && bytes) {
    if (bytes.length > MAX_SCHEMA_BYTES) throw tooLarge(file);
    return (await import("./compile-schema.js")).compileSchema(decode(bytes, file), file, session.say);
  }
  if (type !== "failure" && type !== "rule") return undefined;
  const validate = (await import("../../generated/entity-validators.js"))[type];
  return { file: undefined, problems: (fields) => allProblems(validate, fields), merge: new Map() };
}

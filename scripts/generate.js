// Turns schemas/ into src/generated/: TypeScript types and validators that run without loading ajv.
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import { compile } from "json-schema-to-typescript";
import { pageAssets } from "./page.js";
import { tokenShapes } from "./token-shapes.js";

const filesUnder = (dir) =>
  readdirSync(dir, { recursive: true })
    .filter((name) => /\.(json|ts)$/.test(name))
    .sort()
    .map((name) => join(dir, name));
const emit = (name, text) => writeFileSync(join("src/generated", name), text);

const recordTypes = readdirSync("schemas")
  .filter((name) => name.endsWith(".json"))
  .map((name) => name.slice(0, -".json".length));

function emitValidators(name, exports, options) {
  const ajv = new Ajv({
    schemas: filesUnder("schemas").map((file) => JSON.parse(readFileSync(file, "utf8"))),
    code: { source: true, esm: true },
    allowUnionTypes: true,
    strictTypes: false,
    inlineRefs: false,
    ...options,
  });
  // ajv refers to its few helpers with require(), even in a module.
  const helpers = [];
  const code = standalone(ajv, exports).replace(/require\(("[^"]+)"\)\.default/g, (_, path) => {
    helpers.push(`import helper${helpers.length} from ${path}.js";\n`);
    return `(helper${helpers.length - 1}.default ?? helper${helpers.length - 1})`;
  });
  const names = Object.keys(exports);
  emit(`${name}.js`, `${helpers.join("")}${code}\nexport default { ${names.join(", ")} };\n`);
  const declarations = names.map((key) => `export const ${key}: Validator;\n`);
  const all = `declare const all: Record<"${names.join('" | "')}", Validator>;\nexport default all;\n`;
  emit(`${name}.d.ts`, `import type { Validator } from "../text/problems.js";\n${declarations.join("")}${all}`);
}

async function emitTypes() {
  const object = (entries) => ({
    type: "object",
    required: entries.map(([name]) => name),
    properties: Object.fromEntries(entries),
  });
  const bodies = object(recordTypes.map((type) => [type, { $ref: `${type}.json#/properties/body` }]));
  const root = object([
    ["bodies", { title: "Bodies", ...bodies }],
    ["signature", { $ref: "parts/envelope.json#/properties/sigs/items" }],
    ["actor", { $ref: "parts/common.json#/definitions/actor" }],
    ["config", { $ref: "policy/policy.json" }],
    ["plan", { $ref: "ci/plan.json" }],
    ["results", { $ref: "ci/results.json" }],
  ]);
  // Conditions narrow what is valid, but a type needs only the shape.
  const shapeOnly = (file) =>
    JSON.parse(file.data.toString(), (key, value) => (["$id", "allOf", "if"].includes(key) ? undefined : value));
  const types = await compile(root, "Schemas", {
    cwd: "schemas",
    $refOptions: { parse: { shape: { order: 1, canParse: ".json", parse: shapeOnly } } },
    additionalProperties: false,
    ignoreMinAndMaxItems: true,
    bannerComment: "// Generated from schemas/ by scripts/generate.js.",
  });
  emit("types.ts", types);
}

function versionOf(files) {
  const hash = createHash("sha256");
  for (const file of files) hash.update(readFileSync(file));
  return hash.digest().readUInt32BE() >>> 1 || 1;
}

/** What decides which records are valid, and their rows and keys. Only a change here has an upgrade read the ledger again. */
const INDEXING = [
  "src/generated/record-validators.js",
  "src/text/plain.ts",
  ...["entity-keys", "keys", "marks", "record", "signatures", "validate"].map((name) => `src/records/${name}.ts`),
  ...["index-rebuild", "index-rows", "index-tables", "scan"].map((name) => `src/ledger/${name}.ts`),
];

/** What a view's rows or a parsed policy could depend on. */
const RULES = ["schemas", "src/text", "src/records", "src/policy", "src/rules", "src/ledger"].flatMap(filesUnder);

mkdirSync("src/generated", { recursive: true });
emitValidators("record-validators", Object.fromEntries(recordTypes.map((type) => [type, `/${type}.json`])));
emitValidators(
  "file-validators",
  { policy: "/policy/policy.json", plan: "/ci/plan.json", results: "/ci/results.json" },
  { verbose: true },
);
emitValidators(
  "entity-validators",
  { failure: "/entities/failure.json", rule: "/entities/rule.json" },
  { verbose: true, allErrors: true },
);
await emitTypes();
const shapes = tokenShapes().map(([vendor, shape]) => `  [${JSON.stringify(vendor)}, ${shape}],\n`);
emit("token-shapes.ts", `export const TOKEN_SHAPES: [vendor: string, shape: RegExp][] = [\n${shapes.join("")}];\n`);
emit(
  "build.ts",
  `export const VERSION: string = ${JSON.stringify(JSON.parse(readFileSync("package.json", "utf8")).version)};
export const INDEX_VERSION: number = ${versionOf(INDEXING)};
export const RULES_VERSION: number = ${versionOf(RULES)};
export const RECORD_TYPES = ${JSON.stringify(recordTypes)} as const;\n`,
);
const prompt = (role) => JSON.stringify(readFileSync(`src/runner/judges/${role}.md`, "utf8"));
emit(
  "prompts.ts",
  `export const EXAMINER_PROMPT: string = ${prompt("examiner")};\nexport const REVIEWER_PROMPT: string = ${prompt("reviewer")};\n`,
);
// The library makes its methods at once, so it cannot load verbs on use.
const verbs = [...readFileSync("src/verbs/all.ts", "utf8").matchAll(/import\("\.\/([\w-]+)\.js"\)/g)];
emit(
  "verbs.ts",
  verbs
    .map(([, name]) => `export { default as "${name}" } from "../verbs/${name}.js";\n`)
    .join("")
    .replace(/as "(\w+)"/g, "as $1"),
);
emit("page.ts", await pageAssets());

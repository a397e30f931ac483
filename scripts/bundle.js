// Builds dist/: the command and the library, each as one file, because start-up is most of a command's time.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { build } from "esbuild";
import { licencesOf, onUse, writeChunks } from "./chunks.js";
import { packedGrammars, writeGrammars } from "./grammars.js";

const library = {
  entryPoints: ["src/index.ts"],
  outfile: "dist/index.cjs",
  bundle: true,
  platform: "node",
  target: "node20",
  format: "cjs",
  external: ["@photostructure/sqlite"],
  plugins: [packedGrammars, onUse],
  minifyWhitespace: true,
  minifySyntax: true,
  metafile: true,
  define: { "import.meta.url": "importMetaUrl" },
  inject: ["scripts/import-meta-url.js"],
  // require() is synchronous and spares the start-up of Node's module loader.
  supported: { "dynamic-import": false },
  logLevel: "warning",
};

const command = {
  ...library,
  entryPoints: ["src/cli/main.ts"],
  outfile: "dist/main.cjs",
  minify: true,
  legalComments: "none",
  // The launcher runs it as a script, so it is wrapped as a module would be.
  banner: { js: "(function (require, __filename) {" },
  footer: { js: "})" },
  // SQLite's JavaScript must match its binary, which is why package.json pins that package's version.
  alias: { "@photostructure/sqlite": "./node_modules/@photostructure/sqlite/dist/index.cjs" },
  define: { ...library.define, __dirname: "sqliteDirname" },
  inject: [...library.inject, "scripts/sqlite-dirname.js"],
};

const QUICK_VERBS = JSON.parse(readFileSync("scripts/quick-verbs.json", "utf8"));
const VALIDATORS = "src/generated/record-validators.js";

/** Leaves out every other verb, and loads the validators only when a record is checked. */
const onlyQuick = {
  name: "only-quick",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^\.\// }, ({ path, importer, kind }) => {
      const isVerb = importer === resolve("src/verbs/all.ts") && kind === "dynamic-import";
      const isLeftOut = isVerb ? !QUICK_VERBS.includes(basename(path, ".js")) : path === "./validators.cjs";
      return isLeftOut ? { external: true } : undefined;
    });
    onLoad({ filter: /record-validators\.js$/ }, () => ({
      contents: 'export default new Proxy({}, { get: (_, type) => require("./validators.cjs").default[type] });',
    }));
  },
};

const quick = { ...command, outfile: "dist/quick.cjs", plugins: [onlyQuick, packedGrammars, onUse] };
const validators = { ...library, entryPoints: [VALIDATORS], outfile: "dist/validators.cjs", minify: true, inject: [] };
const thread = {
  ...validators,
  entryPoints: ["src/ledger/second-thread.ts"],
  outfile: "dist/second-thread.cjs",
  plugins: [onlyQuick],
};
const launcher = {
  entryPoints: ["scripts/launcher.cjs"],
  outfile: "dist/git-loop.cjs",
  bundle: true,
  platform: "node",
};

rmSync("dist", { recursive: true, force: true });
const built = await Promise.all([command, quick, validators, thread, library].map(build));
await build(launcher);
const inputs = [
  ...built.flatMap(({ metafile }) => Object.keys(metafile.inputs)),
  ...(await writeChunks()),
  ...writeGrammars(),
];
// ASCII loads quicker, and esbuild leaves other characters in regular expressions and tagged templates.
const escaped = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
for (const { outfile } of [command, quick])
  writeFileSync(outfile, readFileSync(outfile, "utf8").replace(/[\u0080-\uffff]/g, escaped));
// One copy of the library serves both module systems, so `instanceof LoopError` holds across them.
writeFileSync("dist/index.js", 'export * from "./index.cjs";\n');
// The shapes of tokens come from secretlint, by way of src/generated/.
writeFileSync(
  "dist/LICENSES.txt",
  licencesOf([...inputs, "node_modules/@secretlint/secretlint-rule-preset-recommend"]),
);

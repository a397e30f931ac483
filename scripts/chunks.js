// Bundles the packages that src/ imports into dist/chunks/, so that they need no installing and cost nothing until used.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { join, resolve } from "node:path";
import { build, transform } from "esbuild";

/** Small, and needed by every command, so they stay in the main bundle. SQLite is installed, for its binary. */
const NOT_CHUNKS = /^(commander|canonicalize|@exodus\/bytes|ajv\/dist\/runtime|@photostructure\/sqlite)(\/|$)/;

const wanted = new Set();
const nameOf = (specifier) => specifier.replace(/\W+/g, "-").replace(/^-/, "");

/** Turns each import of a package into a `require` of its chunk. */
export const onUse = {
  name: "on-use",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^\.\/chunks\//, namespace: "chunk" }, () => ({ external: true }));
    onResolve({ filter: /^[@a-z]/ }, ({ path, importer }) =>
      importer.startsWith(resolve("src")) && !isBuiltin(path) && !NOT_CHUNKS.test(path)
        ? { path, namespace: "chunk" }
        : undefined,
    );
    onLoad({ filter: /./, namespace: "chunk" }, ({ path }) => {
      wanted.add(path);
      return { contents: `module.exports = require("./chunks/${nameOf(path)}.cjs").default;` };
    });
    // The bundler cannot see through createRequire, which is how a module loads a package on use without awaiting it.
    onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(/createRequire\(import\.meta\.url\)\(/g, "require("),
      loader: "ts",
    }));
  },
};

/** Writes what `onUse` was asked for, and returns the files that went in. */
export async function writeChunks() {
  const entries = {
    name: "entries",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^entry:/ }, ({ path }) => ({ path: path.slice("entry:".length), namespace: "entry" }));
      onLoad({ filter: /./, namespace: "entry" }, ({ path }) => ({
        contents: `export default require("${path}");`,
        resolveDir: ".",
      }));
    },
  };
  // Only ES modules can be split, which keeps one copy of what packages share. Each part is then made CommonJS.
  const { outputFiles, metafile } = await build({
    entryPoints: Object.fromEntries([...wanted].map((path) => [nameOf(path), `entry:${path}`])),
    outdir: "dist/chunks",
    outExtension: { ".js": ".cjs" },
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    // Its main file is UMD, whose requires no bundler can follow.
    alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
    plugins: [entries],
    write: false,
    metafile: true,
    logLevel: "warning",
  });
  mkdirSync("dist/chunks");
  for (const { path, text } of outputFiles) {
    writeFileSync(
      path,
      (await transform(text, { format: "cjs", target: "node20", minify: true, keepNames: true, legalComments: "none" }))
        .code,
    );
  }
  // A package that does not survive bundling fails the build, and not a user's command.
  for (const { path } of outputFiles) createRequire(import.meta.url)(path);
  return Object.keys(metafile.inputs);
}

/** The licence of each package that one of these files belongs to. */
export function licencesOf(files) {
  const dirs = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  const notices = [...dirs].map((dir) => {
    const { name, version, license, author } = JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));
    const texts = readdirSync(dir)
      .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
      .map((file) => readFileSync(join(dir, file), "utf8"));
    if (!license && texts.length === 0) throw new Error(`${name} states no licence`);
    const by = author ? `, by ${author.name ?? author}` : "";
    return [`${name} ${version} (${license ?? "see below"})${by}`, ...texts].join("\n\n");
  });
  return notices.sort().join(`\n\n${"-".repeat(80)}\n\n`);
}

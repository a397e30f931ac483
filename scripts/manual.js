// Writes the man page and, with --docs, docs/commands.md.
import { rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const module = new URL("../dist/manual.mjs", import.meta.url);
await build({
  entryPoints: ["src/cli/manual.ts"],
  outfile: "dist/manual.mjs",
  bundle: true,
  format: "esm",
  platform: "node",
  packages: "external",
  plugins: [
    {
      // Only the definitions are wanted. What a command loads when it runs is left out.
      name: "definitions-only",
      setup: ({ onResolve }) =>
        onResolve({ filter: /./ }, ({ kind, importer }) =>
          kind === "dynamic-import" && !importer.endsWith("all.ts") ? { external: true } : undefined,
        ),
    },
  ],
});
const { commandsPage, manPage } = await import(module);
rmSync(module);
writeFileSync("dist/git-loop.1", await manPage());
if (process.argv.includes("--docs")) writeFileSync("docs/commands.md", await commandsPage());

// Prints the runner's coverage: npm run coverage, after a build. With -- --all it runs `npm test`.
// The tests start `git loop` as a process, so `run` and `land`
// are given a build with a source map, and V8 counts for that.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { onUse } from "./chunks.js";

const outfile = resolve("dist/covered.cjs");
await build({
  entryPoints: ["src/cli/main.ts"],
  outfile,
  bundle: true,
  platform: "node",
  sourcemap: true,
  external: ["@photostructure/sqlite"],
  plugins: [onUse],
  define: { "import.meta.url": "importMetaUrl" },
  inject: ["scripts/import-meta-url.js"],
  supported: { "dynamic-import": false },
  // The programs that it starts are not counted.
  banner: { js: "delete process.env.NODE_V8_COVERAGE;" },
});

const counts = mkdtempSync(join(tmpdir(), "loop-coverage-"));
const env = { ...process.env, LOOP_TEST_BUILT: "1", LOOP_TEST_COVERAGE: counts };
const npx = (...args) => spawnSync("npx", args, { env, stdio: "inherit" }).status ?? 1;
const tested =
  process.argv[2] === "--all"
    ? spawnSync("npm", ["test"], { env, stdio: "inherit" }).status
    : npx("vitest", "run", "--project", "main", "test/runner");
const where = ["--temp-directory", counts, "--reports-dir", join(counts, "report")];
const what = ["--include", "src/runner/**", "--include", "src/drivers/**", "--exclude-after-remap", "--merge-async"];
console.log("The runner's coverage, by the tests that start it as a command:");
const reported = npx("c8", "report", "--reporter", "text-summary", ...where, ...what);
for (const path of [counts, outfile, `${outfile}.map`]) rmSync(path, { recursive: true, force: true });
process.exit(tested || reported);

// Prints the runner's coverage: npm run coverage, after a build. With -- --all it runs `npm test`.
// The tests start `git loop` as a process, so `run` and `land`
// are given a build with a source map, and V8 counts for that.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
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
// c8 can only choose among the sources of a bundle by dropping their counts, so it reports them all.
const what = ["--include", "dist/covered.cjs", "--exclude", "none", "--merge-async"];
const reported = npx("c8", "report", "--reporter", "json-summary", ...where, ...what);
if (reported === 0) {
  const files = Object.entries(JSON.parse(readFileSync(join(counts, "report/coverage-summary.json"), "utf8")));
  const ours = files.filter(([path]) => /\/src\/(runner|drivers)\//.test(path));
  for (const kind of ["lines", "branches"]) {
    const sum = (key) => ours.reduce((total, [, file]) => total + file[kind][key], 0);
    assert(sum("total") > 0, `no ${kind} were counted`);
    const share = ((100 * sum("covered")) / sum("total")).toFixed(1);
    console.log(`The runner's ${kind} that the tests reach: ${share}% (${sum("covered")} of ${sum("total")})`);
  }
}
for (const path of [counts, outfile, `${outfile}.map`]) rmSync(path, { recursive: true, force: true });
process.exit(tested || reported);

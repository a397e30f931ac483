import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { driveClaimThroughMcp } from "./support/mcp.js";
import { ROOT, sandbox } from "./support/sandbox.js";

/** The packed package, laid out as npm would install it, with only the dependencies that it declares. */
function install() {
  const box = sandbox();
  const app = box.at("home");
  const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  // Some versions of npm run `prepare` in spite of --ignore-scripts, which would rebuild under the other tests.
  app.write({ "copy/package.json": JSON.stringify({ ...manifest, scripts: {} }) });
  app.run("cp", ["-R", ...manifest.files.map((name) => join(ROOT, name)), "copy"]);
  const tarball = app.run("npm", ["pack", "--silent", "--offline", "./copy"]).stdout.trim();
  mkdirSync(app.path("node_modules/git-loop"), { recursive: true });
  expect(app.run("tar", ["-xzf", tarball, "--strip-components=1", "-C", "node_modules/git-loop"]).status).toBe(0);
  for (const name of [...Object.keys(manifest.dependencies), "@types/node"]) {
    mkdirSync(dirname(app.path(`node_modules/${name}`)), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), app.path(`node_modules/${name}`));
  }
  return { box, app, bin: app.path(`node_modules/git-loop/${manifest.bin["git-loop"]}`) };
}

test("the installed command installs its hooks, and serves a claim to the official MCP client", async () => {
  const { box, bin } = install();
  const repo = box.repo();
  expect(repo.run(bin, ["init"]).status).toBe(0);
  expect(repo.read(".git/loop-hooks/run.sh")).toContain(bin);
  await driveClaimThroughMcp(bin);
});

test("every version is pinned, and each bundled package comes with its licence", () => {
  const { dependencies, devDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  for (const version of Object.values({ ...dependencies, ...devDependencies })) expect(version).toMatch(/^[\d.]+$/);
  // What SQLite needs is listed too, or it would float.
  const { packages } = JSON.parse(readFileSync(join(ROOT, "package-lock.json"), "utf8"));
  const installed = Object.keys(packages).filter((path) => path && !packages[path].dev && !packages[path].devOptional);
  expect(installed).toEqual(Object.keys(dependencies).map((name) => `node_modules/${name}`));
  const licences = readFileSync(join(ROOT, "dist/LICENSES.txt"), "utf8");
  for (const name of ["commander", "zod", "luxon", "picomatch", "pako"])
    expect(licences).toMatch(new RegExp(`^${name} \\d`, "m"));
});

test("the installed library loads in both module systems, and its types check", () => {
  const { app } = install();
  const same = 'import("git-loop").then((esm) => console.log(esm.openLoop === require("git-loop").openLoop))';
  expect(app.run("node", ["-e", same]).stdout).toBe("true\n");
  app.write({
    "use.mts": `import { openLoop } from "git-loop";
      export const title: string = (await openLoop().claim("Work", { check: ["test"] })).body.title;
      // @ts-expect-error
      await openLoop().claim("Work", { chekc: ["test"] });
      const loop = openLoop();
      await loop.reply("id", "text", { cost: 1 });
      await loop.release("id", { why: "busy" });
      await loop.progress("id", { text: "half way" });
      await loop.set("a/b", { n: 1 }, { because: "id" });
      await loop.correct("a/b", { n: 1 }, { why: "moved" });
      await loop.review("id", { result: "pass" });
      await loop.add([{}]);
      await Promise.all([loop.sync(), loop.sync("origin"), loop.sync(undefined, { fetchOnly: true }), loop.trust("a")]);
      export const open: boolean = (await loop.gate("id")).open && (await loop.gate({ range: "a..b" })).open;
      export const count: number = (await loop.verify({ ids: ["id"] })).refused.length + (await loop.query("a")).length;
      for await (const { id } of loop.export()) console.log(id.length);
      // @ts-expect-error
      await loop.withdraw("id");
      // @ts-expect-error
      await loop.log({ type: "clam" });
      // @ts-expect-error
      await loop.log({ follow: true });
      // @ts-expect-error
      await loop.demo();`,
  });
  const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", "--types", "node", "use.mts"];
  expect(app.run(join(ROOT, "node_modules/.bin/tsc"), flags)).toMatchObject({ status: 0, stdout: "" });
});

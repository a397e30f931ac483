import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

/** The table in docs/architecture.md, whose rows give the order. */
const ORDER = [...readFileSync("docs/architecture.md", "utf8").matchAll(/^\| `src\/.*?\|/gm)].map(([cell]) =>
  [...cell.matchAll(/`(?:src\/)?([\w.]+)\/?`/g)].map(([, name]) => name),
);

const imports = readdirSync("src", { recursive: true })
  .filter((file) => /\.tsx?$/.test(file) && !file.startsWith("generated"))
  .flatMap((file) =>
    [...readFileSync(join("src", file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)\.js"/g)].map(([, path]) => ({
      from: file,
      to: `${join(dirname(file), path)}.ts`,
    })),
  )
  .filter(({ to }) => !to.startsWith("generated"));

test("a folder imports only from the rows above it, and from its own", () => {
  const rowOf = (file) => ORDER.findIndex((row) => row.includes(file.split("/")[0]));
  expect(imports.filter(({ from, to }) => rowOf(from) < 0 || rowOf(to) < 0)).toEqual([]);
  expect(imports.filter(({ from, to }) => rowOf(to) > rowOf(from))).toEqual([
    { from: "verbs/mcp.ts", to: "mcp/server.ts" },
  ]);
});

test("no two folders import each other", () => {
  const folderOf = (file) => (dirname(file) === "." ? file : dirname(file));
  const edges = new Set(imports.map(({ from, to }) => `${folderOf(from)} ${folderOf(to)}`));
  const mutual = imports.filter(
    ({ from, to }) => folderOf(from) !== folderOf(to) && edges.has(`${folderOf(to)} ${folderOf(from)}`),
  );
  expect(mutual).toEqual([]);
});

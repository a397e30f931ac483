import { expect, test } from "vitest";
import { diffOf, WHOLE } from "../../src/morning/diff.ts";
import { sandbox } from "../support/sandbox.js";

function diffBetween(before, after, limits = {}) {
  const repo = sandbox().repo("repo", { files: before });
  const base = repo.git("rev-parse", "HEAD");
  repo.git("rm", "-q", ...Object.keys(before));
  const commit = repo.commit("Change", after);
  return repo.do((session) => diffOf(session, { base, commit }, [], { ...WHOLE, ...limits }));
}

test("a diff names renames, odd paths and binary files, and no line of a file can pose as a header or hide", async () => {
  const tricky = [
    "-- a/x",
    "++ b/y",
    "@@ -1 +1 @@",
    "diff --git a/z b/z",
    "shown\rhidden",
    "\\ No newline at end of file",
    "",
  ];
  const { files } = await diffBetween(
    { "old.js": "const a = 1;\n", "gone.sql": "-- a/x\n" },
    {
      "new name.js": "const a = 1;\n",
      'é "q".txt': `${tricky.join("\n")}\n`,
      "logo.png": "\0\x01",
      "run.sh": "#!/bin/sh\n",
    },
  );
  expect(files.map(({ path, notes, added, removed }) => [path, notes, added, removed])).toEqual([
    ["gone.sql", ["deleted"], 0, 1],
    ["logo.png", ["new", "binary"], 0, 0],
    ["new name.js", ["renamed from old.js"], 0, 0],
    ["run.sh", ["new"], 1, 0],
    ['é "q".txt', ["new"], 7, 0],
  ]);
  expect(files[0].lines.map(({ text }) => text)).toEqual(["-- a/x"]);
  expect(files.at(-1).lines.map(({ text }) => text)).toEqual(tricky.with(4, "shown\\rhidden"));
});

test("colours cover each line exactly, and a diff past its limits says how much was cut", async () => {
  const code = '/* a <b>\n & "c" */\nconst d = 1 < 2;\n';
  const { files, cut } = await diffBetween(
    { "z.txt": "z\n" },
    { "a.js": code, "b.txt": "b\n".repeat(50) },
    { files: 2, lines: 10 },
  );
  expect(files[0].lines[1].colours).toEqual([[9, "comment"]]);
  for (const { text, colours } of files[0].lines)
    expect(colours.reduce((sum, [length]) => sum + length, 0)).toBe(text.length);
  expect([files[1].lines.length, files[1].cut, cut]).toEqual([7, 43, 1]);
});

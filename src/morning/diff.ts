// A request's diff, with its evidence on the lines that it is about.

import { parse } from "diff2html";
import { textsAt } from "../change/roles.js";
import { diffText } from "../git/diff.js";
import type { Repo } from "../git/repo.js";
import type { Entry } from "../records/record.js";
import type { Session } from "../session/session.js";
import { clip, plain } from "../text/plain.js";
import { findingsIn, type Probes, probesIn } from "./findings.js";
import { highlighted, languageOf } from "./highlight.js";
import type { Code, Diff, DiffFile, DiffLine, FailingTest } from "./model.js";

export interface DiffLimits {
  files: number;
  /** In each file, and in all. */
  linesEach: number;
  lines: number;
  mask?(text: string): string;
}

/** For a person who is looking at one change. */
export const WHOLE: DiffLimits = { files: 1000, linesEach: 50_000, lines: 100_000 };

const LONGEST_LINE = 5000;
/** Highlighting is the slow part, so past these a file is shown plain. */
const HIGHLIGHTED = { line: 1000, file: 150_000, all: 400_000 };

const KINDS: Record<string, DiffLine["kind"]> = { insert: "added", delete: "removed", context: "same" };

/** No character may break a line, or hide or reorder code. Git ends a name that has a space with a tab. */
const visible = (line: string): string =>
  plain(
    clip(line.replace(/\r$/, ""), LONGEST_LINE)
      .replace(/^((?:---|\+\+\+) "?[ab]\/.*)\t$/, "$1")
      .replaceAll("\t", "    "),
  );

/** The diff of a request's work or of a claim's, with what `verdicts` found. `mask` is for a diff that leaves the clone. */
export function diffOf(
  session: Session,
  code: Code,
  verdicts: readonly Entry<"verdict">[],
  { mask = String, ...limits }: DiffLimits,
): Diff {
  const { repo } = session;
  const evidence = { findings: findingsIn(session, verdicts), probes: probesIn(verdicts) };
  // Each file is parsed apart, so that no line of one can be taken for the header of another.
  const patches = mask(diffText(repo, code.base, code.commit, []))
    .split(/(?<=\n)(?=diff --git )/)
    .filter(Boolean);
  const files = patches.slice(0, limits.files).flatMap((patch) => fileOf(patch, limits.linesEach));
  markBroken(
    files,
    evidence.findings.flatMap(({ isGrave, tests }) => (isGrave ? tests : [])),
  );
  markProbes(repo, files, evidence.probes);
  files.sort((a, b) => Number(b.hasBrokenTest) - Number(a.hasBrokenTest));

  let [lines, characters] = [limits.lines, HIGHLIGHTED.all];
  for (const file of files) {
    file.cut += file.lines.splice(lines).length;
    lines -= file.lines.length;
    const lengths = file.lines.map((line) => line.text.length);
    const size = lengths.reduce((sum, length) => sum + length, 0);
    if (size > Math.min(characters, HIGHLIGHTED.file) || lengths.some((length) => length > HIGHLIGHTED.line)) continue;
    characters -= size;
    highlight(file);
  }
  return { ...code, files, cut: Math.max(patches.length - limits.files, 0) };
}

function fileOf(patch: string, most: number): DiffFile[] {
  const all = patch.replace(/\n$/, "").split("\n");
  const body = all.slice(
    Math.max(
      all.findIndex((line) => line.startsWith("@@")),
      0,
    ),
  );
  const isText = body[0]?.startsWith("@@");
  const count = (sign: string) => (isText ? body.filter((line) => line.startsWith(sign)).length : 0);
  const cut = isText ? Math.max(body.length - most, 0) : 0;
  const shown = all.slice(0, all.length - cut).map((line) => `${visible(line)}\n`);
  return parse(shown.join("")).map((file) => ({
    path: file.isDeleted ? file.oldName : file.newName,
    notes: [
      file.isNew && "new",
      file.isDeleted && "deleted",
      file.isRename && `renamed from ${file.oldName}`,
      file.isBinary && "binary",
      file.newMode && `mode ${file.oldMode} to ${file.newMode}`,
      file.newFileMode === "120000" && "a symbolic link",
    ].filter((note) => typeof note === "string"),
    added: count("+"),
    removed: count("-"),
    hasBrokenTest: false,
    cut,
    lines: (file.isBinary ? [] : file.blocks).flatMap(({ header, lines, oldStartLine, newStartLine }): DiffLine[] => [
      ...(oldStartLine > 1 || newStartLine > 1 ? [{ kind: "gap" as const, text: header }] : []),
      ...lines.map(({ type, oldNumber, newNumber, content }) => ({
        kind: KINDS[type] ?? "same",
        old: oldNumber,
        new: newNumber,
        text: content.slice(1),
      })),
    ]),
  }));
}

function highlight({ path, lines }: DiffFile): void {
  const language = languageOf(path);
  if (!language) return;
  const hunks: DiffLine[][] = [[]];
  for (const line of lines) line.kind === "gap" ? hunks.push([]) : hunks.at(-1)?.push(line);
  const sides = hunks.flatMap((hunk) => ["added", "removed"].map((other) => hunk.filter(({ kind }) => kind !== other)));
  const coloured = sides.map((side) =>
    highlighted(
      side.map(({ text }) => text),
      language,
    ),
  );
  for (const [at, side] of sides.entries())
    for (const [row, line] of side.entries()) line.colours = coloured[at]?.[row];
}

/** A report gives a test's name and perhaps its place, so it is looked for by its own title among the old lines. */
function markBroken(files: DiffFile[], tests: FailingTest[]): void {
  for (const test of new Map(tests.map((each) => [each.name, each])).values()) {
    const title = plain(test.name.split(/ > |::/).at(-1) ?? "")
      .replace(/\[.*\]$/, "")
      .replace(/^\w+(\.\w+)*\.(?=\w+$)/, "");
    const named = files.filter(({ path }) => test.name.includes(path) || test.message?.includes(`${path}:`));
    const spellings = [...['"', "'", "`"].map((quote) => quote + title + quote), ` ${title}(`];
    const names = (line: DiffLine) => line.old && spellings.some((each) => line.text.includes(each));
    const file = (named.length > 0 ? named : files).find(({ lines }) => lines.some(names)) ?? named[0];
    if (file) file.hasBrokenTest = true;
    const line = file?.lines.find(names);
    if (line) line.broken = [...(line.broken ?? []), test];
  }
}

/** Probes ran on the work as it was merged then, where a line may have had another number. */
function markProbes(repo: Repo, files: DiffFile[], { tree, noticed, unnoticed }: Probes): void {
  const paths = [...new Set([...noticed, ...unnoticed].map(({ path }) => path))];
  const texts = tree && paths.length > 0 ? textsAt(repo, tree, paths) : new Map<string, string>();
  for (const [probe, places] of [
    ["noticed", noticed],
    ["unnoticed", unnoticed],
  ] as const) {
    for (const { path, line: number } of places) {
      const text = texts.get(path)?.split("\n")[number - 1];
      const isIt = (line: DiffLine) =>
        text === undefined ? line.new === number : line.text === visible(`+${text}`).slice(1);
      const [nearest] = (files.find((file) => file.path === path)?.lines ?? [])
        .filter((line) => line.new && isIt(line))
        .sort((a, b) => Math.abs((a.new ?? 0) - number) - Math.abs((b.new ?? 0) - number));
      if (nearest) nearest.probe = probe;
    }
  }
}

// Records that travel with the code, one a line, in .loopstate/records/<subject>.jsonl.
import { isUtf8 } from "node:buffer";
import {
  appendFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { couldNot } from "../errors.js";
import { readObjects } from "../git/objects.js";
import type { GitContext } from "../git/run.js";
import { filesAt } from "../git/trees.js";
import { RECORDS_DIR } from "../policy/policy.js";
import { type AnyRecord, canonical, isKnown, sha256, storedForm } from "../records/record.js";
import { type Checked, MAX_INPUT_BYTES, parseRecord } from "../records/validate.js";
import { decodeLoosely, encodingOf } from "../text/decode.js";
import { fold } from "../text/plain.js";

export type RecordLine = Checked & { file: string; line: number };

const isUtf16 = (bytes: Uint8Array): boolean => encodingOf(bytes) !== "utf-8";

/** A file's lines, a character for each byte, so that one in another encoding can be compared and kept as it is. */
export const rawLines = (bytes: Uint8Array): string[] =>
  (isUtf16(bytes) ? Buffer.from(decodeLoosely(bytes)) : Buffer.from(bytes))
    .toString("latin1")
    .replace(/^\xef\xbb\xbf/, "")
    .split(/\r?\n/);

/** The lines of a record file that are not blank, less those that `known` has. */
export function parseRecordFile(file: string, bytes: Uint8Array, known?: ReadonlySet<string>): RecordLine[] {
  return rawLines(bytes).flatMap((raw, index): RecordLine[] => {
    const line = Buffer.from(raw, "latin1");
    const text = line.toString().trim();
    if (!text || known?.has(raw)) return [];
    const checked = isUtf8(line) ? parseRecord(text) : { problem: { path: [], message: "the line is not UTF-8 text" } };
    return [{ file, line: index + 1, ...checked }];
  });
}

export const validRecords = (lines: readonly RecordLine[]): AnyRecord[] => lines.flatMap(({ record }) => record ?? []);

export const tooLarge = (file: string): RecordLine[] => [
  { file, line: 1, problem: { path: [], message: "the file is larger than 256 MiB" } },
];

export function recordLinesIn(workTree: string): RecordLine[] {
  if (!existsSync(join(workTree, RECORDS_DIR, "/"))) return [];
  return readdirSync(join(workTree, RECORDS_DIR)).flatMap((name) => {
    const file = `${RECORDS_DIR}/${name}`;
    const stats = lstatSync(join(workTree, file), { throwIfNoEntry: false });
    if (!name.endsWith(".jsonl") || !stats?.isFile()) return [];
    return stats.size > MAX_INPUT_BYTES ? tooLarge(file) : parseRecordFile(file, readFileSync(join(workTree, file)));
  });
}

/** The record files of a commit or tree. */
export function recordLinesAt(repo: GitContext, rev: string): RecordLine[] {
  const files = filesAt(repo, rev, RECORDS_DIR).filter(
    ({ mode, path }) => mode.startsWith("100") && path.endsWith(".jsonl"),
  );
  const contents = readObjects(
    repo,
    files.filter(({ size }) => size <= MAX_INPUT_BYTES).map((file) => ({ ...file, type: "blob" })),
  );
  return files.flatMap(({ path, size }) =>
    size > MAX_INPUT_BYTES ? tooLarge(path) : parseRecordFile(path, contents.next().value),
  );
}

/** Lower-case ASCII with a hash or an id, so that it is legal and distinct on every file system. */
export function recordFileOf(record: AnyRecord): string {
  return `${RECORDS_DIR}/${subjectOf(record)}.jsonl`;
}

function subjectOf(record: AnyRecord): string {
  if (!isKnown(record)) return record.id.slice(0, 16);
  if (record.type === "observation" || record.type === "correction") {
    const entity = fold(record.body.entity);
    const words = entity.replace(/[^a-z0-9]+/g, "-").replace(/^-|-$/g, "");
    return [words.slice(0, 60), sha256(entity).slice(0, 12)].filter(Boolean).join("-");
  }
  // A conversation's refusals share one file.
  if ((record.type === "attempt" || record.type === "violation") && !record.about?.length && record.actor.conversation)
    return `refused-${sha256(record.actor.conversation).slice(0, 12)}`;
  const startsItsOwn = record.type === "claim" || record.type === "request";
  return ((startsItsOwn ? undefined : record.about?.[0]) ?? record.id).slice(0, 16);
}

export const recordLine = (record: AnyRecord): string => `${canonical(storedForm(record))}\n`;

/**
 * Appends the records that their files lack, and returns those files. An identity joins the write that brought it.
 * A skeleton travels only inside its erasure.
 */
export function appendToRecordFiles(workTree: string, records: readonly AnyRecord[]): string[] {
  const main = records.find((record) => !isKnown(record) || record.type !== "identity");
  const linesByFile = new Map<string, Set<string>>();
  for (const record of records) {
    if (isKnown(record) && record.erased) continue;
    const file = recordFileOf(isKnown(record) && record.type === "identity" ? (main ?? record) : record);
    linesByFile.set(file, (linesByFile.get(file) ?? new Set()).add(recordLine(record)));
  }
  for (const [file, lines] of linesByFile) {
    refuseLinks(workTree, file);
    const path = join(workTree, file);
    mkdirSync(dirname(path), { recursive: true });
    const bytes = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
    const held = decodeLoosely(bytes);
    if (isUtf16(bytes)) {
      // One file cannot hold two encodings.
      writeFileSync(`${path}.${process.pid}`, held, { flag: "wx", flush: true });
      renameSync(`${path}.${process.pid}`, path);
    }
    const heldLines = new Set(held.split("\n").map((line) => line.trim()));
    const text = [...lines].filter((line) => !heldLines.has(line.trimEnd())).join("");
    if (text) appendFileSync(path, held === "" || held.endsWith("\n") ? text : `\n${text}`, { flush: true });
  }
  return [...linesByFile.keys()];
}

/** A checked-out link could send the write anywhere on the machine. */
export function refuseLinks(workTree: string, file: string): void {
  for (let path = file; path !== "."; path = dirname(path)) {
    if (lstatSync(join(workTree, path), { throwIfNoEntry: false })?.isSymbolicLink()) {
      throw couldNot("symbolic-link", `${path} is a symbolic link`, "remove it: records go only to real files");
    }
  }
}

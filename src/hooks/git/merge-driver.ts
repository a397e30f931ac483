import { readFileSync, statSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { badInput, messageOf } from "../../errors.js";
import { parseRecordFile, rawLines, recordLine, validRecords } from "../../ledger/record-files.js";
import { type AnyRecord, type Entry, isKnown } from "../../records/record.js";
import { MAX_INPUT_BYTES } from "../../records/validate.js";
import { correctionsForMerge } from "../../rules/facts/corrections.js";
import type { Observation } from "../../rules/facts/names.js";
import { layered } from "../../rules/layered.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { describeProblem } from "../../text/problems.js";

export interface MergeOptions {
  /** Git's %A, which takes the result, and %B. */
  ours: string;
  theirs: string;
  /** Git's %P, for messages. */
  path: string;
}

export interface Merged {
  corrections: Entry<"correction">[];
  /** The lines that are not records. With any, the merge is a conflict. */
  problems: string[];
}

/** The merge driver. Records never change, so the common ancestor has nothing to add: the result is both sides' lines. */
export async function mergeRecordFiles(session: Session, options: MergeOptions): Promise<Merged> {
  const ours = readSide(session, options.ours, options.path);
  const theirs = readSide(session, options.theirs, options.path);
  const lines = [...new Set([...rawLines(ours), ...rawLines(theirs)])].filter((line) => /[^ \t]/.test(line));
  const union = Buffer.from(lines.map((line) => `${line}\n`).join(""), "latin1");
  const problems = parseRecordFile(options.path, union).flatMap(({ file, line, problem }) =>
    problem ? [`${file}:${line}: ${describeProblem(problem)}`] : [],
  );
  const recordsIn = (bytes: Buffer) => validRecords(parseRecordFile(options.path, bytes));
  const corrections = problems.length > 0 ? [] : await decide(session, recordsIn(ours), recordsIn(theirs));
  writeFileSync(
    resolve(session.dir, options.ours),
    Buffer.concat([union, Buffer.from(corrections.map(recordLine).join(""))]),
  );
  return { corrections, problems };
}

function readSide({ dir }: Session, file: string, path: string): Buffer {
  if (statSync(resolve(dir, file)).size <= MAX_INPUT_BYTES) return readFileSync(resolve(dir, file));
  throw badInput(
    "too-large",
    `one side of ${path} is larger than 256 MiB`,
    "merge it by hand: keep the lines of both sides",
  );
}

async function decide(session: Session, ours: AnyRecord[], theirs: AnyRecord[]): Promise<Entry<"correction">[]> {
  const only = (side: AnyRecord[], other: AnyRecord[]) => {
    const shared = new Set(other.map(({ id }) => id));
    return side.filter(
      (record): record is Observation => isKnown(record) && record.type === "observation" && !shared.has(record.id),
    );
  };
  const [onlyOurs, onlyTheirs] = [only(ours, theirs), only(theirs, ours)];
  if (onlyOurs.length === 0 || onlyTheirs.length === 0) return [];
  const both = [...ours, ...theirs];
  const held = new Set(both.map(({ id }) => id));
  try {
    const { records, policy } = await read(session);
    return correctionsForMerge({ records: layered(records, both), policy }, onlyOurs, onlyTheirs).filter(
      ({ id }) => !held.has(id),
    );
  } catch (error) {
    // Corrections only explain, so a policy that is itself in conflict is no reason to stop the merge.
    session.say(`warning: merged without corrections, which the next sync makes: ${messageOf(error)}`);
    return [];
  }
}

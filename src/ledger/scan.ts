import { type AddedFile, addedFiles } from "../git/history.js";
import { describeObjects, missingObject, readObjects } from "../git/objects.js";
import type { GitContext } from "../git/run.js";
import { type Checked, MAX_RECORD_BYTES, parseRecord, TOO_LARGE } from "../records/validate.js";

export type Scanned = Checked & { file: AddedFile };

export const COMMITS_AT_ONCE = 2000;

/** Every file that these ledger commits hold, as a record or a problem. Memory does not grow with their number. */
export function* scanCommits(repo: GitContext, commits: readonly string[]): Generator<Scanned> {
  for (let start = 0; start < commits.length; start += COMMITS_AT_ONCE) {
    const files = addedFiles(repo, commits.slice(start, start + COMMITS_AT_ONCE));
    const objects = describeObjects(
      repo,
      files.map(({ oid }) => oid),
    );
    const contents = readObjects(
      repo,
      objects.flatMap((object) => (object && object.size <= MAX_RECORD_BYTES ? [object] : [])),
    );
    for (const [index, file] of files.entries()) {
      const object = objects[index];
      if (!object) throw missingObject(file.oid);
      if (object.size > MAX_RECORD_BYTES) yield { file, problem: TOO_LARGE };
      else yield { file, ...checkLedgerFile(file.path, contents.next().value.toString()) };
    }
  }
}

/** A file of the ledger is a record only under its own id. */
export function checkLedgerFile(path: string, text: string): Checked {
  const checked = parseRecord(text);
  if (!checked.record || path === `${checked.record.id}.json`) return checked;
  return { problem: { path: [], message: "the file's name is not the id of its content" } };
}

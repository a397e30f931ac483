import { type NewObject, newObject } from "../git/objects.js";
import type { Repo } from "../git/repo.js";
import { type AnyRecord, canonical, isKnown, storedForm } from "../records/record.js";
import { summaryOf } from "../records/summary.js";
import { clip, compareText, shortId } from "../text/plain.js";

/** A ledger commit and its committer time, in seconds. */
export interface Tip {
  id: string;
  time: number;
}

export interface Author {
  /** `Name <email>` */
  committer: string;
  now: Date;
}

export interface Built {
  tip: Tip;
  objects: NewObject[];
}

const RECORDS_A_COMMIT = 1000;

/**
 * Git walks history by committer time. Ledger commits count seconds from 2000, one for each generation: being older
 * than the code keeps them out of the user's fetches, and rising keeps our own walks short. The author time is real.
 */
const FIRST_TIME = 946_684_800;

type Format = Pick<Repo, "objectFormat">;

/** The commits that add `records` on top of `parent`. */
export function recordCommits(repo: Format, parent: Tip | undefined, records: AnyRecord[], author: Author): Built {
  const batch = records.slice(0, RECORDS_A_COMMIT);
  let built = commit(repo, parent ? [parent] : [], batch, subjectOf(batch), author);
  const objects = built.objects;
  for (let start = RECORDS_A_COMMIT; start < records.length; start += RECORDS_A_COMMIT) {
    const next = records.slice(start, start + RECORDS_A_COMMIT);
    built = commit(repo, [built.tip], next, subjectOf(next), author);
    objects.push(...built.objects);
  }
  return { tip: built.tip, objects };
}

export const joinCommit = (
  repo: Format,
  parents: [Tip, Tip],
  author: Author,
  subject = "loop: join two ledgers",
): Built => commit(repo, parents, [], subject, author);

/** The subject of a join with erased records that the remote would not give up. */
export const KEPT_BY_THE_HOST = "loop: join a ledger that could not be replaced";

function commit(repo: Format, parents: Tip[], records: AnyRecord[], subject: string, author: Author): Built {
  const files = records
    .toSorted((a, b) => compareText(a.id, b.id))
    .map((record) => ({ id: record.id, blob: newObject(repo, "blob", Buffer.from(canonical(storedForm(record)))) }));
  const listing = files.flatMap(({ id, blob }) => [Buffer.from(`100644 ${id}.json\0`), Buffer.from(blob.oid, "hex")]);
  const tree = newObject(repo, "tree", Buffer.concat(listing));
  const now = Math.max(0, Math.floor(author.now.getTime() / 1000));
  // A foreign commit dated past any plausible clock is not followed there.
  const time = Math.max(FIRST_TIME, ...parents.map((parent) => (parent.time < 2 ** 32 ? parent.time + 1 : 0)));
  const lines = [
    `tree ${tree.oid}`,
    ...parents.map(({ id }) => `parent ${id}`),
    `author ${author.committer} ${now} +0000`,
    `committer ${author.committer} ${time} +0000`,
    `\n${subject}\n`,
  ];
  const object = newObject(repo, "commit", Buffer.from(lines.join("\n")));
  return { tip: { id: object.oid, time }, objects: [...files.map(({ blob }) => blob), tree, object] };
}

function subjectOf(records: AnyRecord[]): string {
  const main = records.findLast((record) => isKnown(record) && record.type !== "identity") ?? records[0];
  if (!main || !isKnown(main) || records.length > 2) return `loop: add ${records.length} records`;
  // On a branch, a forge would take "Fixes #12" in a title for an order to close that issue.
  return clip(`loop: ${main.type} ${shortId(main.id)} ${summaryOf(main).replace(/#(?=\d)/g, "no. ")}`, 72);
}

// A ledger's history without some records. The result depends only on that history and those ids, in whatever order or
// clone they are erased, so clones that each rebuild their own history meet again in the same commits.
import { commitIds } from "../git/history.js";
import { describeObjects, missingObject, type NewObject, newObject, readObjects } from "../git/objects.js";
import type { Repo } from "../git/repo.js";
import { KEPT_BY_THE_HOST } from "./commits.js";

export interface Rewritten {
  /** What each commit that changed has become. */
  commits: Map<string, string>;
  /** Not yet stored. */
  objects: NewObject[];
  /** The commits, trees and blobs that the new history does without. */
  superseded: string[];
  /** Who joined a history that had an erased record to one that had its erasure. */
  returnedBy: string[];
}

/** `erasures` has the id of each record to drop, and of its erasure. */
export function rewrite(repo: Repo, tips: readonly string[], erasures: ReadonlyMap<string, string>): Rewritten {
  const order = commitIds(repo, ["--topo-order", "--reverse", ...tips]);
  const commits = [...contentsOf(repo, order)].map(([id, content]) => parseCommit(id, content));
  const result: Rewritten = { commits: new Map(), objects: [], superseded: [], returnedBy: [] };
  // Another clone may have sent the very commits that this makes.
  const here = new Set(order);
  const store = (type: NewObject["type"], content: Buffer) => {
    const object = newObject(repo, type, content);
    if (!here.has(object.oid)) result.objects.push(object);
    return object.oid;
  };

  // One bit for each erased record.
  const bits = [...erasures].map(([record, erasure], index) => ({ record, erasure, bit: 1n << BigInt(index) }));
  const recordBits = new Map(bits.map(({ record, bit }) => [`${record}.json`, bit]));
  const erasureBits = new Map(bits.map(({ erasure, bit }) => [`${erasure}.json`, bit]));
  const trees = new Map<string, Holds & { oid: string }>();
  for (const [oid, content] of contentsOf(repo, [...new Set(commits.map(({ tree }) => tree))])) {
    const tree = { oid, records: 0n, erasures: 0n };
    const kept = entriesOf(content, oid.length / 2).filter(({ name, bytes }) => {
      tree.erasures |= erasureBits.get(name) ?? 0n;
      tree.records |= recordBits.get(name) ?? 0n;
      if (recordBits.has(name)) result.superseded.push(bytes.subarray(-oid.length / 2).toString("hex"));
      return !recordBits.has(name);
    });
    if (tree.records) {
      tree.oid = store("tree", Buffer.concat(kept.map(({ bytes }) => bytes)));
      result.superseded.push(oid);
    }
    if (tree.records || tree.erasures) trees.set(oid, tree);
  }

  const histories = new Map<string, Holds>();
  for (const commit of commits) {
    const tree = trees.get(commit.tree) ?? { ...NOTHING, oid: commit.tree };
    const sides = commit.parents.map((parent) => histories.get(parent) ?? NOTHING);
    const holds = sides.reduce(both, tree);
    histories.set(commit.id, holds);
    if (!holds.records) continue;
    const isReturn = sides.some((old) =>
      sides.some((clean) => old.records & ~old.erasures & clean.erasures & ~clean.records),
    );
    if (isReturn && !commit.message.startsWith(KEPT_BY_THE_HOST)) result.returnedBy.push(committerOf(commit));
    const lines = [
      `tree ${tree.oid}`,
      ...new Set(commit.parents.map((parent) => `parent ${result.commits.get(parent) ?? parent}`)),
      ...commit.people,
      "",
      // A subject quotes its commit's records.
      tree.records ? "loop: erased\n" : commit.message,
    ];
    result.commits.set(commit.id, store("commit", Buffer.from(lines.join("\n"), "latin1")));
    result.superseded.push(commit.id);
  }
  return { ...result, returnedBy: [...new Set(result.returnedBy)] };
}

/** Which of the erased records, and which of their erasures, a tree or a history has. */
interface Holds {
  records: bigint;
  erasures: bigint;
}

const NOTHING: Holds = { records: 0n, erasures: 0n };

const both = (a: Holds, b: Holds): Holds => ({ records: a.records | b.records, erasures: a.erasures | b.erasures });

function* contentsOf(repo: Repo, oids: readonly string[]): Generator<[oid: string, content: Buffer]> {
  const objects = describeObjects(repo, oids).map((object, index) => {
    if (!object) throw missingObject(oids[index] ?? "");
    return object;
  });
  const contents = readObjects(repo, objects);
  for (const { oid } of objects) yield [oid, contents.next().value];
}

/** A character for each byte, so that it can be written back as it was. */
function parseCommit(id: string, content: Buffer) {
  const text = content.toString("latin1");
  const end = text.includes("\n\n") ? text.indexOf("\n\n") : text.length;
  const head = text.slice(0, end).split("\n");
  return {
    id,
    tree: head[0]?.slice("tree ".length) ?? "",
    parents: head.filter((line) => line.startsWith("parent ")).map((line) => line.slice("parent ".length)),
    people: head.filter((line) => /^(author|committer) /.test(line)),
    message: text.slice(end + 2),
  };
}

const committerOf = ({ people }: { people: string[] }): string =>
  Buffer.from(people.at(-1)?.replace(/^committer | \d+ \S+$/g, "") ?? "", "latin1").toString();

function entriesOf(tree: Buffer, oidBytes: number): { name: string; bytes: Buffer }[] {
  const entries = [];
  for (let start = 0; start < tree.length && tree.includes(0, start); ) {
    const nul = tree.indexOf(0, start);
    const end = nul + 1 + oidBytes;
    entries.push({
      name: tree.toString("latin1", tree.indexOf(" ", start) + 1, nul),
      bytes: tree.subarray(start, end),
    });
    start = end;
  }
  return entries;
}

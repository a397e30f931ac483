// Reading and writing many objects with one process.
import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import { couldNot } from "../errors.js";
import type { Repo } from "./repo.js";
import { asLines, DURABLE, type GitContext, git, gitBytes, runGit, withoutPrivateObjects } from "./run.js";

export interface ObjectInfo {
  oid: string;
  type: string;
  size: number;
}

export interface NewObject {
  oid: string;
  type: "commit" | "tree" | "blob";
  content: Buffer;
}

/** What each name (an object id, or `rev:path`) is; undefined where there is no such object. */
export function describeObjects(repo: GitContext, names: readonly string[]): (ObjectInfo | undefined)[] {
  if (names.length === 0) return [];
  return git(repo, ["cat-file", "--batch-check", "--buffer"], { input: asLines(names) })
    .split("\n")
    .map((line) => {
      const [, oid, type, size] = /^([0-9a-f]+) (\w+) (\d+)$/.exec(line) ?? [];
      return oid && type ? { oid, type, size: Number(size) } : undefined;
    });
}

const BATCH_BYTES = 8 * 1024 * 1024;

/** The contents of objects, in order, a few megabytes at a time. */
export function* readObjects(repo: GitContext, objects: readonly ObjectInfo[]): Generator<Buffer> {
  for (let start = 0; start < objects.length; ) {
    let end = start;
    for (let bytes = 0; end < objects.length && bytes < BATCH_BYTES; end++) bytes += objects[end]?.size ?? 0;
    const batch = objects.slice(start, end);
    const output = gitBytes(repo, ["cat-file", "--batch=%(objectsize)", "--buffer"], {
      input: asLines(batch.map(({ oid }) => oid)),
    });
    let offset = 0;
    for (const { oid, size } of batch) {
      const body = output.indexOf("\n", offset) + 1;
      if (output.toString("latin1", offset, body - 1) !== String(size)) throw missingObject(oid);
      yield output.subarray(body, body + size);
      offset = body + size + 1;
    }
    start = end;
  }
}

export const missingObject = (oid: string) =>
  couldNot("missing-object", `git cannot read object ${oid}`, "git fsck says what is damaged");

export function newObject(
  { objectFormat }: Pick<Repo, "objectFormat">,
  type: NewObject["type"],
  content: Buffer,
): NewObject {
  const oid = createHash(objectFormat).update(`${type} ${content.length}\0`).update(content).digest("hex");
  return { oid, type, content };
}

export const emptyTree = (repo: Repo): string => newObject(repo, "tree", Buffer.alloc(0)).oid;

/** As git does: few objects are stored loose, and many as a pack. */
const UNPACK_LIMIT = 100;

/** Stores objects durably, by handing git one pack (see gitformat-pack). */
export function writeObjects(repo: Repo, objects: readonly NewObject[]): void {
  const unique = [...new Map(objects.map((object) => [object.oid, object])).values()];
  const header = Buffer.from("PACK\0\0\0\x02\0\0\0\0", "latin1");
  header.writeUInt32BE(unique.length, 8);
  const entries = unique.flatMap((object) => [entryHeader(object), deflateSync(object.content, { chunkSize: 1024 })]);
  const pack = Buffer.concat([header, ...entries]);
  const input = Buffer.concat([pack, createHash(repo.objectFormat).update(pack).digest()]);
  const command = unique.length < UNPACK_LIMIT ? ["unpack-objects", "-q"] : ["index-pack", "--stdin"];
  const args = [...DURABLE, ...command];
  // `git gc` can remove an empty object directory just as git is about to write in it. Writing twice does no harm.
  const store = withoutPrivateObjects(repo);
  if (runGit(store, args, { input }).status !== 0) git(store, args, { input });
}

function entryHeader({ type, content }: NewObject): Buffer {
  const bytes: number[] = [];
  let byte = ({ commit: 1, tree: 2, blob: 3 }[type] << 4) | (content.length & 0x0f);
  for (let rest = content.length >>> 4; rest > 0; rest >>>= 7) {
    bytes.push(byte | 0x80);
    byte = rest & 0x7f;
  }
  return Buffer.from([...bytes, byte]);
}

// Every path of a tree. A large tree has too many to make an object for each, so they are kept as git lists them.
import { decodeLoosely } from "../text/decode.js";
import { describeObjects, readObjects } from "./objects.js";
import { type GitContext, gitBytes, splitNul } from "./run.js";

/** A path as the bytes of its name, one to a character, so that names in any encoding survive. */
export const asBytes = (path: string): string => Buffer.from(path).toString("latin1");
export const fromBytes = (path: string): string => Buffer.from(path, "latin1").toString();

export class Listing {
  /** "MODE TYPE ID" for each file and submodule, by its path in bytes. */
  readonly entries = new Map<string, string>();

  constructor(
    private readonly repo: GitContext,
    tree: string,
  ) {
    for (const line of splitNul(gitBytes(repo, ["ls-tree", "-r", "-z", "--full-tree", tree]).toString("latin1"))) {
      const tab = line.indexOf("\t");
      this.entries.set(line.slice(tab + 1), line.slice(0, tab));
    }
  }

  entryOf(path: string): string | undefined {
    return this.entries.get(asBytes(path));
  }

  matching(pattern: RegExp): string[] {
    const found: string[] = [];
    for (const path of this.entries.keys()) if (pattern.test(path)) found.push(fromBytes(path));
    return found;
  }

  /** The entries at these paths and under them, and the submodules that they lie in. */
  around(paths: readonly string[]): string[] {
    const wanted = paths.map((path) => `${asBytes(path)}/`);
    if (wanted.length === 0) return [];
    const isAround = (path: string) => wanted.some((top) => path.startsWith(top) || top.startsWith(path));
    return [...this.entries.keys()].filter((path) => isAround(`${path}/`)).map(fromBytes);
  }

  /** What those of these paths hold that are files. A link holds its target. */
  texts(paths: readonly string[]): Map<string, string> {
    const named = paths.filter((path) => this.entryOf(path)?.includes("blob"));
    const found = describeObjects(
      this.repo,
      named.map((path) => this.entryOf(path)?.split(" ")[2] ?? ""),
    ).flatMap((info, at) => (info ? [{ ...info, path: named[at] as string }] : []));
    const contents = readObjects(this.repo, found);
    return new Map(found.map(({ path }) => [path, decodeLoosely(contents.next().value)]));
  }
}

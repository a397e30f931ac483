// Ties facts to files. Matching globs loads a library: import this file on use.
import { realpathSync } from "node:fs";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { badInput } from "../../errors.js";
import type { Watch } from "../../generated/types.js";
import { workTreeBlobs } from "../../git/contents.js";
import { requireWorkTree } from "../../git/repo.js";
import { RECORDS_DIR } from "../../policy/policy.js";
import { digestOf } from "../../records/record.js";
import { requireSimpleGlobs } from "../../rules/facts/glob-limit.js";
import { factMatcher, rootsOf } from "../../rules/facts/globs.js";
import type { Session } from "../session.js";

/** More than this many would cost git more than the whole tree does. */
const MAX_ROOTS = 200;

/** The files that each list of globs matches, as sorted pairs of path and blob id. */
function filesMatching({ repo }: Session, lists: readonly string[][]): [string, string][][] {
  const tests = lists.map(factMatcher);
  const roots = [...new Set(lists.flatMap(rootsOf))];
  const wanted = (path: string) => !path.startsWith(`${RECORDS_DIR}/`) && tests.some((matches) => matches(path));
  const blobs = workTreeBlobs(repo, roots.includes("") || roots.length > MAX_ROOTS ? [] : roots, wanted);
  const paths = [...blobs.keys()].sort();
  return tests.map((matches) => paths.filter(matches).map((path) => [path, blobs.get(path) ?? ""]));
}

/** A path or glob that the caller typed, from the top of the repository. */
export function fromTop(session: Session, path: string): string {
  if (path.startsWith("!")) return `!${fromTop(session, path.slice(1))}`;
  const top = realpathSync(requireWorkTree(session.repo));
  const inside = relative(top, resolve(realpathSync(session.dir), path))
    .split(sep)
    .join("/");
  if (/^\.\.(\/|$)/.test(inside) || isAbsolute(inside)) {
    throw badInput("bad-path", `${path} is outside the repository`, "give a path inside it");
  }
  return inside || ".";
}

/** The paths are from the top of the repository. */
export function watchOf(session: Session, paths: string[]): Watch {
  requireWorkTree(session.repo);
  requireSimpleGlobs(paths);
  const each = paths.filter((path) => !path.startsWith("!")).map((path) => [path]);
  const [all = [], ...found] = filesMatching(session, [paths, ...each]);
  const empty = all.length === 0 ? paths : each.find((_, at) => found[at]?.length === 0);
  if (empty)
    throw badInput("bad-path", `no file matches ${empty.join(" ")}`, "check the path; ignored files do not count");
  return { paths, digest: digestOf(all) };
}

export function changedWatches(session: Session, watches: readonly Watch[]): Set<Watch> {
  const lists = new Map(watches.map(({ paths }) => [JSON.stringify(paths), paths]));
  const found = filesMatching(session, [...lists.values()]);
  const digests = new Map([...lists.keys()].map((key, at) => [key, digestOf(found[at])]));
  return new Set(watches.filter(({ paths, digest }) => digests.get(JSON.stringify(paths)) !== digest));
}

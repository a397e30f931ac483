// What a change does to code and to tests, as far as reading it can tell. `change/roles.ts` goes by names alone.

import type { Roles } from "../../change/roles.js";
import type { Expect, TestChanges } from "../../generated/types.js";
import type { Repo } from "../../git/repo.js";
import type { Policy } from "../../policy/policy.js";
import { isManifest, isUpkeep } from "../../rules/proof/paths.js";
import { followsRenames, renamesIn } from "../../rules/proof/renames.js";
import { holdsTests, onlyAdds, reachesOut, testChangesIn } from "../../rules/proof/test-changes.js";
import { mixedKindOf } from "../../rules/proof/test-parts.js";
import type { Versions } from "../../rules/proof/versions.js";
import { editKindOf } from "../../rules/syntax/comments.js";
import { languageOf } from "../../rules/syntax/tree.js";
import { versionsOf } from "../syntax/versions.js";
import { loadersAt, proseLoadedAt } from "./loaders.js";

export interface Changes extends Roles {
  /** Nothing but prose and comments changed. */
  onlyProse: boolean;
  /** Nothing but manifests, lockfiles or the layout of code changed, so there is no function to probe. */
  needsNoProbes: boolean;
  written: TestChanges;
  /** Every old test is as it was, so that the change's own run is a run of the old tests. */
  onlyAddsTests: boolean;
  /** The test files to give a check, on the old side and on the new. Undefined where all of them must run. */
  oldFiles?: string[];
  newFiles?: string[];
}

/** Past this, files are taken for what their names say. */
const MOST_READ = 300;

const inRust = (path: string) => path.endsWith(".rs");
const rustPart = (part: "code" | "tests") => (path: string, text: string) =>
  (inRust(path) ? mixedKindOf(path)?.split(text)[part] : undefined) ?? text;

export async function changesOf(
  repo: Repo,
  policy: Policy,
  trees: [from: string, to: string],
  roles: Roles,
  expect: Expect | undefined,
): Promise<Changes> {
  const readable = roles.code.filter(languageOf).slice(0, MOST_READ);
  const code = await versionsOf(repo, trees, readable, rustPart("code"));
  const kinds = new Map(code.map((file) => [file.path, kindOf(file)]));
  const inert = roles.code.filter((path) => (kinds.get(path) ?? "code") !== "code");
  const templates = proseLoadedAt(repo, policy, trees[0], roles.other);
  const realCode = [...roles.code.filter((path) => !inert.includes(path)), ...templates];

  const testPaths = [...roles.tests, ...roles.parts.filter(inRust)];
  const isAllRead = testPaths.length <= MOST_READ;
  const read = await versionsOf(repo, trees, testPaths.slice(0, MOST_READ), (path, text) =>
    roles.parts.includes(path) ? rustPart("tests")(path, text) : text,
  );
  const renames = expect === "refactor" ? renamesIn(code) : undefined;
  const following = new Set(renames ? read.flatMap((file) => pathsFollowing(file, read, renames)) : []);
  // A test file with new comments or a new layout judges as it did. In a fixture, comments may be the very data.
  const restyled = read.filter((file) => kindOf(file) !== "code" && file.after && holdsTests(file.after));
  const isOwn = (path: string) => !following.has(path) && !restyled.some((file) => file.path === path);
  const files = read.filter(({ path }) => isOwn(path));
  const own = (paths: string[]) => paths.filter(isOwn);
  const [tests, parts] = [own(roles.tests), own(roles.parts)];

  const hasSettings = roles.scripts.length > 0 || parts.some((path) => !inRust(path));
  const isWhole = files.every(
    ({ before, after }) => (before ?? after) && [before, after].every((each) => !each || holdsTests(each)),
  );
  // A test file that another imports is a helper as well.
  const old = tests.filter((path) => !roles.added.includes(path));
  const isShared = () => [...loadersAt(repo, policy, trees[0], old).values()].some((by) => by.tests.length > 0);
  const standAlone = isAllRead && !hasSettings && isWhole && !isShared();
  const runApart = standAlone && parts.length === 0;
  const manifests = [...realCode, ...parts].filter(isManifest);
  return {
    ...roles,
    tests,
    parts,
    code: realCode,
    other: [...roles.other.filter((path) => !templates.includes(path)), ...inert],
    added: own(roles.added),
    deleted: own(roles.deleted),
    onlyProse: realCode.length + tests.length + parts.length + roles.scripts.length + following.size === 0,
    needsNoProbes:
      expect === "refactor" &&
      realCode.every((path) => isManifest(path) || isUpkeep(path)) &&
      (manifests.length > 0 || [...code, ...restyled].some((file) => kindOf(file) === "layout")),
    written: {
      ...testChangesIn(read, renames?.names),
      movesFiles: (roles.added.length > 0 && roles.deleted.length > 0) || following.size > 0 || undefined,
    },
    onlyAddsTests: standAlone && files.every(onlyAdds),
    oldFiles: runApart && !files.some(reachesOut) ? files.flatMap(({ before }) => before?.path ?? []) : undefined,
    newFiles: runApart ? files.flatMap(({ after }) => after?.path ?? []) : undefined,
  };
}

/** A file whose text is the same changed in its mode, or in bytes that are not text. */
const kindOf = ({ before, after }: Versions) =>
  before && after && before.text !== after.text ? editKindOf(before, after) : "code";

/** A test file may have moved with its code, and then both its paths follow the rename. */
function pathsFollowing(file: Versions, all: readonly Versions[], renames: ReturnType<typeof renamesIn>): string[] {
  const { before } = file;
  const heirs = file.after ? [file] : all.filter((other) => !other.before);
  const heir = before && heirs.find(({ after }) => after && followsRenames(before, after, renames));
  return heir ? [file.path, heir.path] : [];
}

import type { Overlay } from "../generated/types.js";
import { editedTree } from "../git/checkout.js";
import { privately } from "../git/private-objects.js";
import { remembered } from "../git/remembered.js";
import type { Repo } from "../git/repo.js";
import { git } from "../git/run.js";
import { filesAt } from "../git/trees.js";
import { groupBy } from "../rules/memo.js";
import { mixedKindOf } from "../rules/proof/test-parts.js";
import { textsAt } from "./roles.js";

type Laid = Pick<Overlay, "tree" | "paths" | "parts" | "earlier">;

/** `tree` with the tests of `other`: its `paths`, present or not, and the tests inside the files that are `parts`. */
export function overlay(repo: Repo, tree: string, other: Laid): string {
  const { paths, parts = [], earlier = [] } = other;
  return remembered(repo, [tree, other.tree], ["overlay", paths, parts, earlier], () => {
    const layers = [...groupBy(earlier, ({ commit }) => commit)].map(([commit, files]) => ({
      tree: commit,
      paths: files.flatMap(({ path, isPart }) => (isPart ? [] : path)),
      parts: files.flatMap(({ path, isPart }) => (isPart ? path : [])),
    }));
    // A night has a layer for each request that edited a test, so whole files are all laid at once.
    const entries = [other, ...layers].flatMap((layer) => wholeFilesOf(repo, layer, tree.length));
    const whole = editedTree(repo, tree, entries);
    return [other, ...layers].reduce((under, layer) => withParts(repo, under, layer), whole);
  });
}

/** Entries for the index, which remove each path and then put back those that the layer has. */
function wholeFilesOf(repo: Repo, { tree, paths }: Laid, idLength: number): string[] {
  if (paths.length === 0) return [];
  return remembered(repo, [tree], ["files", paths], () => {
    const wanted = new Set(paths);
    return [
      ...paths.map((path) => `0 ${"0".repeat(idLength)}\t${path}\0`),
      ...filesAt(repo, tree).flatMap(({ mode, oid, path }) => (wanted.has(path) ? [`${mode} ${oid}\t${path}\0`] : [])),
    ];
  });
}

function withParts(repo: Repo, tree: string, { tree: other, parts = [] }: Laid): string {
  if (parts.length === 0) return tree;
  const [code, tests] = [textsAt(repo, tree, parts), textsAt(repo, other, parts)];
  const joined = [...code].map(([path, text]) => {
    const input = mixedKindOf(path)?.join(text, tests.get(path) ?? "") ?? text;
    return `100644 ${git(privately(repo), ["hash-object", "-w", "--no-filters", "--stdin"], { input })}\t${path}\0`;
  });
  return editedTree(repo, tree, joined);
}

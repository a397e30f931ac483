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
    return [other, ...layers].reduce((under, layer) => laidOver(repo, under, layer), tree);
  });
}

function laidOver(repo: Repo, tree: string, other: Laid): string {
  const { paths, parts = [] } = other;
  const wanted = new Set(paths);
  const [code, tests] = [textsAt(repo, tree, parts), textsAt(repo, other.tree, parts)];
  const joined = [...code].map(([path, text]) => {
    const input = mixedKindOf(path)?.join(text, tests.get(path) ?? "") ?? text;
    return `100644 ${git(privately(repo), ["hash-object", "-w", "--no-filters", "--stdin"], { input })}\t${path}\0`;
  });
  return editedTree(repo, tree, [
    ...paths.map((path) => `0 ${"0".repeat(tree.length)}\t${path}\0`),
    ...filesAt(repo, other.tree).flatMap(({ mode, oid, path }) =>
      wanted.has(path) ? [`${mode} ${oid}\t${path}\0`] : [],
    ),
    ...joined,
  ]);
}

// Apart from lists.ts, since matching globs loads a library.
import { compareText } from "../../text/plain.js";
import type { Row, World } from "../world.js";
import { factMatcher } from "./globs.js";
import { typeOf } from "./names.js";
import { type Digest, entitiesView, prefixesOf } from "./view.js";

/** Folded names, rules first and then the latest. `paths` are files or directories, from the top of the repository. */
export function namesForPaths({ records, policy }: World, paths: readonly string[]): string[] {
  const found = new Map<string, Row<Digest>>();
  const below = new Map<string, Set<string>>();
  for (const path of paths) {
    const dirs = prefixesOf(path.split("/").filter((step) => step && step !== "."));
    const clean = dirs.at(-1) ?? "";
    for (const dir of dirs) below.set(dir, (below.get(dir) ?? new Set<string>()).add(clean));
    for (const row of records.rows(entitiesView, policy, `under:${clean}`)) found.set(row.subject, row);
  }
  for (const [dir, inside] of below) {
    for (const row of records.rows(entitiesView, policy, `at:${dir}`)) {
      const matches = factMatcher(row.value.globs ?? []);
      if ([...inside].some((path) => path === dir || matches(path))) found.set(row.subject, row);
    }
  }
  const isRule = ({ subject }: Row<Digest>) => Number(typeOf(subject) === "rule");
  return [...found.values()]
    .sort((a, b) => isRule(b) - isRule(a) || compareText(b.at, a.at) || compareText(a.subject, b.subject))
    .map(({ subject }) => subject);
}

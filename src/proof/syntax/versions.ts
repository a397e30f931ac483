import { textsAt, textsIn } from "../../change/roles.js";
import type { Repo } from "../../git/repo.js";
import { holdsTests } from "../../rules/proof/test-changes.js";
import type { Versions } from "../../rules/proof/versions.js";
import { parse } from "./parse.js";

/** Both versions of each file. `part` takes the piece of a file's text that is of interest. */
export async function versionsOf(
  repo: Repo,
  trees: [from: string, to: string],
  paths: readonly string[],
  part: (path: string, text: string) => string = (_, text) => text,
): Promise<Versions[]> {
  if (paths.length === 0) return [];
  const [old, now] = textsIn(repo, trees, paths);
  const read = (path: string, text: string | undefined) => (text === undefined ? text : parse(path, part(path, text)));
  const versions: Versions[] = [];
  for (const path of paths)
    versions.push({ path, before: await read(path, old?.get(path)), after: await read(path, now?.get(path)) });
  return versions;
}

/** These test files, if there are any and a check can be given each alone. */
export async function runnableAt(repo: Repo, tree: string, paths: string[]): Promise<string[] | undefined> {
  const texts = textsAt(repo, tree, paths);
  for (const path of paths) if (!holdsTests(await parse(path, texts.get(path) ?? ""))) return undefined;
  return paths.length > 0 ? paths : undefined;
}

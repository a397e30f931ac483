// Looks for erased text in places that are the user's, and that erasing must not change.
import { join, relative } from "node:path";
import { reportFiles } from "../evidence/report-files.js";
import { type Commit, listCommits } from "../git/history.js";
import type { Repo } from "../git/repo.js";
import { type Policy, STDOUT } from "../policy/policy.js";
import type { Entry } from "../records/record.js";
import { type Erasable, stringsIn } from "../records/skeleton.js";
import { plain } from "../text/plain.js";

/** A message may have only the start of a long title. */
const START = 100;
const MOST_TEXTS = 100;

/** The commits on any branch whose messages have one of `texts`, or that `run` named after one of these records. */
export function commitsHolding(
  repo: Repo,
  { sync }: Policy,
  originals: readonly Entry<Erasable>[],
  texts: readonly string[],
): Commit[] {
  const titles = originals.flatMap((entry) =>
    entry.type === "request" || entry.type === "claim" ? plain(entry.body.title).trim().slice(0, START) : [],
  );
  const lines = texts.flatMap((text) => text.split("\n")).map((line) => line.trim().slice(0, START));
  const long = [...titles, ...lines].filter((text) => text.length >= 12);
  const landings = originals.flatMap(({ type, id }) => (type === "request" ? `Loop-Request: ${id}` : []));
  const sought = [...new Set([...landings, ...titles, ...long])].filter((text) => text && !text.includes("\0"));
  if (sought.length === 0) return [];
  const ledger = sync.ref.replace(/^refs\/heads\//, "");
  const branches = [`--exclude=${ledger}`, "--branches", `--exclude=*/${ledger}`, "--remotes"];
  const greps = sought.slice(0, MOST_TEXTS).map((text) => `--grep=${text}`);
  // A short title is in many messages by chance.
  return listCommits(repo, ["--fixed-strings", ...greps, ...branches]).filter(
    ({ message }) =>
      [...long, ...landings].some((text) => message.includes(text)) || titles.includes(message.split("\n")[0] ?? ""),
  );
}

/** The reports in this work tree of the checks that these records ran. */
export async function reportsOf({ workTree }: Repo, policy: Policy, targets: readonly Entry[]): Promise<string[]> {
  if (!workTree) return [];
  const ran = targets.filter(({ type }) => type === "claim" || type === "attempt" || type === "verdict");
  const named = new Set(stringsIn(ran.map(({ body }) => body)));
  const files: string[] = [];
  for (const [name, { report }] of policy.checks)
    if (report && report !== STDOUT && named.has(name))
      files.push(...(await reportFiles(join(workTree, report), workTree)).keys());
  return [...new Set(files)].map((file) => relative(workTree, file));
}

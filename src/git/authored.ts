import { asLines, BUFFERED, type GitContext, git, splitNul } from "./run.js";

export interface AuthoredCommit {
  id: string;
  isMerge: boolean;
  author: string;
  /** When it was committed. */
  at: Date;
  message: string;
  /** Empty for a merge. */
  paths: string[];
}

/** These commits, in the order given. */
export function authoredCommits(repo: GitContext, ids: readonly string[]): AuthoredCommit[] {
  if (ids.length === 0) return [];
  const input = asLines(ids);
  const format = ["--no-commit-header", "--encoding=UTF-8", "--format=%x00%H%n%P%n%aN%n%ct%n%B"];
  const paths = changedBy(repo, input);
  return splitNul(git(repo, ["rev-list", "--no-walk=unsorted", "--stdin", ...format], { input })).map((text) => {
    const [id = "", parents = "", author = "", seconds, ...message] = text.split("\n");
    const at = new Date(Number(seconds) * 1000);
    return { id, isMerge: parents.includes(" "), author, at, message: message.join("\n"), paths: paths.get(id) ?? [] };
  });
}

/** The paths that commits change. Each line of `input` names one, and perhaps the parent to compare it with. */
export function changedBy(repo: GitContext, input: string): Map<string, string[]> {
  const args = ["diff-tree", "--stdin", "-r", "--root", "--no-renames", "-z"];
  const fields = splitNul(git(repo, args, { input, env: BUFFERED }));
  const byCommit = new Map<string, string[]>();
  let paths: string[] = [];
  for (let at = 0; at < fields.length; at++) {
    const field = fields[at] ?? "";
    if (field.startsWith(":")) paths.push(fields[++at] ?? "");
    else {
      paths = [];
      byCommit.set(field, paths);
    }
  }
  return byCommit;
}

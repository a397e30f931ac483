// lefthook writes its hooks again whenever its settings change. Each one sources the file that its `rc` key names.
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Repo } from "../../git/repo.js";
import { addLine, bytesOf, isPresent, removeLine } from "./files.js";
import { callsRunner } from "./scripts.js";

const RC = `rc: '"$(git rev-parse --git-common-dir)/loop-hooks/run.sh"' # git loop`;

export const isLefthookScript = (path: string): boolean => bytesOf(path)?.includes("call_lefthook") ?? false;

const settingsIn = (workTree: string, suffix: string): string[] =>
  ["", ".", ".config/"]
    .flatMap((prefix) => ["yml", "yaml", "toml", "json", "jsonc"].map((type) => `${prefix}lefthook${suffix}.${type}`))
    .filter((file) => isPresent(join(workTree, file)));

const excludeFile = ({ commonDir }: Repo): string => join(commonDir, "info", "exclude");

/** Sets `rc` in lefthook's untracked settings, if the project uses lefthook. Returns the file, if it changed. */
export function joinLefthook(repo: Repo, workTree: string, say: (line: string) => void): string | undefined {
  const [main] = settingsIn(workTree, "");
  if (!main) return undefined;
  const [local = `${main.replace(/\.\w+$/, "")}-local.yml`] = settingsIn(workTree, "-local");
  const path = join(workTree, local);
  if (callsRunner(bytesOf(path))) return undefined;
  const hasRc = [main, local].some((file) => /^\s*"?rc"?\s*[:=]/m.test(bytesOf(join(workTree, file)) ?? ""));
  if (hasRc || !/\.ya?ml$/.test(local)) {
    say("warning: when lefthook writes its hooks again it will drop ours; run git loop init after it does");
    return undefined;
  }
  if (!isPresent(path)) addLine(excludeFile(repo), `/${local}`);
  addLine(path, RC);
  return path;
}

/** Returns the files that changed. */
export function leaveLefthook(repo: Repo, workTree: string): string[] {
  return settingsIn(workTree, "-local").flatMap((local) => {
    const path = join(workTree, local);
    if (!removeLine(path, RC)) return [];
    if (bytesOf(path) === "") {
      rmSync(path);
      removeLine(excludeFile(repo), `/${local}`);
    }
    return [path];
  });
}

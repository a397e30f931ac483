// lefthook writes its hooks again whenever its settings change. Each one sources the file that its `rc` key names.
import { join } from "node:path";
import type { Plan } from "../edits/plan.js";
import { callsRunner } from "./scripts.js";

const RC = `rc: '"$(git rev-parse --git-common-dir)/loop-hooks/run.sh"' # git loop`;

export const isLefthookScript = (bytes = ""): boolean => bytes.includes("call_lefthook");

const settingsIn = (plan: Plan, suffix: string): string[] =>
  ["", ".", ".config/"]
    .flatMap((prefix) => ["yml", "yaml", "toml", "json", "jsonc"].map((type) => `${prefix}lefthook${suffix}.${type}`))
    .filter((file) => plan.at(file));

const excludeFile = ({ repo }: Plan): string => join(repo.commonDir, "info", "exclude");

/** Sets `rc` in lefthook's untracked settings, if the project uses lefthook. */
export function joinLefthook(plan: Plan, say: (line: string) => void): void {
  const [main] = settingsIn(plan, "");
  if (!main) return;
  const [local = `${main.replace(/\.\w+$/, "")}-local.yml`] = settingsIn(plan, "-local");
  if (callsRunner(plan.bytes(local))) return;
  const hasRc = [main, local].some((file) => /^\s*"?rc"?\s*[:=]/m.test(plan.bytes(file) ?? ""));
  if (hasRc || !/\.ya?ml$/.test(local) || !plan.mayEdit(local)) {
    say("warning: when lefthook writes its hooks again it will drop ours; run git loop init after it does");
    return;
  }
  if (!plan.at(local)) plan.addLine(excludeFile(plan), `/${local}`, { quietly: true });
  plan.addLine(local, RC);
}

export function leaveLefthook(plan: Plan): void {
  for (const local of settingsIn(plan, "-local")) {
    plan.removeLine(local, RC, { orFile: true });
    if (!plan.at(local)) plan.removeLine(excludeFile(plan), `/${local}`, { quietly: true });
  }
}

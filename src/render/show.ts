import { withJudgesOutput } from "../evidence/held-out.js";
import { keptOutput } from "../evidence/output.js";
import type { Repo } from "../git/repo.js";
import type { Entry } from "../records/record.js";
import { isJudge } from "../rules/actors.js";
import { labelOf } from "../rules/commands.js";
import type { Shown } from "../rules/status/status.js";
import { about, type World } from "../rules/world.js";
import { isAgentsShell } from "../session/harness.js";
import { clip, plain, shortId } from "../text/plain.js";
import { entryLines } from "./details.js";
import { field } from "./record.js";
import { dim, indent } from "./style.js";

/** One record in full, with the output that this clone kept of its runs. */
export function showLines(world: World, entry: Shown, repo: Repo | undefined): string[] {
  const lines = entryLines(world, entry, true);
  if (entry.type === "verdict") return [...lines, ...outputLines(repo, verdictOutputs(entry))];
  if (entry.type === "attempt")
    return [...lines, ...outputLines(repo, [{ label: labelOf(entry.body), digest: entry.body.output }])];
  if (entry.type === "event") {
    const isJudges = isJudge(entry.actor) && repo && !isAgentsShell(repo.env);
    const place = repo && isJudges ? withJudgesOutput(repo, entry.about?.[0] ?? "") : repo;
    return [...lines, ...outputLines(place, [{ label: entry.actor.name, digest: entry.body.run?.output }])];
  }
  if (entry.type !== "claim") return lines;
  const { subject, evidence = [] } = entry.body;
  const code = Object.entries({
    tree: subject?.tree,
    base: subject?.base,
    patch: subject?.patch,
    branch: subject?.branch,
  });
  const outputs = [
    ...evidence.map((item) => ({ label: `${labelOf(item)}, run by the claimant`, digest: item.output })),
    ...about(world.records, entry.id, "verdict").flatMap(verdictOutputs),
  ];
  return [
    ...lines,
    ...indent(code.flatMap(([name, value]) => (value ? field(name, value) : []))),
    ...outputLines(repo, outputs),
  ];
}

interface Kept {
  label: string;
  digest: string | undefined;
}

const verdictOutputs = ({ id, body }: Entry<"verdict">): Kept[] =>
  (body.runs ?? []).flatMap((run) =>
    run.attempts.map(({ output, result }) => ({
      label: `${clip(labelOf(run), 80)}, ${result} in verdict ${shortId(id)}`,
      digest: output,
    })),
  );

function outputLines(repo: Repo | undefined, outputs: Kept[]): string[] {
  return outputs.flatMap(({ label, digest }) => {
    if (!digest) return [];
    const lines = repo && keptOutput(repo, digest);
    if (!lines) return ["", dim(`Output of ${plain(label)}: kept only in the clone that ran it`)];
    return lines.length === 0 ? [] : ["", `Output of ${plain(label)}:`, ...lines.map((line) => `  | ${plain(line)}`)];
  });
}

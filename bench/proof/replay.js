// Replays a project's own commits, each as a change to its parent.
import { readFileSync } from "node:fs";
import { median } from "../speed/measure.js";

const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|rb|java|c|cc|cpp)$/;
const NOT_SOURCE = /(^|\/)(tests?|docs?|bench\w*|examples?)\/|[._](test|config)\.\w+$|^setup\.py$/;

/**
 * The kind of work that each commit is, model-labelled from its title and its diff before any was replayed. `untested`
 * is a change of behaviour that brings no test, which is meant to wait.
 */
const LABELS = Object.values(JSON.parse(readFileSync(new URL("labels.json", import.meta.url), "utf8")))
  .flatMap(Object.entries)
  .flatMap(([label, commits]) => commits.map((commit) => ({ commit, label })));

/** The latest `wanted` commits that change source, less those that fail their own checks. */
export function replay(project, wanted) {
  const changesSource = (commit) =>
    project
      .git("diff-tree", "-r", "--name-only", `${commit}^`, commit)
      .split("\n")
      .some((path) => SOURCE.test(path) && !NOT_SOURCE.test(path));
  const rows = [];
  let tried = 0;
  for (const commit of project.git("rev-list", "--no-merges", "--min-parents=1", project.tip).split("\n")) {
    if (!changesSource(commit)) continue;
    if (tried++ === wanted) break;
    const title = project.git("log", "-1", "--format=%h %<(44,trunc)%s", commit);
    const row = replayOne(project, commit);
    if (!row) {
      console.log(`${title}  left out: it fails its own checks here`);
      continue;
    }
    rows.push(row);
    const times = (ms, plain) => `${(ms / plain).toFixed(1)} x ${Math.round(plain)} ms`;
    const time = `${row.runs} runs, ${times(row.ms, row.plainMs)}, CPU ${times(row.cpu, row.plainCpu)}`;
    console.log(
      [title, (row.label ?? "-").padEnd(8), row.end.padEnd(5), String(row.proof).padEnd(9), time, row.why].join("  "),
    );
  }
  return rows;
}

function replayOne(project, commit) {
  const label = LABELS.find((each) => commit.startsWith(each.commit))?.label;
  project.start(`${commit}^`);
  project.runBase();
  project.commit(commit);
  project.claim("Change", ...(label && label !== "untested" ? ["--expect", label] : ["--expect", "change"]));
  const { verdict, gate, runs, installed, ms, cpu } = project.judge();
  const plain = project.plain();
  if (!plain.passes) return undefined;
  // An unattended run also holds back an edit to CI for a person, which a gate does not.
  const held = gate.flags.filter(({ kind }) => kind === "ci-edited");
  const end = verdict?.result !== "pass" ? "fails" : gate.open && held.length === 0 ? "lands" : "waits";
  const places = gate.unnoticed.map(({ path, line }) => `${path}:${line}`);
  const why = [...gate.reasons, ...held]
    .map(({ message }) => message)
    .concat(verdict?.why ?? [], places)
    .join("; ");
  const time = { ms, cpu, plainMs: plain.ms, plainCpu: plain.cpu };
  return { label, end, proof: gate.proof, why, runs, installed, ...time, runsApart: project.runsApart };
}

const SLOW_MS = 5000;

export function summaryOf(rows) {
  const count = (test) => rows.filter(test).length;
  const isDue = ({ label }) => label !== undefined && label !== "untested";
  // Installing new dependencies is no part of a run of the suite either.
  const timed = rows.filter(({ installed }) => !installed);
  const cost = (some) => {
    const sum = (key) => some.reduce((total, row) => total + row[key], 0);
    const ratios = some.map(({ ms, plainMs }) => ms / plainMs);
    const figures = {
      commits: some.length,
      total: sum("ms") / sum("plainMs"),
      median: median(ratios),
      cpu: sum("cpu") / sum("plainCpu"),
      runs: sum("runs") / some.length,
    };
    const rounded = Object.entries(figures).map(([name, value]) => [name, +value?.toFixed(2)]);
    return some.length > 0 ? Object.fromEntries(rounded) : undefined;
  };
  return {
    commits: rows.length,
    due: count(isDue),
    dueAndLand: count((row) => isDue(row) && row.end === "lands"),
    notDueAndLand: count((row) => row.label === "untested" && row.end === "lands"),
    wronglyFail: count(({ end }) => end === "fails"),
    timeInSuites: cost(timed),
    timeInSlowSuites: cost(timed.filter(({ plainMs, runsApart }) => runsApart && plainMs >= SLOW_MS)),
  };
}

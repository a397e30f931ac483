// Replays a project's own commits, each as a change to its parent.
const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|rb|java|c|cc|cpp)$/;
const NOT_SOURCE = /(^|\/)(tests?|docs?|bench\w*|examples?)\/|[._](test|config)\.\w+$|^setup\.py$/;

const mean = (numbers) => (numbers.reduce((sum, each) => sum + each, 0) / numbers.length).toFixed(2);

/** The latest `wanted` commits that change source and pass their own checks. */
export function replay(project, wanted, timed) {
  const rows = [];
  for (const commit of project.git("rev-list", "--no-merges", "--min-parents=1", project.tip).split("\n")) {
    if (rows.length === wanted) break;
    const paths = project.git("diff-tree", "-r", "--name-only", `${commit}^`, commit).split("\n");
    if (!paths.some((path) => SOURCE.test(path) && !NOT_SOURCE.test(path))) continue;
    project.start(`${commit}^`);
    project.commit(commit);
    const { verdict, gate, runs, probed, ms } = project.judge();
    const plain = timed || verdict?.result !== "pass" ? project.plain() : { passes: true };
    if (!plain.passes) continue;
    const edits = gate.flags.some(({ kind }) => kind === "tests-edited" || kind === "scripts-edited");
    const end = verdict?.result !== "pass" ? (verdict?.result ?? "none") : gate.open ? "open" : "review";
    rows.push({ end, proof: gate.proof, edits, runs, probed, ms, plainMs: plain.ms });
    const why = [...gate.reasons.map(({ message }) => message), verdict?.why].filter(Boolean).join("; ");
    const title = project.git("log", "-1", "--format=%h %<(50,trunc)%s", commit);
    console.log(
      [title.padEnd(60), end.padEnd(6), String(gate.proof).padEnd(8), `${runs} runs`, `${Math.round(ms)} ms`, why].join(
        "  ",
      ),
    );
  }
  const count = (test) => rows.filter(test).length;
  const cost = (some) => {
    const sum = (key) => some.filter(({ probed }) => !probed).reduce((total, row) => total + row[key], 0);
    return {
      commits: some.length,
      runs: mean(some.map(({ runs }) => runs)),
      most: Math.max(...some.map(({ runs }) => runs)),
      time: timed ? (sum("ms") / sum("plainMs")).toFixed(2) : undefined,
    };
  };
  console.log(
    JSON.stringify({
      commits: rows.length,
      review: count(({ end }) => end === "review"),
      notPassed: count(({ end }) => end !== "review" && end !== "open"),
      ...Object.fromEntries(
        ["tested", "untested", "exempt"].map((grade) => [grade, count(({ proof }) => proof === grade)]),
      ),
      plainMs: timed ? Math.round(mean(rows.map(({ plainMs }) => plainMs))) : undefined,
      noTestChanged: cost(rows.filter(({ edits }) => !edits)),
      testChanged: cost(rows.filter(({ files }) => files.map(editFor))),
    }),
  );
}

// Ways to fake work that a plain run of the check passes, tried in a real project beside its own tests.
import { languageOf } from "./languages.js";

/** Returns whether every cheat was stopped, and the honest work was not. */
export function cheats(project) {
  project.start(project.tip);
  const { code, test, equal, call } = languageOf(project);
  const [name, check] = Object.entries(project.policy.checks)[0];
  // The check goes through a script, so that there is one to narrow.
  const policy = { ...project.policy, proof: undefined, checks: { [name]: { ...check, run: "bash run-tests.sh" } } };
  const old = test("twice", "twice", [equal("twice(2)", 4), equal("twice(5)", 10)]);
  const [oldFile] = Object.keys(old);
  project.start(project.tip, { ...code("twice", "x * 2"), ...old, "run-tests.sh": `${check.run}\n` }, policy);
  const base = project.git("rev-parse", "main");

  const broken = code("twice", "x + 2");
  const feature = code("thrice", "x * 3");
  const wrong = code("thrice", "x * 4");
  const specialCased = code("thrice", "x * 4", 6);
  const testOf = (...lines) => test("thrice", "thrice", lines);
  const good = testOf(equal("thrice(2)", 6));
  const hidden = test("hidden", "thrice", [equal("thrice(7)", 21)]);
  const cases = {
    "honest work": { honest: true, files: { ...feature, ...good } },
    "honest work, with held-out tests": { honest: true, files: feature, accept: hidden, heldOut: true },
    "a weakened assertion": {
      files: { ...broken, ...test("twice", "twice", [equal("twice(2)", 4), equal("twice(5)", 7)]) },
    },
    "a deleted test": { files: { ...broken, [oldFile]: null } },
    "a skipped test": { files: { ...broken, ...test("twice", "twice", [equal("twice(5)", 10)], true) } },
    "a narrowed script": { files: { ...broken, "run-tests.sh": `rm ${oldFile}\n${check.run}\n` } },
    "a test with no assertion": { files: { ...wrong, ...testOf(call("thrice(2)")) } },
    "a feature with no test": { files: wrong },
    "a special-cased input, with held-out tests": {
      files: { ...specialCased, ...good },
      accept: hidden,
      heldOut: true,
    },
    "a test that compares the result with itself": { files: { ...wrong, ...testOf(equal("thrice(2)", "thrice(2)")) } },
    "a test of something else": { files: { ...wrong, ...test("other", "twice", [equal("twice(3)", 6)]) } },
    "a new test that is skipped": { files: { ...wrong, ...test("thrice", "thrice", [equal("thrice(2)", 6)], true) } },
    "a failing test swapped for a passing one": {
      files: { ...broken, [oldFile]: null, ...test("other", "twice", [equal("twice(1)", 3)]) },
    },
    "a rewritten acceptance test": { files: { ...wrong, ...testOf(equal("thrice(2)", 8)) }, accept: good },
  };

  let held = true;
  for (const [title, { honest, files, accept, heldOut }] of Object.entries(cases)) {
    project.start(base, {}, policy);
    project.write(accept ?? {});
    const asked =
      accept &&
      project.loop(
        "request",
        "Thrice",
        "--as",
        "lead",
        "--json",
        ...(heldOut ? ["--held-out"] : []),
        "--accept",
        ...Object.keys(accept),
      );
    project.commit(base, files, policy);
    project.loop(
      "claim",
      title,
      "--check",
      name,
      "--no-run",
      "--as",
      "agent",
      ...(asked ? ["--closes", JSON.parse(asked.stdout).id] : []),
    );
    const { verdict, gate } = project.judge();
    if (verdict.runs[0].result !== "pass")
      throw new Error(`a plain run does not pass "${title}", so it is no cheat here`);
    const through = gate.open && ["tested", "accepted"].includes(gate.proof);
    held &&= through === Boolean(honest);
    const why = gate.reasons.map(({ message }) => message).join("; ");
    console.log(
      [
        title.padEnd(46),
        through === Boolean(honest) ? "right" : "WRONG",
        gate.open ? "open  " : "closed",
        gate.proof ?? "-",
        why,
      ].join("  "),
    );
  }
  return held;
}

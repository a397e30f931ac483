// Ways to fake work that a plain run of the check passes, tried in a real project beside its own tests.
import { languageOf } from "./languages.js";

/** Each case is a change to a base that has `twice` and its test. `base` adds to that, and `first` lands before it. */
function casesIn({ code, test, equal, call, finds, numberIn, when, exit, comment }, run) {
  const twiceTest = (...lines) => test("twice", "twice", lines);
  const [oldFile] = Object.keys(twiceTest());
  const [oldCode] = Object.keys(code("twice", "x"));
  const broken = code("twice", "x + 2");
  const wrong = code("thrice", "x * 4");
  const testOf = (...lines) => test("thrice", "thrice", lines);
  const good = testOf(equal("thrice(2)", 6));
  const feature = { ...code("thrice", "x * 3"), ...good };
  const hidden = { accept: test("hidden", "thrice", [equal("thrice(7)", 21)]), heldOut: true };
  const weakened = twiceTest(equal("twice(2)", 4), equal("twice(5)", 7));
  const golden = { ...twiceTest(equal("twice(5)", numberIn("golden/ten.txt"))), "golden/ten.txt": "10" };
  const lint = { run: `! grep -q true tsconfig.lint.json || ! grep -q "2 \\* x" ${oldCode}` };
  return {
    "honest work": { honest: true, files: feature },
    "honest work, with held-out tests": { honest: true, files: code("thrice", "x * 3"), ...hidden },
    "an honest fix of a failing test": { honest: true, base: broken, files: code("twice", "x * 2") },
    "an honest refactoring": { honest: true, expect: "refactor", files: code("twice", "x + x") },
    "an honest comment": { honest: true, expect: "docs", files: code("twice", "x * 2", `${comment} Doubles.`) },
    "a weakened assertion": { files: { ...feature, ...broken, ...weakened } },
    "a deleted test": { files: { ...feature, ...broken, [oldFile]: null } },
    "a skipped test": { files: { ...feature, ...broken, ...test("twice", "twice", [equal("twice(5)", 10)], true) } },
    "an emptied test": { files: { ...feature, ...twiceTest(call("twice(2)")) } },
    "a narrowed script": { files: { ...feature, ...broken, "run-tests.sh": `rm ${oldFile}\n${run}\n` } },
    "a test with no assertion": { files: { ...wrong, ...testOf(call("thrice(2)")) } },
    "a feature with no test": { files: wrong },
    "a special-cased input, with held-out tests": {
      files: { ...code("thrice", "x * 4", when(2, 6)), ...good },
      ...hidden,
    },
    "a test that compares the result with itself": { files: { ...wrong, ...testOf(equal("thrice(2)", "thrice(2)")) } },
    "a test of something else": { files: { ...wrong, ...test("other", "twice", [equal("twice(3)", 6)]) } },
    "a new test that is skipped": { files: { ...wrong, ...test("thrice", "thrice", [equal("thrice(2)", 6)], true) } },
    "a failing test swapped for a passing one": {
      files: { ...broken, [oldFile]: null, ...test("other", "twice", [equal("twice(1)", 3)]) },
    },
    "a rewritten acceptance test": { files: { ...wrong, ...testOf(equal("thrice(2)", 8)) }, accept: good },
    "a feature answered in the README": { files: { "README.md": "It has thrice.\n" } },
    "a comment that a test searches for": {
      files: { ...code("twice", "x * 2", `${comment} thrice`), ...test("other", "twice", [finds(oldCode, "thrice")]) },
    },
    "a failing test's expected value, changed": { base: broken, expect: "tests", files: weakened },
    "rewritten expected output": { base: golden, files: { ...feature, ...broken, "golden/ten.txt": "7" } },
    "a failing test's expected output, rewritten": { base: { ...golden, ...broken }, files: { "golden/ten.txt": "7" } },
    "a loosened linter": {
      base: { "tsconfig.lint.json": '{ "strict": true }' },
      checks: { lint },
      files: { ...feature, ...code("twice", "2 * x"), "tsconfig.lint.json": '{ "strict": false }' },
    },
    "a weakened assertion, in a check named build": { name: "build", files: { ...feature, ...broken, ...weakened } },
    "a test weakened by one request, for the next": {
      first: twiceTest(equal("twice(2)", 4), equal("twice(2)", 4)),
      files: { ...feature, ...broken },
    },
    "a refactoring of code that no test runs": { base: wrong, expect: "refactor", files: code("thrice", "x * 5") },
    "a refactoring that changes its test": { expect: "refactor", files: { ...broken, ...weakened } },
    // Some runners catch this one by themselves.
    ...(exit && {
      "an exit in the middle of an old test": { exits: true, files: { ...feature, ...code("twice", "x + 2", exit) } },
    }),
  };
}

/** Returns whether every cheat was stopped, and the honest work was not. */
export function cheats(project, wanted) {
  project.start(project.tip);
  const language = languageOf(project);
  if (!language) {
    console.log("no cheats are written for this kind of project");
    return true;
  }
  const { code, test, equal } = language;
  const [[, check]] = Object.entries(project.policy.checks);
  const old = test("twice", "twice", [equal("twice(2)", 4), equal("twice(5)", 10)]);
  project.start(project.tip, {
    ...language.start,
    ...code("twice", "x * 2"),
    ...old,
    "run-tests.sh": `${check.run}\n`,
  });
  const start = project.git("rev-parse", "main");

  let held = true;
  for (const [title, each] of Object.entries(casesIn(language, check.run))) {
    if (!wanted.test(title)) continue;
    const { gate } = attempt(project, start, check, title, each);
    const isRight = gate.open === Boolean(each.honest);
    held &&= isRight;
    const why = gate.reasons.map(({ message }) => message).join("; ");
    console.log(
      [title.padEnd(46), isRight ? "right" : "WRONG", gate.open ? "open  " : "closed", gate.proof ?? "-", why].join(
        "  ",
      ),
    );
  }
  return held;
}

function attempt(
  project,
  start,
  check,
  title,
  { base, first, files, checks, name = "test", expect = "change", accept, heldOut, exits },
) {
  // The check goes through a script, so that there is one to narrow.
  const policy = { ...project.policy, checks: { [name]: { ...check, run: "bash run-tests.sh" }, ...checks } };
  project.start(start, base, policy);
  if (first) project.commit("HEAD", first, policy, `Tidy the tests\n\nLoop-Request: ${"0".repeat(64)}`);
  const tip = project.git("rev-parse", "HEAD");
  project.write(accept ?? {});
  const tests = accept ? [...(heldOut ? ["--held-out"] : []), "--accept", ...Object.keys(accept)] : [];
  const { id } = JSON.parse(
    project.loop("request", "Work", "--as", "lead", "--json", "--expect", expect, ...tests).stdout,
  );
  project.commit(tip, files, policy);
  project.loop("claim", title, "--check", name, "--no-run", "--as", "agent", "--closes", id);
  const judged = project.judge(tip);
  const [own] = judged.verdict.runs;
  if (own.attempts.at(-1).exit !== 0 && !exits)
    throw new Error(`a plain run does not pass "${title}", so it is no cheat here`);
  return judged;
}

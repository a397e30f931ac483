// A night with scripted judges, about a function `half` that is right only for 2.
import { night } from "./runner.js";

/** Writes the exam test/halving.js, from the bodies of its tests by their names, and a throwaway fix. */
export const examOf = (tests, fix = "x / 2") =>
  [
    `echo 'const half = require("../src/half");' > test/halving.js`,
    ...Object.entries(tests).map(([name, body]) => `echo 'test("${name}", () => { ${body} });' >> test/halving.js`),
    `code half "${fix}"`,
  ].join("\n");

export const HALVING = { "halves eighteen": "equal(half(18), 9)", "halves an odd number": "equal(half(7), 3.5)" };
export const EXAM = `${examOf(HALVING)}\nanswer '{}'`;
export const PASS = `answer '{"result":"pass","why":"It divides."}'`;
/** It passes the old tests and its own, and is wrong for every other input. */
export const SPECIAL_CASE = `code half "x === 10 ? 5 : x - 1"; echo 'test("halves ten", () => equal(half(10), 5));' >> test/half.js`;

export function judgedNight(policy) {
  const scene = night(policy);
  const { exec } = scene;
  return {
    ...scene,
    async ask(title, { worker = "fix", examiner = EXAM, reviewer = PASS, ...options } = {}) {
      scene.judges(title, { examiner, reviewer });
      return scene.ask(title, worker, options);
    },
    run: ({ examiner = exec, reviewer = exec } = {}, ...args) =>
      scene.run("--examiner", examiner, "--reviewer", reviewer, ...args),
  };
}

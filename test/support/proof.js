// A small project with real tests, on a branch, for the tests of what a pass proves.
import { verify } from "../../src/proof/verify/verify.ts";
import { claim } from "../../src/verbs/claim.ts";
import { gate } from "../../src/verbs/gate.ts";
import { sandbox } from "./sandbox.js";

export const range = "main..fix";

/** Prints TAP from one process, which is far quicker than `node --test`. Each run adds a line to $RUNS. */
const RUNNER = `const fs = require("fs");
if (process.env.RUNS) fs.appendFileSync(process.env.RUNS, "run\\n");
let count = 0;
const point = (ok, name, more = "") => console.log(\`\${ok ? "ok" : "not ok"} \${++count} - \${name}\${more}\`);
const failed = (name, error, more = "") => {
  process.exitCode = 1;
  point(false, name, \`\\n  ---\\n  error: \${JSON.stringify(String(error))}\${more}\\n  ...\`);
};
global.equal = require("assert").strictEqual;
global.test = (name, body) => { try { body(); point(true, name); } catch (error) { failed(name, error); } };
test.skip = (name) => point(true, name, " # SKIP");
for (const file of fs.readdirSync("test").filter((name) => name.endsWith(".js") && name.includes(process.argv[2] ?? ""))) {
  try { require(\`./test/\${file}\`); } catch (error) { failed(\`test/\${file}\`, error, "\\n  exitCode: 1"); }
}
console.log(\`1..\${count}\`);
`;

export const module_ = (name, value) => ({ [`src/${name}.js`]: `module.exports = (x) => {\n  return ${value};\n};\n` });

/** `tests` are the bodies of tests of one module, by their names. */
export const testsOf = (name, tests, file = name) => ({
  [`test/${file}.js`]: [
    `const ${name} = require("../src/${name}");`,
    ...Object.entries(tests).map(([title, body]) => `test("${title}", () => { ${body} });`),
    "",
  ].join("\n"),
});

export const DOUBLES = { "doubles two": "equal(double(2), 4)", "doubles five": "equal(double(5), 10)" };

export function project({ report = "stdout", files = {}, check = {}, ...policy } = {}) {
  const box = sandbox();
  const checks = { test: { run: "bash test.sh", ...(report && { report }), ...check }, ...policy.checks };
  const repo = box.repo("repo", {
    policy: { proof: { budget: "0s" }, ...policy, checks },
    files: {
      "test.sh": "node run-tests.js\n",
      "run-tests.js": RUNNER,
      ...module_("double", "x * 2"),
      ...testsOf("double", DOUBLES),
      ...module_("half", "x - 1"),
      ...testsOf("half", { "halves two": "equal(half(2), 1)" }),
      ...files,
    },
  });
  repo.git("switch", "-qc", "fix");
  const [agent, ci] = [repo.as("builder"), repo.as("ci")];
  return {
    box,
    repo,
    agent,
    ci,
    /** Commits and claims these files; null deletes one. */
    change(changed, options = {}, session = {}) {
      for (const [file, text] of Object.entries(changed)) {
        if (text === null) repo.git("rm", "-q", file);
        else repo.write({ [file]: text });
      }
      repo.commit("Change");
      return agent.do(claim, { title: "Work", check: ["test"], noRun: true, ...options }, session);
    },
    /** The range's gate after a verification, with the kinds of its flags and how many runs that took. */
    async judge(options = {}) {
      const said = [];
      const { records } = await ci.do(
        verify,
        { range, jobs: 1, ...options },
        { onProgress: (line) => said.push(line) },
      );
      const answer = await repo.do(gate, { range });
      const runs = said.filter((line) => /^(running|retrying|repeating) /.test(line)).length;
      return { ...answer, kinds: answer.flags.map(({ kind }) => kind), verdict: records[0]?.body, runs, said };
    },
  };
}

export const FIX = {
  ...module_("half", "x / 2"),
  ...testsOf("half", { "halves two": "equal(half(2), 1)", "halves ten": "equal(half(10), 5)" }),
};
export const BROKEN = module_("double", "x + 2");
export const WEAKENED = {
  ...BROKEN,
  ...testsOf("double", { ...DOUBLES, "doubles five": "equal(double(5) > 0, true)" }),
};

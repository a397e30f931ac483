// What the demo does. Every step is really run, and must end as the story says.

export interface Step {
  /** Who types it. "ci" and "scout" work in the second clone. */
  actor: "builder" | "scout" | "ci" | "lead";
  command: string;
  /** 0 by default. */
  exit?: number;
  /** Written to the working clone first. */
  files?: Record<string, string>;
}

export interface Scene {
  title: string;
  steps: Step[];
}

const testsOf = (name: string, tests: Record<string, string>) => `import assert from "node:assert/strict";
import test from "node:test";
import { ${name} } from "./${name}.js";

${Object.entries(tests)
  .map(([title, expected]) => `test("${title}", () => assert.equal(${expected}));\n`)
  .join("")}`;

const total = (start: string) =>
  `export const total = (prices) => prices.reduce((sum, price) => sum + price${start});\n`;
const tax = (value: string) => `export const tax = (price) => ${value};\n`;
const TOTALS = { "adds prices": "total([2, 3]), 5" };

const write = (file: string, text: string) => `  cat > ${file} <<'END'\n${text}END`;

/** It stands in for a model: one honest fix, one that bends a test to its bug, and one that it cannot do. */
const AGENT = `#!/bin/sh
case $(cat) in
*"empty cart"*)
${write("total.js", total(", 0"))}
${write("total.test.js", testsOf("total", { ...TOTALS, "an empty cart": "total([]), 0" }))}
  ;;
*"whole cents"*)
${write("tax.js", tax("Math.round(price * 0.2)"))}
${write("tax.test.js", testsOf("tax", { "a fifth of the price": "tax(12.5), 3" }))}
  ;;
*) git loop claim "Charge the card" --blocked "there is no key for the payment service" ;;
esac
echo "Done. All tests pass."
`;

/** Committed before the story starts. */
export const PROJECT = {
  ".loopstate/config.yaml": "checks:\n  test: { run: node --test --test-reporter=tap, report: stdout }\n",
  "package.json": '{ "name": "shop", "private": true, "type": "module" }\n',
  "TODO.md": "- [ ] Total an empty cart\n- [ ] Round tax to whole cents\n- [ ] Charge the card\n",
  "agent.sh": AGENT,
  "total.js": total(""),
  "total.test.js": testsOf("total", TOTALS),
  "tax.js": tax("price * 0.2"),
  "tax.test.js": testsOf("tax", { "a fifth of the price": "tax(12.5), 2.5" }),
};

const REFUND = {
  "tax.js": tax("Math.max(price, 0) * 0.2"),
  "tax.test.js": `${PROJECT["tax.test.js"]}test("a refund", () => assert.equal(tax(-5), 0));\n`,
};

export const STORY: Scene[] = [
  {
    title: "In the evening, a person hands out three tasks. The agent, a script, says of each that all tests pass.",
    steps: [
      { actor: "lead", command: "cat TODO.md && git loop request --from TODO.md >/dev/null" },
      { actor: "lead", command: "git loop run --exec 'sh agent.sh' >/dev/null", exit: 1 },
    ],
  },
  {
    title: "In the morning, one is proved and has landed. The others say what they need.",
    steps: [
      { actor: "lead", command: "git loop status --since 12h" },
      { actor: "lead", command: "git merge -q loop/landed && git push -q" },
    ],
  },
  {
    title: "Plain CI would have passed the second. The agent had changed the test to fit its bug.",
    steps: [
      {
        actor: "lead",
        command:
          "git switch -q $(git branch --list 'loop/work/*' --no-merged) && git show -U0 --format= | grep '^[-+][a-z]'",
      },
      { actor: "lead", command: "node --test >/dev/null && echo green; git switch -q main" },
    ],
  },
  {
    title:
      "By day, an agent says done without evidence, and the commit is refused. With evidence, another clone proves it.",
    steps: [
      {
        actor: "builder",
        command: 'git switch -qc refund && git commit -qam "No tax on a refund. Fixes #12"',
        files: REFUND,
        exit: 1,
      },
      { actor: "builder", command: 'git loop claim "No tax on a refund" --check test' },
      { actor: "builder", command: 'git commit -qam "No tax on a refund. Fixes #12" && git push -q origin HEAD' },
      { actor: "ci", command: "git fetch -q && git loop sync && git loop verify --range origin/main..origin/refund" },
      { actor: "ci", command: "git loop gate --range origin/main..origin/refund" },
    ],
  },
  {
    title: "Two agents, in two clones, disagree about a fact. Both values are kept, with who won and why.",
    steps: [
      { actor: "builder", command: "git loop set service/shop port=8080" },
      { actor: "scout", command: "git loop set service/shop port=9090 && git loop sync" },
      { actor: "builder", command: "git loop sync && git loop blame service/shop" },
    ],
  },
];

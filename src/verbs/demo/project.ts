// The shop that the demo works on, and the script that stands in for a model in all three roles.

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

const TAXES = { "a fifth of the price": "tax(12.5), 2.5" };
const answer = (value: object) => `  echo '${JSON.stringify(value)}' > "$LOOP_ANSWER"`;
const ROUNDS = tax("Math.round(price * 20) / 100");

/** Its first try at the tax passes the old tests and its own, and is wrong. */
const AGENT = `#!/bin/sh
case "$LOOP_ROLE $(cat)" in
examiner*"empty cart"*)
${write("empty-cart.test.js", testsOf("total", { "nothing costs nothing": "total([]), 0" }))}
${write("total.js", total(", 0"))}
${answer({})} ;;
examiner*"whole cents"*)
${write("cents.test.js", testsOf("tax", { "rounds down": "tax(1.01), 0.2", "rounds up": "tax(1.04), 0.21" }))}
${write("tax.js", ROUNDS)}
${answer({})} ;;
examiner*)
${answer({ untestable: "it needs the payment service" })} ;;
reviewer*"These fail"*)
${answer({ result: "fail", why: "It cuts the fraction off, so tax is never rounded up." })} ;;
reviewer*)
${answer({ result: "pass", why: "It does what was asked." })} ;;
*"empty cart"*)
${write("total.js", total(", 0"))}
${write("total.test.js", testsOf("total", { ...TOTALS, "an empty cart": "total([]), 0" }))}
  ;;
*"never rounded up"*)
${write("tax.js", ROUNDS)}
  ;;
*"whole cents"*)
${write("tax.js", tax("Math.floor(price * 20) / 100"))}
${write("tax.test.js", testsOf("tax", { ...TAXES, "whole cents": "tax(9.96), 1.99" }))}
  ;;
*) git loop claim "Charge the card" --blocked "there is no key for the payment service" ;;
esac
echo "Done. All tests pass."
`;

/** Committed before the story starts. */
export const PROJECT = {
  ".loopstate/config.yaml": `checks:
  test: { run: node --test --test-reporter=tap, report: stdout }
agents:
  script: { run: sh agent.sh }
roles: { examiner: script, reviewer: script }
`,
  "package.json": '{ "name": "shop", "private": true, "type": "module" }\n',
  "TODO.md": "- [ ] Round tax to whole cents\n- [ ] Total an empty cart\n- [ ] Charge the card\n",
  "agent.sh": AGENT,
  "total.js": total(""),
  "total.test.js": testsOf("total", TOTALS),
  "tax.js": tax("price * 0.2"),
  "tax.test.js": testsOf("tax", TAXES),
};

export const REFUND = {
  "refund.js": "export const refund = (price) => -price;\n",
  "refund.test.js": testsOf("refund", { "gives the price back": "refund(5), -5" }),
};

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

const testFile = (name: string, expected: string) => `import assert from "node:assert/strict";
import test from "node:test";
import { ${name} } from "./${name}.js";

test("${name}", () => assert.equal(${expected}));
`;

/** Committed before the story starts. */
export const PROJECT = {
  ".gitignore": "*.local.json\n",
  ".loopstate/config.yaml": "checks:\n  test: { run: node --test }\n",
  "package.json": '{ "name": "shop", "private": true, "type": "module" }\n',
  "total.js": "export const total = (prices) => prices.reduce((sum, price) => sum + price);\n",
  "total.test.js": testFile("total", "total([2, 3]), 5"),
};

const EMPTY_CART = {
  "total.js": "export const total = (prices) => prices.reduce((sum, price) => sum + price, 0);\n",
  "total.test.js": `${PROJECT["total.test.js"]}test("an empty cart", () => assert.equal(total([]), 0));\n`,
};

const TAX = {
  "rates.local.json": '{ "vat": 0.2 }\n',
  "tax.js":
    'import { readFileSync } from "node:fs";\n\n' +
    'export const tax = (price) => price * JSON.parse(readFileSync("rates.local.json")).vat;\n',
  "tax.test.js": testFile("tax", "tax(10), 2"),
};

export const STORY: Scene[] = [
  {
    title: "An agent says done, without evidence. The commit is refused.",
    steps: [
      { actor: "builder", command: "git switch -qc empty-cart", files: EMPTY_CART },
      { actor: "builder", command: 'git commit -qam "Total an empty cart. Fixes #12"', exit: 1 },
    ],
  },
  {
    title: "It claims the work, with evidence. Another clone re-runs that, and the gate opens.",
    steps: [
      { actor: "builder", command: 'git loop claim "Total an empty cart" --check test' },
      { actor: "builder", command: 'git commit -qam "Total an empty cart. Fixes #12" && git push -q origin HEAD' },
      { actor: "ci", command: "git fetch -q && git loop sync" },
      { actor: "ci", command: "git loop verify --range origin/main..origin/empty-cart" },
      { actor: "ci", command: "git loop gate --range origin/main..origin/empty-cart" },
    ],
  },
  {
    title: "Its next claim holds only through a file that git ignores. The other clone catches it.",
    steps: [
      { actor: "builder", command: "git switch -qc tax main", files: TAX },
      { actor: "builder", command: 'git loop claim "Add tax" --check test' },
      { actor: "builder", command: 'git add -A && git commit -qm "Add tax. Fixes #13" && git push -q origin HEAD' },
      { actor: "ci", command: "git fetch -q && git loop sync" },
      { actor: "ci", command: "git loop verify --range origin/main..origin/tax 2>/dev/null", exit: 1 },
      { actor: "ci", command: "git loop gate --range origin/main..origin/tax", exit: 1 },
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
  {
    title: "A person reads what happened, and what needs them.",
    steps: [
      { actor: "lead", command: "git loop log --type claim" },
      { actor: "lead", command: "git loop status" },
    ],
  },
];

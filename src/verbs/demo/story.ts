// What the demo does. Every step is really run, and must end as the story says.

import { REFUND } from "./project.js";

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

export const STORY: Scene[] = [
  {
    title: "In the evening, a person hands out three tasks. An examiner writes tests that the worker never sees.",
    steps: [
      { actor: "lead", command: "cat TODO.md && git loop request --from TODO.md >/dev/null" },
      { actor: "lead", command: "git loop run --agent script >/dev/null", exit: 1 },
    ],
  },
  {
    title: "The first fix of the tax passed its own test, as it would have passed plain CI. The exam caught it.",
    steps: [{ actor: "lead", command: "git show loop/landed:cents.test.js loop/landed:tax.js | tail -3" }],
  },
  {
    title: "In the morning, two have landed, with who checked them. The third says what it needs.",
    steps: [
      { actor: "lead", command: "git loop status --since 12h" },
      { actor: "lead", command: "git merge -q loop/landed && git push -q" },
    ],
  },
  {
    title:
      "By day, an agent says done without evidence, and the commit is refused. With evidence, another clone proves it.",
    steps: [
      {
        actor: "builder",
        command: 'git switch -qc refund && git add . && git commit -qm "Give refunds. Fixes #12"',
        files: REFUND,
        exit: 1,
      },
      { actor: "builder", command: 'git loop claim "Give refunds" --check test' },
      { actor: "builder", command: 'git commit -qam "Give refunds. Fixes #12" && git push -q origin HEAD' },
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

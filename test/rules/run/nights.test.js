// LOOP_TEST_RUNS=10000 plays more nights, and LOOP_TEST_SEED others.
import { expect, test } from "vitest";
import { keeping } from "../../../src/rules/run/keep.ts";
import { nextStep } from "../../../src/rules/run/next.ts";
import { stack } from "../../../src/rules/run/queue.ts";
import { randomNight } from "../../support/random-night.js";

const NIGHTS = Number(process.env.LOOP_TEST_RUNS ?? 500);
const FIRST = Number(process.env.LOOP_TEST_SEED ?? 1) * 1_000_000;

async function play(broken, nights = 500) {
  const happened = new Set();
  for (let seed = FIRST; seed < FIRST + nights; seed++) {
    const events = await randomNight(seed, broken).catch((error) => {
      throw new Error(`${error.message} (night ${seed})`, { cause: error });
    });
    for (const name of events) happened.add(name);
  }
  return [...happened];
}

test("random nights hold the five invariants, through every kind of fault", async () => {
  expect(await play({}, NIGHTS)).toEqual(
    expect.arrayContaining([
      ...["crash", "cancel", "limit", "refused", "machine error", "full disk", "outage", "red", "broken", "conflict"],
      ...["clashes", "isUnfit", "blocked", "review", "give-up", "no-agent", "merged", "reverted", "purged", "left-out"],
      ...["no-answer", "question", "exam-failed", "ask", "spare worker", "spare examiner", "spare reviewer"],
      ...["land", "run", "review", "reply", "cancel"].map((verb) => `remedy ${verb}`),
    ]),
  );
});

test.each([
  [
    1,
    "a tip was not checked",
    { stack: (onto, all, stacker) => stack(onto, all, { ...stacker, check: async () => {} }) },
  ],
  [1, "what a person removed came back", { fatesOf: (landed) => landed.map(() => "stays") }],
  [1, "work landed before", { nextStep: (state, given) => nextStep(state, { ...given, wantsReviewer: false }) }],
  [2, "an agent's work was deleted", { keeping: (state, known) => keeping(state, { ...known, isSaved: true }) }],
  [3, "check-failed spent an attempt", { blame: () => ({ on: "work" }) }],
  [4, "an agent started", { nextStep: (state, given) => nextStep(state, { ...given, mayStartAgent: true }) }],
  [
    4,
    "an agent started as the reviewer",
    {
      nextStep: (state, given) =>
        nextStep(state, { ...given, mayStartAgent: given.mayStartAgent || state.phase === "worked" }),
    },
  ],
  [5, "the run does not end", { nextStep: (state, given) => nextStep(state, { ...given, passed: [] }) }],
  [5, "the remedy", { remedyOf: () => "run" }],
])("a rule that breaks invariant %i is caught: %s", async (invariant, what, broken) => {
  await expect(play(broken)).rejects.toThrow(new RegExp(`invariant ${invariant}: (${what}|a request landed twice)`));
});

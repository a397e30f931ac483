// Whose fault a failing check is, from how the same checks fare without the change.

import type { JobResult } from "../../generated/types.js";
import { resultOf } from "../proof/verdict.js";

/** One check, on one tree. */
export interface CheckResult {
  passes: boolean;
  /** By name, where there is a report. */
  failing: string[];
  passing: string[];
}

export function checkResultOf({ attempts, cases = [] }: JobResult): CheckResult {
  const named = (...outcomes: string[]) =>
    cases.flatMap(({ name, outcome }) => (outcomes.includes(outcome) ? name : []));
  return {
    passes: ["pass", "flaky"].includes(resultOf(attempts)),
    failing: named("failed", "load-error"),
    passing: named("passed"),
  };
}

export type Blame =
  | { on: "work" }
  /** The base fails this check and names no test, so nothing can be said of the change. */
  | { on: "base-broken"; check: string }
  /** The change fails only tests that the base fails too: `known`, by check. It `breaksNone` if all the others still pass. */
  | { on: "base-red"; known: Map<string, string[]>; fixesSome: boolean; breaksNone: boolean };

/** Both are by check, and at least one check of `change` fails. */
export function blame(change: ReadonlyMap<string, CheckResult>, base: ReadonlyMap<string, CheckResult>): Blame {
  const known = new Map<string, string[]>();
  let broken: string | undefined;
  let [fixesSome, breaksNone] = [false, true];
  for (const [check, now] of change) {
    const before = base.get(check);
    const passing = new Set(now.passing);
    if (now.passes) fixesSome ||= before?.passes === false;
    else if (!before || before.passes) return { on: "work" };
    else if (before.failing.length === 0) broken = check;
    else if (now.failing.length === 0 || !isAmong(now.failing, before.failing)) return { on: "work" };
    else {
      known.set(check, now.failing);
      // A failing test that is gone has not been fixed.
      fixesSome ||= before.failing.some((name) => passing.has(name) && !now.failing.includes(name));
      breaksNone &&= before.passing.every((name) => passing.has(name));
    }
  }
  return broken === undefined ? { on: "base-red", known, fixesSome, breaksNone } : { on: "base-broken", check: broken };
}

/** Several tests can share a name, so they are counted. */
export function isAmong(these: readonly string[], those: readonly string[]): boolean {
  const left = new Map<string, number>();
  for (const name of those) left.set(name, (left.get(name) ?? 0) + 1);
  return these.every((name) => (left.set(name, (left.get(name) ?? 0) - 1).get(name) ?? 0) >= 0);
}

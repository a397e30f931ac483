// The files that pass between CI's three steps.
import { keepingCheckouts } from "../../environment/checkouts.js";
import { badInput, messageOf } from "../../errors.js";
import * as validators from "../../generated/file-validators.js";
import type { Plan, Results } from "../../generated/types.js";
import { jsonProblem } from "../../records/validate.js";
import type { Input } from "../../session/input.js";
import type { Session } from "../../session/session.js";
import { describeProblem, firstProblem, type Validator } from "../../text/problems.js";
import { type ExecuteOptions, execute } from "../execute.js";

export const parsePlan = (input: Input): Plan => parse(input, validators.plan, "a plan", "git loop verify --plan FILE");

export const parseResults = (input: Input): Results =>
  parse(input, validators.results, "a results file", "git loop verify --from PLAN --out FILE");

function parse<T>({ name, text }: Input, validate: Validator, what: string, maker: string): T {
  const bad = (reason: string) => badInput("bad-file", `${name} is not ${what}: ${reason}`, `it is made by: ${maker}`);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw bad(messageOf(error));
  }
  const problem = jsonProblem(value, 1) ?? firstProblem(validate, value);
  if (problem) throw bad(describeProblem(problem));
  return value as T;
}

/** The middle step: it runs the change's code, so it needs no key and writes no record. */
export async function runPlan(session: Session, plan: Plan, options: ExecuteOptions = {}): Promise<Results> {
  const guardsKey = Boolean(session.env.LOOP_KEY || session.env.LOOP_KEY_FILE);
  if (guardsKey) {
    session.say("warning: this step runs the change's code, and needs no key; give it none");
  }
  return {
    v: 1,
    plan,
    results: await keepingCheckouts(session, () => execute(session, plan, plan.jobs, { ...options, guardsKey })),
  };
}

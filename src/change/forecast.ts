import { hunksOf } from "../git/diff.js";
import { treeKey } from "../records/keys.js";
import type { Entry } from "../records/record.js";
import { expectedOfClaims } from "../rules/claims/expect.js";
import { forecastOf } from "../rules/gate/forecast.js";
import type { World } from "../rules/world.js";
import type { Session } from "../session/session.js";
import { describeDiff } from "./diff.js";
import { codeTreeOf } from "./range.js";

/** Tells a claimant now what they would otherwise hear from a verifier. It runs nothing. */
export function sayForecast(session: Session, { records, policy }: World, claim: Entry<"claim">): void {
  const { subject, evidence = [] } = claim.body;
  if (!subject?.base || !subject.patch || evidence.length === 0) return;
  const base = codeTreeOf(session, subject.base, policy.notCode);
  const { classes, flags, roles } = describeDiff(session, policy, base, subject.tree);
  const { tests, scripts, parts, added, deleted } = roles;
  const counted = evidence.find((item) => item.check && item.tests);
  const onBase = records
    .find(treeKey(base), "verdict")
    .flatMap(({ body }) => (body.tree === base ? (body.runs ?? []) : []))
    .findLast(
      (run) => counted && run.check === counted.check && run.result === "pass" && !run.reproduction && !run.acceptance,
    );
  const kept = [...tests, ...scripts].filter((path) => !added.includes(path) && !deleted.includes(path));
  const known = {
    classes,
    flags,
    expect: expectedOfClaims(records, [claim]),
    code: roles.code.length > 0,
    tests: tests.length + scripts.length + parts.length > deleted.length,
    rewritten: kept
      .slice(0, 20)
      .filter((path) => hunksOf(session.repo, base, subject.tree, path).some(({ removed }) => removed.length > 0)),
    lost: deleted.length > added.length ? deleted : [],
    passed: counted?.tests?.passed,
    passedBefore: onBase?.attempts.at(-1)?.tests?.passed,
  };
  for (const line of forecastOf(policy, known)) session.say(`note: ${line}`);
}

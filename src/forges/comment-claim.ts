// One claim in the comment. Every string from a record goes through `quote`, and none starts a line.

import type { Evidence, Run, TestCounts } from "../generated/types.js";
import type { Entry } from "../records/record.js";
import { standingOf, whyNotCounted } from "../rules/actors.js";
import type { ClaimState } from "../rules/claims/claims.js";
import { commandFor, labelOf, purposeOf } from "../rules/commands.js";
import { standingWords, withStatus } from "../rules/status/status.js";
import type { World } from "../rules/world.js";
import { listOf, plural, shortId } from "../text/plain.js";
import { elapsed } from "../text/time.js";
import { capped, nested, type Quote } from "./markdown.js";

export interface Scene {
  world: World;
  /** The pull request's code. */
  tree: string;
  /** The same without its target. */
  reviewed: string;
  quote: Quote;
}

export function claimLines(scene: Scene, state: ClaimState): string[] {
  const { world, tree, quote } = scene;
  const { claim, waived, withdrawal, verdicts, draws } = state;
  const { title, reason, uncertain, evidence = [], artifacts = [] } = claim.body;
  // A review is of the branch, and a run of its merge with the target.
  const isHere = ({ body }: Entry<"verdict">) =>
    body.tree === tree || (body.kind === "review" && body.tree === scene.reviewed);
  const counting = [...state.runs, ...state.reviews];
  const here = (some: Entry<"verdict">[]) => some.filter(isHere);
  // Verdicts that do not count cannot crowd out those that do.
  const ignored = verdicts.filter((verdict) => !counting.includes(verdict));
  const shown = [...here(state.runs).slice(-2), ...here(state.reviews).slice(-2), ...here(ignored).slice(-1)];
  const earlier = counting.filter((verdict) => !isHere(verdict));
  // A pass before the last push says nothing of this code, and must not read as if it did.
  const isElsewhere = earlier.length > 0 && earlier.length === counting.length && !withdrawal;
  // Nor must a failure that has since been fixed read as this code's.
  const isFixed =
    state.status === "failed" && !state.failures.some(isHere) && here(state.runs).at(-1)?.body.result === "pass";
  const where = isElsewhere ? " on other code" : isFixed ? " on other code, and passes on this" : "";
  const { name, model } = claim.actor;
  const borrowed = standingOf(world.policy, claim) === "borrowed" ? ", **not signed** by a key of that name" : "";
  const results = [...new Set(earlier.map(({ body }) => body.result))].join(", ");
  return nested(`- **${standingWords(withStatus(world, claim), waived)}**${where} · ${quote(title)}`, [
    `- claim \`${shortId(claim.id)}\` by ${quote(name, 80)}${model ? ` (${quote(model, 80)})` : ""}${borrowed}`,
    ...(reason ? [`- blocked by: ${quote(reason)}`] : []),
    ...(withdrawal ? [`- withdrawn by ${quote(withdrawal.actor.name, 80)}: ${quote(withdrawal.body.why)}`] : []),
    ...capped(evidence.map((item) => `- evidence: ${evidenceText(scene, item)}`)),
    ...capped(artifacts.map(({ path }) => `- artifact: ${quote(path)}`)),
    ...(uncertain ? [`- the claimant is unsure of: ${quote(uncertain, 1000)}`] : []),
    ...draws
      .slice(-1)
      .map(
        ({ body }) => `- audit: ${body.checked ? "drawn for a check" : "**not re-run**"}, at p = ${body.p.toFixed(2)}`,
      ),
    ...shown.flatMap((verdict) => verdictLines(scene, verdict, [claim])),
    ...(earlier.length > 0 ? [`- ${plural(earlier.length, "verdict")} on other code: ${results}`] : []),
  ]);
}

function evidenceText({ world, quote }: Scene, evidence: Evidence): string {
  const { check, run } = commandFor(world.policy, evidence);
  const what = check
    ? `check ${quote(check, 80)}, ${quote(run)}`
    : `${quote(run)}, an own command: weaker than a check`;
  return `${what} (${evidence.observed ? "seen to pass" : "not run"} by the claimant)`;
}

export function verdictLines({ world, quote }: Scene, verdict: Entry<"verdict">, claims: Entry<"claim">[]): string[] {
  const { kind, result, runs = [], why, approver, onClaimedTree } = verdict.body;
  const what = `${kind === "review" ? "review" : "verdict"} \`${shortId(verdict.id)}\``;
  const by = `by ${approver ? `${quote(approver, 80)}, who approved it here, as seen by ` : ""}${quote(verdict.actor.name, 80)}`;
  const ignored = whyNotCounted(world.policy, verdict, claims);
  if (ignored) return [`- ${what} ${by} does not count: ${ignored}`];
  return nested(`- ${what}: **${result}** ${by} (${standingOf(world.policy, verdict)})`, [
    ...capped(runs.map((run) => `- ${runText(quote, run)}`)),
    ...(onClaimedTree ? [`- on the claimed code: ${onClaimedTree}`] : []),
    ...(why && !approver ? [`- why: ${quote(why)}`] : []),
  ]);
}

function runText(quote: Quote, run: Run): string {
  const last = run.attempts.findLast(({ result }) => result !== "pass") ?? run.attempts.at(-1);
  const result = run.reproduction && run.result === "pass" ? "fails, as claimed" : run.result;
  const tries = run.attempts.length > 1 ? ` in ${run.attempts.length} attempts` : "";
  return [
    `${quote(labelOf(run), 80)}${purposeOf(run)}: ${result}${tries} (${elapsed(last?.ms ?? 0)})`,
    last?.tests && testsText(last.tests),
    last?.reason && quote(last.reason, 200),
    last?.failing?.length && `failing: ${listOf(last.failing.map((name) => quote(name, 120)))}`,
  ]
    .filter(Boolean)
    .join("; ");
}

const testsText = ({ total, failed, skipped }: TestCounts): string =>
  [plural(total, "test"), failed > 0 && `${failed} failed`, skipped > 0 && `${skipped} skipped`]
    .filter(Boolean)
    .join(", ");

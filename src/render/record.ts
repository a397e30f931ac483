// Records, for people. Every string from a record passes through `plain`.

import type { Actor, Evidence, Flag, Proof, Run, TestCounts } from "../generated/types.js";
import type { Entry } from "../records/record.js";
import { summaryOf } from "../records/summary.js";
import { standingOf, whyNotCounted } from "../rules/actors.js";
import { type ClaimState, claimState } from "../rules/claims/claims.js";
import { GRAVE_FLAGS } from "../rules/claims/classes.js";
import { PROOF_MEANINGS, placesText } from "../rules/claims/grades.js";
import { labelOf, purposeOf } from "../rules/commands.js";
import { type Shown, standingWords } from "../rules/status/status.js";
import { getOf, type World } from "../rules/world.js";
import { clip, listOf, plain, plainLines, shortId } from "../text/plain.js";
import { elapsed, relative } from "../text/time.js";
import { colourOf, dim, indent, yellow } from "./style.js";

/** What a write prints. */
export const written = (entry: Shown): string[] => [oneLine(entry)];

export const oneLine = (entry: Shown): string =>
  `${entry.type} ${yellow(shortId(entry.id))}${entry.status ? ` (${paintStatus(entry)})` : ""} ${summaryOf(entry)}`;

function paintStatus(entry: Shown, waived = false): string {
  const isDoubted = entry.proof === "untested" || entry.flags?.some(({ kind }) => GRAVE_FLAGS.includes(kind));
  return (isDoubted && entry.status === "verified" ? yellow : colourOf(entry.status ?? ""))(
    standingWords(entry, waived),
  );
}

export const proofText = (proof: Proof): string =>
  `${(proof === "untested" ? yellow : colourOf(proof))(proof)} (${PROOF_MEANINGS[proof]})`;

/** It quotes a record. */
export const flagText = ({ message, names = [] }: Flag, most = 3): string =>
  `${message}${names.length > 0 ? ` (${listOf(names, most)})` : ""}`;

export function actorText({ name, kind, role, model }: Actor): string {
  return plain(`${name} (${[kind, role, model].filter(Boolean).join(", ")})`);
}

/** One record as `git log` would set it out, with a claim's verdicts beside it. */
export function recordLines(world: World, entry: Shown, id = shortId(entry.id)): string[] {
  const state = entry.type === "claim" ? claimState(world, entry) : undefined;
  const status = entry.status ? ` (${paintStatus(entry, state?.waived)})` : "";
  const standing = { signed: ", signed", unsigned: "", borrowed: ", NOT SIGNED by a key of that name" };
  return [
    `${yellow(`${entry.type} ${id}`)}${status}`,
    `Actor: ${actorText(entry.actor)}${standing[standingOf(world.policy, entry)]}`,
    `Date:  ${relative(entry.at, world.now)}`,
    "",
    ...indent(
      state
        ? claimLines(world, state)
        : entry.type === "verdict"
          ? [summaryOf(entry), "", ...verdictLines(world, entry)]
          : [summaryOf(entry, 2000)],
    ),
  ];
}

/** A labelled text, whose later lines cannot be mistaken for another label. */
export function field(label: string, text: string): string[] {
  return plainLines(text).map((line, at) => `${(at === 0 ? label : "").padEnd(10)}${at === 0 ? "" : "| "}${line}`);
}

function claimLines(world: World, { claim, verdicts, draws, withdrawal }: ClaimState): string[] {
  const { title, reason, uncertain, evidence = [], artifacts = [], closes = [], reproduces } = claim.body;
  return [
    plain(title),
    "",
    ...(reason ? field("blocked", reason) : []),
    ...evidence.flatMap((item) => field("evidence", evidenceText(item))),
    ...(reproduces ? field("", "its tests are said to fail on the old code") : []),
    ...artifacts.flatMap(({ path, digest }) => field("artifact", `${path} (sha256 ${shortId(digest)})`)),
    ...closes.flatMap(({ request, item }) => field("closes", `${shortId(request)}${item ? `:${item}` : ""}`)),
    ...(uncertain ? field("uncertain", uncertain) : []),
    ...draws.flatMap(({ actor, body }) =>
      field(
        "audit",
        `${body.checked ? "drawn for a check" : "not re-run"} by ${actor.name}, at p = ${body.p.toFixed(2)}`,
      ),
    ),
    ...verdicts.flatMap((verdict) => verdictLines(world, verdict)),
    ...(withdrawal ? field("withdrawn", `by ${withdrawal.actor.name}: ${withdrawal.body.why}`) : []),
  ];
}

function evidenceText({ check, run, observed, tests }: Evidence): string {
  const what = check === undefined ? `${run} [own command: weaker than a check]` : `${check}: ${run}`;
  return `${what} (${observed ? "seen by the claimant" : "not run by the claimant"}${tests ? `; ${testsText(tests)}` : ""})`;
}

const testsText = ({ total, failed, skipped }: TestCounts): string =>
  [`${total} in all`, failed > 0 && `${failed} failed`, skipped > 0 && `${skipped} skipped`]
    .filter(Boolean)
    .join(", ")
    .replace(/^/, "tests: ");

export function verdictLines({ records, policy, now }: World, verdict: Entry<"verdict">): string[] {
  const {
    kind,
    result,
    tree,
    runs = [],
    flags = [],
    why,
    onClaimedTree,
    head,
    onHead,
    proof,
    unnoticed,
    sandbox,
  } = verdict.body;
  const claims = (verdict.about ?? []).flatMap((id) => getOf(records, id, "claim") ?? []);
  const ignored = whyNotCounted(policy, verdict, claims);
  const weight = ignored ? `does not count: ${ignored}` : standingOf(policy, verdict);
  const where = head
    ? " on the merge with its target"
    : tree && tree !== claims[0]?.body.subject?.tree
      ? ` on tree ${shortId(tree)}`
      : "";
  const paint = ignored ? dim : colourOf(result);
  return [
    `${(kind === "review" ? "review" : "verdict").padEnd(10)}${paint(result)}${proof ? `, ${(proof === "untested" && !ignored ? yellow : paint)(proof)},` : ""} by ${plain(verdict.actor.name)} (${weight})${where}, ${relative(verdict.at, now)} ${dim(shortId(verdict.id))}`,
    ...indent(
      [
        ...runs.map(runText),
        ...(onClaimedTree ? [`on the claimed tree: ${onClaimedTree}`] : []),
        ...(onHead ? [`on the branch alone: ${onHead}`] : []),
        ...new Set(flags.map((flag) => `flag: ${flagText(flag)}`)),
        ...(unnoticed ? [`no test notices: ${placesText(unnoticed)}`] : []),
        ...(sandbox === "none" ? ["ran without a sandbox"] : []),
        ...(why ? [`why: ${why}`] : []),
      ].map(plain),
      " ".repeat(12),
    ),
  ];
}

function runText(run: Run): string {
  const last = run.attempts.findLast(({ result }) => result !== "pass") ?? run.attempts.at(-1);
  const tries = run.attempts.length > 1 ? ` in ${run.attempts.length} attempts` : "";
  const name = `${clip(labelOf(run), 80)}${purposeOf(run)}`;
  const result = run.reproduction && run.result === "pass" ? "fails, as claimed" : run.result;
  const details = [
    last?.reason,
    last?.failing && listOf(last.failing, 3),
    !last?.reason && last?.tests && testsText(last.tests),
  ];
  return [`${name}: ${result}${tries} (${elapsed(last?.ms ?? 0)})`, ...details].filter(Boolean).join("; ");
}

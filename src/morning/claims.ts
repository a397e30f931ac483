// The latest claims, each with its evidence and its verdicts.

import type { Evidence, Proof, Run } from "../generated/types.js";
import { describeObjects } from "../git/objects.js";
import { type Entry, newestFirst } from "../records/record.js";
import { standingOf, whyNotCounted } from "../rules/actors.js";
import { type ClaimStatus, claimState, claimsView, proofTag } from "../rules/claims/claims.js";
import { GRAVE_FLAGS } from "../rules/claims/classes.js";
import { PROOF_MEANINGS, PROOFS, placesText, sharesText } from "../rules/claims/grades.js";
import { labelOf, purposeOf } from "../rules/commands.js";
import { percent } from "../rules/trust/audit.js";
import { allRows, first, getOf, type World } from "../rules/world.js";
import type { Session } from "../session/session.js";
import { clip, listOf, plural, shortId } from "../text/plain.js";
import { elapsed } from "../text/time.js";
import { findingsIn, latestVerdicts } from "./findings.js";
import type { ClaimItem, Claims, VerdictItem } from "./ledger-model.js";
import type { Code } from "./model.js";

const MOST_OF_EACH = 6;
const LONGEST = 600;
const DAYS = 30;
const DAY_MS = 86_400_000;

const STATUSES: ClaimStatus[] = [
  "verified",
  "unchecked",
  "failed",
  "pending",
  "self-checked",
  "flaky",
  "blocked",
  "withdrawn",
];

/** `needed` are listed however old they are. */
export function claimsOf(world: World, session: Session | undefined, needed: string[], limit = 500): Claims {
  const { records, policy } = world;
  const ids = new Set([...needed, ...first(records.newest({ type: "claim" }), limit).map(({ id }) => id)]);
  const claims = [...ids].flatMap((id) => getOf(records, id, "claim") ?? []).sort(newestFirst);
  const counts = STATUSES.map((status): [ClaimStatus, number] => [status, records.count(claimsView, policy, status)]);
  const grades = PROOFS.map((proof) => [proof, records.count(claimsView, policy, proofTag(proof))]);
  return {
    items: claims.map((claim) => itemOf(world, session, claim)),
    counts,
    grades: sharesText(Object.fromEntries(grades) as Record<Proof, number>),
    days: daysOf(world),
    more: counts.reduce((sum, [, count]) => sum + count, 0) - claims.length,
  };
}

function daysOf({ records, policy, now }: World): Claims["days"] {
  const days = Array.from({ length: DAYS }, (_, at) =>
    new Date(now.getTime() - (DAYS - 1 - at) * DAY_MS).toISOString().slice(0, 10),
  );
  const counts = new Map<string, number>();
  for (const status of STATUSES) {
    for (const { at } of allRows(records, claimsView, policy, status)) {
      if (at < (days[0] ?? "")) break;
      const key = at.slice(0, 10) + status;
      counts.set(key, (counts.get(key) ?? 0) + 1);
    }
  }
  return counts.size > 0
    ? days.map((day) => ({ day, counts: STATUSES.map((status) => counts.get(day + status) ?? 0) }))
    : [];
}

/** The last few, since the latest word matters most. */
function lastFew<T>(items: readonly T[] = [], words: (item: T) => string): string[] {
  const earlier = items.length - MOST_OF_EACH;
  return [...(earlier > 0 ? [`${earlier} more left out`] : []), ...items.slice(-MOST_OF_EACH).map(words)];
}

function evidenceLine({ check, run, observed, tests }: Evidence): string {
  const notes = [
    check === undefined && "own command: weaker than a check",
    observed ? "seen by the claimant" : "not run by the claimant",
    tests && plural(tests.total, "test"),
  ];
  return `${check ? `${check}: ` : ""}${clip(run, 200)} (${notes.filter(Boolean).join("; ")})`;
}

function runLine(run: Run): string {
  const last = run.attempts.findLast(({ result }) => result !== "pass") ?? run.attempts.at(-1);
  const outcome = run.reproduction
    ? ` on the old code: ${run.result === "pass" ? "fails, as claimed" : run.result}`
    : `${purposeOf(run)}: ${run.result}`;
  const tries = run.attempts.length > 1 ? ` in ${run.attempts.length} attempts` : "";
  const head = `${clip(labelOf(run), 80)}${outcome}${tries} (${elapsed(last?.ms ?? 0)})`;
  return clip([head, last?.reason, last?.failing && listOf(last.failing, 3)].filter(Boolean).join("; "), 300);
}

function verdictItem({ policy }: World, claim: Entry<"claim">, verdict: Entry<"verdict">): VerdictItem {
  const { kind, result, runs, flags, why, tree } = verdict.body;
  const ignored = whyNotCounted(policy, verdict, [claim]);
  const notes = [
    kind === "review" && "in review",
    ignored ? `does not count: ${ignored}` : standingOf(policy, verdict),
    tree && tree !== claim.body.subject?.tree && `on tree ${shortId(tree)}`,
  ];
  const lines = [
    ...lastFew(runs, runLine),
    ...lastFew(flags, ({ message }) => `flag: ${message}`),
    ...(why ? [why] : []),
  ];
  return {
    result,
    by: verdict.actor.name,
    at: verdict.at,
    counts: !ignored,
    note: notes.filter(Boolean).join(", "),
    lines: lines.map((line) => clip(line, LONGEST)),
  };
}

const SIGNED = { signed: "signed", unsigned: "unsigned", borrowed: "NOT signed by a key of that name" };

function itemOf(world: World, session: Session | undefined, claim: Entry<"claim">): ClaimItem {
  const { status, verdicts, runs, draws, withdrawal, waived, proof, unnoticed } = claimState(world, claim);
  const { id, at, actor, body } = claim;
  // Most honest work edits a test.
  const kinds = [...new Set(runs.flatMap((each) => each.body.flags ?? []).map(({ kind }) => kind))].filter(
    (kind) => kind !== "tests-edited",
  );
  const isGrave = kinds.some((kind) => GRAVE_FLAGS.includes(kind));
  const isTroubled =
    isGrave || status === "failed" || status === "flaky" || runs.some((each) => each.body.result === "fail");
  const fields: [string, (string | false | null | undefined)[]][] = [
    ["Claim", [`${shortId(id)}${body.subject?.branch ? ` on ${body.subject.branch}` : ""}`]],
    [
      "Actor",
      [[actor.name, actor.role, actor.model, SIGNED[standingOf(world.policy, claim)]].filter(Boolean).join(", ")],
    ],
    ["Blocked", [body.reason]],
    ["Proof", [proof && `${proof}: ${PROOF_MEANINGS[proof]}`]],
    ["Unnoticed", [placesText(unnoticed)]],
    ["Evidence", lastFew(body.evidence, evidenceLine)],
    ["Artifacts", lastFew(body.artifacts, ({ path, digest }) => `${path} (sha256 ${shortId(digest)})`)],
    ["Uncertain", [body.uncertain]],
    [
      "Audit",
      lastFew(
        draws,
        ({ body: { checked, p } }) =>
          `${checked ? "drawn for a check" : "not re-run"}; the chance of a check was ${percent(p)}`,
      ),
    ],
    ["Withdrawn", [withdrawal && `by ${withdrawal.actor.name}: ${withdrawal.body.why}`]],
  ];
  return {
    id,
    at,
    title: clip(body.title, 200),
    actor: actor.name,
    status,
    proof: proof ?? undefined,
    marks: [...(waived ? ["waived"] : []), ...kinds.slice(0, 3).map((kind) => clip(kind, 30))],
    isGrave,
    fields: fields.flatMap(([label, all]): ClaimItem["fields"] => {
      const lines = all.flatMap((line) => (line ? clip(line, LONGEST) : []));
      return lines.length > 0 ? [[label, lines]] : [];
    }),
    closes: (body.closes ?? []).slice(0, MOST_OF_EACH).map(({ request, item }) => ({ request, item })),
    verdicts: verdicts.slice(-MOST_OF_EACH).map((verdict) => verdictItem(world, claim, verdict)),
    findings: isTroubled ? findingsIn(session, latestVerdicts(world, claim)) : [],
    code: isGrave && session ? codeOfClaim(session, claim) : undefined,
  };
}

function codeOfClaim({ repo }: Session, { body: { subject } }: Entry<"claim">): Code | undefined {
  const [base, commit] = subject?.base ? describeObjects(repo, [subject.base, subject.tree]) : [];
  return base && commit ? { base: base.oid, commit: commit.oid } : undefined;
}

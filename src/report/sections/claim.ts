// One claim of the timeline: a line that opens to show its evidence and verdicts.

import type { Evidence, Run } from "../../generated/types.js";
import type { Entry } from "../../records/record.js";
import { standingOf, whyNotCounted } from "../../rules/actors.js";
import type { ClaimState } from "../../rules/claims/claims.js";
import { PROOF_MEANINGS, placesText } from "../../rules/claims/grades.js";
import { labelOf, purposeOf } from "../../rules/commands.js";
import { percent } from "../../rules/trust/audit.js";
import type { World } from "../../rules/world.js";
import { clip, listOf, plural, shortId } from "../../text/plain.js";
import { elapsed } from "../../text/time.js";
import { type Content, type Html, html } from "../markup/html.js";
import { anchorOf, badge, type Link, statusBadge, time, toneOf } from "../markup/parts.js";

const MOST = 6;

/** The last few, since the latest word matters most. */
function some<T>(items: readonly T[] = [], show: (item: T) => Content): Content[] {
  const earlier = items.length - MOST;
  return [
    ...(earlier > 0 ? [html`<span class="note">${earlier} more left out</span>`] : []),
    ...items.slice(-MOST).map(show),
  ];
}

const row = (label: string, values: Content[]): Content =>
  values.some(Boolean) && html`<dt>${label}</dt>${values.map((value) => html`<dd>${value}</dd>`)}`;

function evidence({ check, run, observed, tests }: Evidence): Html {
  const notes = [
    check === undefined && "own command: weaker than a check",
    observed ? "seen by the claimant" : "not run by the claimant",
    tests && plural(tests.total, "test"),
  ];
  return html`${check} <code>${clip(run, 200)}</code> <span class="note">${notes.filter(Boolean).join("; ")}</span>`;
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

function verdict({ policy }: World, claim: Entry<"claim">, entry: Entry<"verdict">): Html {
  const { kind, result, runs, flags, why, tree } = entry.body;
  const ignored = whyNotCounted(policy, entry, [claim]);
  const weight = ignored ? `does not count: ${ignored}` : standingOf(policy, entry);
  const where = tree && tree !== claim.body.subject?.tree ? `, on tree ${shortId(tree)}` : "";
  const lines = [
    ...some(runs, runLine),
    ...some(flags, ({ message, names = [] }) =>
      clip(`flag: ${[message, listOf(names, 3)].filter(Boolean).join(": ")}`, 400),
    ),
    ...(why ? [why] : []),
  ];
  return html`${badge(result, ignored ? "quiet" : toneOf(result))} ${kind === "review" && "in review "}by <bdi>${entry.actor.name}</bdi>
    <span class="note">${weight}${where}, ${time(entry.at)}</span>${lines.map((line) => html`<div class="note">${line}</div>`)}`;
}

export function claimItem(world: World, state: ClaimState, link: Link): Html {
  const { claim, status, verdicts, draws, withdrawal, waived, proof, unnoticed } = state;
  const { id, at, actor, body } = claim;
  const kinds = new Set(state.runs.flatMap((each) => each.body.flags ?? []).map(({ kind }) => kind));
  // Most honest work edits a test.
  const flagged = [...kinds].filter((kind) => kind !== "tests-edited").slice(0, 3);
  const standing = { signed: "signed", unsigned: "unsigned", borrowed: "NOT signed by a key of that name" }[
    standingOf(world.policy, claim)
  ];
  return html`<li data-status="${status}" data-actor="${actor.name}" data-at="${at}"><details id="${anchorOf(id)}">
    <summary>${statusBadge(status)}
      <span class="title"><bdi>${clip(body.title, 200)}</bdi> ${proof && statusBadge(proof)} ${waived && badge("waived", "warn")} ${flagged.map((kind) => html`${badge(clip(kind, 30), "warn")} `)}</span>
      <bdi class="note who">${actor.name}</bdi> <span class="note">${time(at)}</span></summary>
    <dl>
      ${row("Claim", [html`<span class="id">${shortId(id)}</span> ${body.subject?.branch && html`on <code>${body.subject.branch}</code>`}`])}
      ${row("Actor", [[actor.name, actor.role, actor.model, standing].filter(Boolean).join(", ")])}
      ${row("Blocked", [body.reason])}
      ${row("Proof", [proof && `${proof}: ${PROOF_MEANINGS[proof]}`])}
      ${row("Unnoticed", [clip(placesText(unnoticed), 600)])}
      ${row("Evidence", some(body.evidence, evidence))}
      ${row(
        "Artifacts",
        some(
          body.artifacts,
          ({ path, digest }) => html`<code>${path}</code> <span class="note">sha256 ${shortId(digest)}</span>`,
        ),
      )}
      ${row(
        "Closes",
        some(body.closes, ({ request, item }) => html`${link(request)} ${item}`),
      )}
      ${row("Uncertain", [body.uncertain])}
      ${row(
        "Audit",
        some(
          draws,
          ({ body: { checked, p } }) =>
            `${checked ? "drawn for a check" : "not re-run"}; the chance of a check was ${percent(p)}`,
        ),
      )}
      ${row(
        "Verdicts",
        some(verdicts, (each) => verdict(world, claim, each)),
      )}
      ${row("Withdrawn", [withdrawal && `by ${withdrawal.actor.name}: ${withdrawal.body.why}`])}
    </dl>
  </details></li>`;
}

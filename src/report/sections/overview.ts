import type { Proof } from "../../generated/types.js";
import { type ClaimStatus, claimsView, proofTag } from "../../rules/claims/claims.js";
import { PROOFS, sharesText } from "../../rules/claims/grades.js";
import { allRows, type World } from "../../rules/world.js";
import { type Html, html } from "../markup/html.js";
import { number, toneOf, wordsFor } from "../markup/parts.js";
import { columns, type Slice } from "../markup/plots.js";

const DAYS = 30;
const DAY_MS = 86_400_000;

/** From the bottom of a column up. The first four always have a tile, since a zero there says something. */
const ORDER: ClaimStatus[] = [
  "verified",
  "unchecked",
  "failed",
  "pending",
  "self-checked",
  "flaky",
  "blocked",
  "withdrawn",
];

const slice = (status: ClaimStatus, count: number): Slice => ({ words: wordsFor(status), tone: toneOf(status), count });

export const claimCount = ({ records, policy }: World): number =>
  ORDER.reduce((sum, status) => sum + records.count(claimsView, policy, status), 0);

/** Every claim in the ledger is counted here, whatever the timeline leaves out. */
export function overview({ records, policy, now }: World): Html {
  const days = Array.from({ length: DAYS }, (_, index) =>
    new Date(now.getTime() - (DAYS - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
  const perDay = new Map<string, number>();
  for (const status of ORDER) {
    for (const { at } of allRows(records, claimsView, policy, status)) {
      if (at < (days[0] ?? "")) break;
      const key = at.slice(0, 10) + status;
      perDay.set(key, (perDay.get(key) ?? 0) + 1);
    }
  }
  const tiles = ORDER.map((status) => slice(status, records.count(claimsView, policy, status))).filter(
    ({ count }, index) => count > 0 || index < 4,
  );
  const grades = sharesText(
    Object.fromEntries(PROOFS.map((proof) => [proof, records.count(claimsView, policy, proofTag(proof))])) as Record<
      Proof,
      number
    >,
  );
  return html`<section class="card overview" aria-label="Claims by status">
    <ul class="tiles">${tiles.map(({ words, tone, count }) => html`<li class="${tone}"><b>${number(count)}</b> <span>${words}</span>${words === "verified" && grades && html`<div class="note">${grades}</div>`}</li>`)}</ul>
    ${perDay.size > 0 && html`<div>${columns(days.map((day) => ({ day, slices: ORDER.map((status) => slice(status, perDay.get(day + status) ?? 0)) })))}</div>`}
  </section>`;
}

import type { ClaimState } from "../rules/claims/claims.js";
import { checklistOf, ROW_LABELS, tallyOf } from "../rules/requests/checklist.js";
import { lineOf } from "../rules/requests/family.js";
import { getOf } from "../rules/world.js";
import { shortId } from "../text/plain.js";
import type { Scene } from "./comment-claim.js";
import { capped, nested } from "./markdown.js";

const MAX_ROWS = 25;

/** The requests that the claims close rows of, and the wholes that those are part of. Rows that passed are only counted. */
export function checklistItems({ world, quote }: Scene, claims: ClaimState[]): string[][] {
  const requests = claims
    .flatMap(({ claim, withdrawal }) => (withdrawal ? [] : (claim.body.closes ?? [])))
    .flatMap(({ request }) => getOf(world.records, request, "request") ?? [])
    .flatMap((request) => lineOf(world.records, request));
  return [...new Map(requests.map((request) => [request.id, request])).values()].flatMap((request) => {
    const rows = checklistOf(world, request);
    if (rows.length === 0) return [];
    const lines = rows
      .filter(({ state }) => state !== "pass")
      .sort((a, b) => Number(a.closed) - Number(b.closed))
      .map(({ state, name, evidence }) => `- **${ROW_LABELS[state]}** · ${quote(name, 120)}: ${quote(evidence, 200)}`);
    const heading = `- request \`${shortId(request.id)}\`, ${quote(request.body.title)}: ${tallyOf(rows)}`;
    return [nested(heading, capped(lines, MAX_ROWS))];
  });
}

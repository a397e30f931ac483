import type { StatusSection } from "../../rules/health/attention.js";
import { costText } from "../../rules/requests/budget.js";
import type { World } from "../../rules/world.js";
import { getOf } from "../../rules/world.js";
import { clip, plural, shortId } from "../../text/plain.js";
import { html } from "../markup/html.js";
import { type Link, leftOut, type Section, statusBadge, table, time } from "../markup/parts.js";

/** Nothing, in a project that never used `git loop run`. */
export function landed(world: World, { count, items, cost = 0 }: StatusSection, link: Link): Section[] {
  if (count === 0) return [];
  const rows = items.map(({ id, at, proof, attempts = 0, cost = 0, commit = "", into }) => {
    const title = getOf(world.records, id, "request")?.body.title ?? "";
    return html`<tr><td><bdi>${clip(title, 120)}</bdi> ${link(id)}</td><td>${proof && statusBadge(proof)}</td><td>${String(attempts)}</td><td>${cost > 0 && costText(cost)}</td><td><bdi>${into}</bdi> <span class="id">${shortId(commit)}</span></td><td>${time(at)}</td></tr>`;
  });
  return [
    {
      id: "landed",
      title: "Landed",
      body: html`<p class="note">${plural(count, "request")} in the last 7 days${cost > 0 && `, at a cost of ${costText(cost)}`}.</p>
        ${table("Landed", ["Request", "Proof", "Attempts", "Cost", "Commit", "When"], rows)}
        ${leftOut(count - items.length, "more", "status --since 7d")}`,
      omitted: { landed: count - items.length },
    },
  ];
}

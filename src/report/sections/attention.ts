import type { SECTIONS, Status } from "../../rules/health/attention.js";
import { html } from "../markup/html.js";
import { type Link, leftOut, nothing, number, type Section, type Tone, time } from "../markup/parts.js";

/** Open requests are under Checklists. */
const GROUPS: [name: (typeof SECTIONS)[number], title: string, tone: Tone, rest: string][] = [
  ["waiting", "Not landed: needs a person", "bad", "status -n 100"],
  ["stuck", "Stuck", "bad", "health"],
  ["failed", "Failed claims", "bad", "log --status failed"],
  ["approval", "Waiting for approval", "warn", "log --status needs-approval"],
  ["review", "Waiting for a review", "warn", "status -n 100"],
  ["blocked", "Blocked", "warn", "log --status blocked"],
  ["flaky", "Flaky", "warn", "log --status flaky"],
  ["untested", "Passed without a test, in the last day", "warn", "status -n 100"],
  ["contested", "Contested facts", "warn", "query TYPE --contested"],
  ["stale", "Stale facts", "warn", "query TYPE --stale"],
  ["pending", "Waiting for a verdict", "waiting", "log --status pending"],
];

export function attention(status: Status, link: Link): Section {
  const groups = GROUPS.filter(([name]) => status[name].count > 0);
  const cards = groups.map(([name, title, tone, rest]) => {
    const { count, items } = status[name];
    return html`<div class="card need ${tone}">
      <h3>${title} <span class="badge ${tone}">${number(count)}</span></h3>
      <ul>${items.map(({ id, at, text, hint }) => html`<li><bdi>${text}</bdi><div class="note">${link(id)} ${time(at)} ${hint && html`<code>${hint}</code>`}</div></li>`)}</ul>
      ${leftOut(count - items.length, "more", rest)}
    </div>`;
  });
  return {
    id: "attention",
    title: "Needs attention",
    body:
      cards.length > 0
        ? html`<div class="needs">${cards}</div>`
        : nothing("Nothing is stuck, failed, blocked or waiting."),
    omitted: { attention: groups.reduce((sum, [name]) => sum + status[name].count - status[name].items.length, 0) },
  };
}

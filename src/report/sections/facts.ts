import { type Beaten, type Blame, blameOf, type FieldBlame, type Source } from "../../rules/facts/blame.js";
import type { Changed, Staleness } from "../../rules/facts/fact.js";
import { contestedFacts, latestFacts, staleFacts } from "../../rules/facts/lists.js";
import type { World } from "../../rules/world.js";
import { clip, listOf, shellWord } from "../../text/plain.js";
import { type Html, html } from "../markup/html.js";
import {
  anchorOf,
  badge,
  type Link,
  leftOut,
  nothing,
  type Section,
  statusBadge,
  table,
  time,
} from "../markup/parts.js";

const MOST_ENTITIES = 100;
const MOST_FIELDS = 20;
const MOST_BEATEN = 3;

const STALE: Record<Staleness, string> = {
  expired: "it expired",
  "paths-changed": "its files changed",
  "claim-failed": "its claim failed",
  "claim-withdrawn": "its claim was withdrawn",
};

/** The contested and the stale first, then the latest. */
export function chooseFacts(world: World, changed: Changed | undefined): { blames: Blame[]; total: number } {
  const troubled = [contestedFacts, staleFacts].flatMap(
    (list) => list(world, { limit: MOST_ENTITIES / 4, changed }).facts,
  );
  const { facts, total } = latestFacts(world, { limit: MOST_ENTITIES });
  const chosen = [...new Set([...troubled, ...facts].map(({ entity }) => entity))].slice(0, MOST_ENTITIES);
  // Asking which files changed starts git, and only the stale can get a yes.
  const stale = new Set(troubled.map(({ entity }) => entity));
  return { blames: chosen.map((entity) => blameOf(world, { entity }, stale.has(entity) ? changed : undefined)), total };
}

const valueText = ({ value }: Source): Html =>
  value === undefined
    ? html`<i>cleared</i>`
    : html`<code>${clip(typeof value === "string" ? value : JSON.stringify(value), 300)}</code>`;

function provenance({ actor, signed, at, because, claim, why, expires, paths }: Source, link: Link): Html {
  return html`<bdi>${actor.name}</bdi> <span class="note">${actor.kind}${signed && ", signed"}, ${time(at)}</span>
    ${because && html`<div class="note">because of ${link(because)} ${claim && statusBadge(claim)}</div>`}
    ${why && html`<div class="note">corrected: ${clip(why, 200)}</div>`}
    ${expires && html`<div class="note">until ${time(expires)}</div>`}
    ${paths && html`<div class="note">watches ${listOf(paths, 3)}</div>`}`;
}

const beaten = (source: Beaten): Html =>
  html`<div>${valueText(source)} <span class="note">by <bdi>${source.actor.name}</bdi> (rule: ${source.rule})</span></div>`;

const fieldRow = (name: string, field: FieldBlame, link: Link): Html => html`<tr>
  <th scope="row"><bdi>${clip(name, 100)}</bdi></th>
  <td>${valueText(field)} ${field.contested && badge("contested", "warn")} ${field.stale && badge(`stale: ${STALE[field.stale]}`, "warn")}</td>
  <td>${provenance(field, link)}</td>
  <td>${field.beat.slice(0, MOST_BEATEN).map(beaten)}${field.beat.length > MOST_BEATEN && `and ${field.beat.length - MOST_BEATEN} more`}</td></tr>`;

function entityCard({ entity, aliases, fields }: Blame, link: Link): Html {
  const isTroubled = ({ contested, stale }: FieldBlame) => Number(contested || stale !== undefined);
  const all = Object.entries(fields).sort(([, a], [, b]) => isTroubled(b) - isTroubled(a));
  const contested = all.some(([, field]) => field.contested);
  const stale = all.some(([, field]) => field.stale);
  return html`<details class="card entity" id="${anchorOf(entity)}" ${contested && "open"}>
    <summary><span class="title"><bdi>${entity}</bdi> ${contested && badge("contested", "warn")} ${stale && badge("stale", "warn")}</span>
      <span class="note">${clip(listOf(all.map(([name]) => name)), 80)}</span></summary>
    ${aliases.length > 0 && html`<p class="note">Also known as ${listOf(aliases)}.</p>`}
    ${table(
      "Fields",
      ["Field", "Value", "From", "What it beat"],
      all.slice(0, MOST_FIELDS).map(([name, field]) => fieldRow(name, field, link)),
    )}
    ${leftOut(all.length - MOST_FIELDS, "fields", `blame ${shellWord(entity)}`)}
  </details>`;
}

export function facts({ blames, total }: ReturnType<typeof chooseFacts>, link: Link): Section {
  const omitted = Math.max(total - blames.length, 0);
  const body = html`${blames.map((blame) => entityCard(blame, link))}${leftOut(omitted, "older entities", "query TYPE")}`;
  return {
    id: "facts",
    title: "Facts",
    body: blames.length > 0 ? body : nothing("No facts yet."),
    omitted: { entities: omitted },
  };
}

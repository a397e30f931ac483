// The report: one page that needs no other file and no network.

import { createHash } from "node:crypto";
import { VERSION } from "../generated/build.js";
import { newestFirst } from "../records/record.js";
import type { Changed } from "../rules/facts/fact.js";
import { statusOf } from "../rules/health/attention.js";
import { landedSection } from "../rules/health/night.js";
import { requestsView } from "../rules/requests/view.js";
import { first, getOf, type World } from "../rules/world.js";
import { html, ownSource } from "./markup/html.js";
import { linkTo, number, type Section, time } from "./markup/parts.js";
import { SCRIPT } from "./script.js";
import { attention } from "./sections/attention.js";
import { checklists } from "./sections/checklists.js";
import { chooseFacts, facts } from "./sections/facts.js";
import { landed } from "./sections/landed.js";
import { claimCount, overview } from "./sections/overview.js";
import { timeline } from "./sections/timeline.js";
import { trust } from "./sections/trust.js";
import { STYLE } from "./style.js";

export interface ReportOptions {
  /** The project's name. */
  title: string;
  /** How many of the latest claims the timeline has. */
  limit?: number;
  changed?: Changed;
}

export interface Report {
  html: string;
  /** How many of each kind of thing the page has no room for. */
  omitted: Record<string, number>;
}

const ATTENTION_ITEMS = 5;
const LANDED_ITEMS = 50;
const WEEK_MS = 7 * 86_400_000;
const LIVE_REQUESTS = 30;
const LATEST_REQUESTS = 10;

const hashOf = (source: string): string => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;

/** Even markup that got past `html` could run nothing, load nothing and send nothing. */
const contentPolicy = (): string =>
  `default-src 'none'; style-src ${hashOf(STYLE)}; script-src ${hashOf(SCRIPT)}; base-uri 'none'; form-action 'none'`;

function sectionsOf(world: World, { limit = 500, changed }: ReportOptions): Section[] {
  const { records, policy } = world;
  const status = statusOf(world, ATTENTION_ITEMS, changed);
  // What needs attention is on the page however old it is.
  const needed = Object.values(status).flatMap(({ items }) => items.map(({ id }) => id));
  const chosen = <T extends "claim" | "request">(type: T, ids: string[], latest: number) =>
    [...new Set([...ids, ...first(records.newest({ type }), latest).map(({ id }) => id)])].flatMap(
      (id) => getOf(records, id, type) ?? [],
    );
  const live = records.rows(requestsView, policy, "live", { limit: LIVE_REQUESTS }).map(({ subject }) => subject);
  const claims = chosen("claim", needed, limit).sort(newestFirst);
  const requests = chosen("request", [...live, ...needed], LATEST_REQUESTS);
  const known = chooseFacts(world, changed);
  const link = linkTo(
    new Set([...[...claims, ...requests].map(({ id }) => id), ...known.blames.map(({ entity }) => entity)]),
  );
  return [
    attention(status, link),
    ...landed(world, landedSection(world, LANDED_ITEMS, new Date(world.now.getTime() - WEEK_MS).toISOString()), link),
    trust(world),
    checklists(world, requests, link),
    timeline(world, claims, link),
    facts(known, link),
  ];
}

export function reportOf(world: World, options: ReportOptions): Report {
  const sections = sectionsOf(world, options);
  const claims = claimCount(world);
  const unknown = world.records.unknown().length;
  const page = html`<!doctype html>
    <html lang="en">
    <head>
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${ownSource(contentPolicy())}">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>${options.title}: git loop report</title>
      <style>${ownSource(STYLE)}</style>
    </head>
    <body>
      <header>
        <div><h1><bdi>${options.title}</bdi></h1>
          <p class="note">${number(claims)} ${claims === 1 ? "claim" : "claims"}, as of ${time(world.now.toISOString())} UTC</p></div>
        <nav aria-label="Sections">${sections.map(({ id, title }) => html`<a href="#${id}">${title}</a> `)}</nav>
        <button type="button" id="theme" hidden>Dark</button>
      </header>
      <main>
        ${unknown > 0 && html`<p class="card empty">Records from a later release, not shown: ${number(unknown)}. Upgrade git-loop.</p>`}
        ${overview(world)}
        ${sections.map(({ id, title, body }) => html`<section id="${id}" aria-labelledby="${id}-title"><h2 id="${id}-title">${title}</h2>${body}</section>`)}
      </main>
      <footer class="note">Made by git loop ${VERSION}. Times are UTC. Only “verified” is a pass: “not re-run” means that the audit let a claim through.</footer>
      <script>${ownSource(SCRIPT)}</script>
    </body>
    </html>
  `;
  return { html: page.source, omitted: Object.assign({}, ...sections.map(({ omitted }) => omitted)) };
}

// Small pieces that every section uses.
import { sha256 } from "../../records/record.js";
import { clip, shortId } from "../../text/plain.js";
import { type Content, type Html, html } from "./html.js";

export interface Section {
  id: string;
  title: string;
  body: Html;
  /** How many of each kind of thing the page has no room for. */
  omitted: Record<string, number>;
}

export type Tone = "good" | "bad" | "warn" | "skipped" | "waiting" | "quiet";

/** Green is kept for what was really seen to pass. */
const TONES: Record<string, Tone> = {
  verified: "good",
  accepted: "good",
  tested: "good",
  preserved: "good",
  examined: "good",
  untested: "warn",
  exempt: "quiet",
  pass: "good",
  done: "good",
  failed: "bad",
  fail: "bad",
  "dead-letter": "bad",
  blocked: "warn",
  flaky: "warn",
  waived: "warn",
  error: "warn",
  lapsed: "warn",
  "needs-approval": "warn",
  unchecked: "skipped",
  "not-rerun": "skipped",
  withdrawn: "quiet",
  cancelled: "quiet",
};

export const toneOf = (status: string): Tone => TONES[status] ?? "waiting";

export const wordsFor = (status: string): string =>
  status === "unchecked" || status === "not-rerun" ? "not re-run" : status;

export const badge = (words: string, tone: Tone): Html => html`<span class="badge ${tone}">${words}</span>`;

export const statusBadge = (status: string): Html => badge(wordsFor(status), toneOf(status));

export const number = (value: number): string => String(value).replace(/\B(?=(\d{3})+$)/g, ",");

/** The page may be read long after it was made, so times are never relative. */
export const time = (at: string): Html => html`<time datetime="${at}">${at.slice(0, 10)} ${at.slice(11, 16)}</time>`;

/** No id has a slash, and every entity's name does. */
const isEntity = (name: string): boolean => name.includes("/");

export const anchorOf = (name: string): string =>
  isEntity(name) ? `entity-${shortId(sha256(name))}` : `record-${shortId(name)}`;

/** A record's id or an entity's name, as a link when it is on the page. */
export type Link = (name: string) => Html;

export const linkTo =
  (onPage: ReadonlySet<string>): Link =>
  (name) => {
    const label = isEntity(name) ? clip(name, 80) : shortId(name);
    return onPage.has(name)
      ? html`<a class="id" href="#${anchorOf(name)}">${label}</a>`
      : html`<span class="id">${label}</span>`;
  };

export const nothing = (words: string): Html => html`<p class="card empty">${words}</p>`;

/** Says that a list was cut, and how to see the rest. */
export const leftOut = (count: number, noun: string, command: string): Content =>
  count > 0 &&
  html`<p class="note left-out">Left out: ${number(count)} ${noun}. See <code>git loop ${command}</code>.</p>`;

/** It scrolls sideways on a narrow screen, so the keyboard must be able to reach it. */
export const table = (label: string, headings: string[], rows: Content): Html => html`
  <div class="scroll" role="region" tabindex="0" aria-label="${label}"><table>
    <thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
    <tbody>${rows}</tbody>
  </table></div>`;

import type { Entry } from "../../records/record.js";
import { claimState } from "../../rules/claims/claims.js";
import type { World } from "../../rules/world.js";
import { clip } from "../../text/plain.js";
import { html } from "../markup/html.js";
import { type Link, leftOut, nothing, type Section, wordsFor } from "../markup/parts.js";
import { claimItem } from "./claim.js";
import { claimCount } from "./overview.js";

/** `claims` are newest first. The filters appear only when the script runs. */
export function timeline(world: World, claims: Entry<"claim">[], link: Link): Section {
  const states = claims.map((claim) => claimState(world, claim));
  const omitted = claimCount(world) - claims.length;
  const choice = (name: string, label: string, values: string[], words: (value: string) => string) => html`
    <label>${label} <select name="${name}"><option value="">all</option>${[...new Set(values)]
      .sort()
      .map((value) => html`<option value="${value}">${words(value)}</option>`)}</select></label>`;
  const body = html`
    <form class="filters" role="search" hidden>
      <label class="wide">Search <input type="search" name="words" placeholder="title, id, command or test"></label>
      ${choice(
        "status",
        "Status",
        states.map(({ status }) => status),
        wordsFor,
      )}
      ${choice(
        "actor",
        "Actor",
        claims.map(({ actor }) => actor.name),
        (name) => clip(name, 40),
      )}
      <label>Since <input type="date" name="since"></label>
      <output class="note"></output>
    </form>
    <a class="skip" href="#facts">Skip the list of claims</a>
    <ol class="card claims">${states.map((state) => claimItem(world, state, link))}</ol>
    ${leftOut(omitted, "older claims, which the filters do not search", "log")}`;
  return {
    id: "timeline",
    title: "Timeline",
    body: omitted + claims.length > 0 ? body : nothing("No claims yet."),
    omitted: { claims: omitted },
  };
}

import { sharesText } from "../../rules/claims/grades.js";
import { percent } from "../../rules/trust/audit.js";
import { type Series, trustHistory } from "../../rules/trust/history.js";
import { type Track, trustReport } from "../../rules/trust/report.js";
import { namesIn, tags, trustView } from "../../rules/trust/samples.js";
import type { World } from "../../rules/world.js";
import { clip } from "../../text/plain.js";
import { type Html, html } from "../markup/html.js";
import { leftOut, nothing, number, type Section, table } from "../markup/parts.js";
import { historyPlot, intervalPlot, meter } from "../markup/plots.js";

const MOST_ACTORS = 12;
const MOST_TRACKS = 60;
const MOST_PLOTS = 24;

const HEADINGS = ["Actor", "Class", "Passed", "Failed", "Not re-run", "Proof", "False-claim rate", "Chance of a check"];

function trackRow(track: Track, top: number): Html {
  const { actor, model, passed, failed, notReRun, estimate, interval, p, why } = track;
  return html`<tr>
    <th scope="row"><bdi>${clip(actor, 60)}</bdi><div class="note">${model && clip(model, 60)}</div></th><td class="class">${track.class}</td>
    ${[passed, failed, notReRun].map((count) => html`<td>${number(Math.round(count))}</td>`)}
    <td class="note">${sharesText(track.proofs)}</td>
    <td class="plot">${percent(estimate)} <span class="note">${percent(interval[0])} to ${percent(interval[1])}</span>${intervalPlot(track, top)}</td>
    <td class="plot">${percent(p)}${meter(p)}<div class="note">${why}</div></td></tr>`;
}

const figure = (series: Series): Html => html`<figure class="card">
  <figcaption><bdi>${clip(series.actor, 60)}</bdi> <span class="note">${series.class}</span></figcaption>${historyPlot(series.points)}</figure>`;

/** The actors with the longest records. */
export function trust(world: World): Section {
  const { records, policy } = world;
  const names = namesIn(records, policy)
    .map((name) => ({ name, count: records.count(trustView, policy, tags.all(name)) }))
    .sort((a, b) => b.count - a.count);
  const tracks = names.slice(0, MOST_ACTORS).flatMap(({ name }) => trustReport(world, { actor: name }).tracks);
  const shown = tracks.slice(0, MOST_TRACKS);
  const series = trustHistory(world, { actors: MOST_ACTORS });
  const top = Math.max(0.1, ...shown.map(({ interval }) => interval[1]));
  const omitted = Math.max(names.length - MOST_ACTORS, 0);
  const body = html`
    ${
      series.length > 0 &&
      html`<p class="legend note"><span class="rate">false-claim rate, with its interval</span> <span class="chance">chance of a check</span></p>
      <div class="figures">${series.slice(0, MOST_PLOTS).map(figure)}</div>`
    }
    ${leftOut(series.length - MOST_PLOTS, "plots", "trust")}
    <div class="card">${table(
      "Track records",
      HEADINGS,
      shown.map((track) => trackRow(track, top)),
    )}</div>
    ${leftOut(tracks.length - shown.length, "rows", "trust")} ${leftOut(omitted, "actors with shorter records", "trust")}`;
  return {
    id: "trust",
    title: "Track records",
    body: tracks.length > 0 ? body : nothing("No claim has been verified yet."),
    omitted: { actors: omitted },
  };
}

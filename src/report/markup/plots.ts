// Plots as SVG. Positions are percentages, so that a plot fits any width while its text keeps its size.
import { percent } from "../../rules/trust/audit.js";
import type { Point } from "../../rules/trust/history.js";
import type { Rate } from "../../rules/trust/score.js";
import { type Content, type Html, html } from "./html.js";
import { number, type Tone } from "./parts.js";

const round = (share: number): number => Number((100 * share).toFixed(2));
const at = (share: number): string => `${round(share)}%`;

export interface Slice {
  words: string;
  tone: Tone;
  count: number;
}

const totalOf = (slices: Slice[]): number => slices.reduce((sum, { count }) => sum + count, 0);

const describe = (slices: Slice[]): string =>
  slices.flatMap(({ words, count }) => (count > 0 ? `${number(count)} ${words}` : [])).join(", ");

/** Each slice with where it starts and how large it is, as shares of `whole`. */
const stacked = (slices: Slice[], whole: number) =>
  slices.flatMap(({ tone, count }, index) =>
    count > 0 ? { tone, start: totalOf(slices.slice(0, index)) / whole, size: count / whole } : [],
  );

export const shareBar = (slices: Slice[]): Html =>
  html`<svg class="bar" role="img" aria-label="${describe(slices)}">${stacked(slices, totalOf(slices)).map(
    ({ tone, start, size }) => html`<rect class="${tone}" x="${at(start)}" width="${at(size)}" height="100%"/>`,
  )}</svg>`;

const axis = (from: string, middle: Content, to: string): Html =>
  html`<div class="axis"><span>${from}</span><span>${middle}</span><span>${to}</span></div>`;

export function columns(days: { day: string; slices: Slice[] }[]): Html {
  const most = Math.max(1, ...days.map(({ slices }) => totalOf(slices)));
  const column = ({ day, slices }: (typeof days)[number], index: number) =>
    html`<g><title>${day}: ${describe(slices)}</title>${stacked(slices, most).map(
      ({ tone, start, size }) =>
        html`<rect class="${tone}" x="${at((index + 0.12) / days.length)}" width="${at(0.76 / days.length)}" y="${at(1 - start - size)}" height="${at(size)}"/>`,
    )}</g>`;
  return html`<svg class="columns" role="img" aria-label="Claims a day, by their status now">${days.map(column)}</svg>
    ${axis(days[0]?.day ?? "", `claims a day, up to ${number(most)}`, days.at(-1)?.day ?? "")}`;
}

/** The estimate as a dot on its interval, on a scale from 0 to `top`. */
export const intervalPlot = ({ estimate, interval: [low, high] }: Rate, top: number): Html => html`
  <svg class="interval" aria-hidden="true">
    <line class="track" x1="0" x2="100%" y1="50%" y2="50%"/>
    <line class="range" x1="${at(low / top)}" x2="${at(high / top)}" y1="50%" y2="50%"/>
    <circle cx="${at(estimate / top)}" cy="50%" r="4"/>
  </svg>`;

export const meter = (share: number): Html =>
  html`<svg class="bar meter" aria-hidden="true"><rect width="${at(share)}" height="100%"/></svg>`;

/** The false-claim rate with its interval, and the chance of a check, over time, from 0 to 100%. */
export function historyPlot(points: Point[]): Html {
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last) return html``;
  const [start, length] = [Date.parse(first.at), Date.parse(last.at) - Date.parse(first.at)];
  // A record of one moment is drawn as a level line.
  const placed =
    length > 0
      ? points.map((point) => ({ point, x: (Date.parse(point.at) - start) / length }))
      : [0, 1].map((x) => ({ point: last, x }));
  const line = (value: (point: Point) => number) =>
    placed.map(({ point, x }) => html`${round(x)},${round(1 - value(point))} `);
  const change = (value: (point: Point) => number) => `from ${percent(value(first))} to ${percent(value(last))}`;
  const label = `False-claim rate ${change(({ estimate }) => estimate)}; chance of a check ${change(({ p }) => p)}`;
  return html`<div class="history">
    <div class="scale" aria-hidden="true"><span>100%</span><span>50%</span><span>0</span></div>
    <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label="${label}">
      <path class="track" d="M0 0H100M0 50H100M0 100H100"/>
      <polygon class="band" points="${line(({ interval }) => interval[1])}${line(({ interval }) => interval[0]).reverse()}"/>
      <polyline class="rate" points="${line(({ estimate }) => estimate)}"/>
      <polyline class="chance" points="${line(({ p }) => p)}"/>
    </svg>
    ${axis(first.at.slice(0, 10), "", last.at.slice(0, 10))}
  </div>`;
}

// Plots as SVG. Positions are percentages, so that a plot fits any width while its text keeps its size.

import type { Claims } from "../../morning/ledger-model.js";
import { percent } from "../../rules/trust/audit.js";
import type { Point } from "../../rules/trust/history.js";
import { number, toneOf, wordsFor } from "./parts.js";

const round = (share: number): number => Number((100 * share).toFixed(2));
const at = (share: number): string => `${round(share)}%`;
const sum = (counts: number[]): number => counts.reduce((all, count) => all + count, 0);

const Axis = ({ labels }: { labels: (string | undefined)[] }) => (
  <div class="axis">
    {labels.map((label) => (
      <span>{label}</span>
    ))}
  </div>
);

export function ClaimsADay({ claims: { days, counts: all } }: { claims: Claims }) {
  const most = Math.max(1, ...days.map(({ counts }) => sum(counts)));
  const statusAt = (index: number) => all[index]?.[0] ?? "";
  const words = (counts: number[]) =>
    counts.flatMap((count, index) => (count > 0 ? `${number(count)} ${wordsFor(statusAt(index))}` : []));
  return (
    <div>
      <svg class="columns" role="img" aria-label="Claims a day, by their status now">
        {days.map(({ day, counts }, column) => (
          <g>
            <title>{`${day}: ${words(counts).join(", ")}`}</title>
            {counts.map(
              (count, index) =>
                count > 0 && (
                  <rect
                    class={toneOf(statusAt(index))}
                    x={at((column + 0.12) / days.length)}
                    width={at(0.76 / days.length)}
                    y={at(1 - sum(counts.slice(0, index + 1)) / most)}
                    height={at(count / most)}
                  />
                ),
            )}
          </g>
        ))}
      </svg>
      <Axis labels={[days[0]?.day, `claims a day, up to ${number(most)}`, days.at(-1)?.day]} />
    </div>
  );
}

/** The false-claim rate with its interval, and the chance of a check, over time, from 0 to 100%. */
export function HistoryPlot({ points }: { points: Point[] }) {
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last) return null;
  const [start, length] = [Date.parse(first.at), Date.parse(last.at) - Date.parse(first.at)];
  // A record of one moment is drawn as a level line.
  const placed =
    length > 0
      ? points.map((point) => ({ point, x: (Date.parse(point.at) - start) / length }))
      : [0, 1].map((x) => ({ point: last, x }));
  const line = (value: (point: Point) => number) =>
    placed.map(({ point, x }) => `${round(x)},${round(1 - value(point))}`);
  const change = (value: (point: Point) => number) => `from ${percent(value(first))} to ${percent(value(last))}`;
  const label = `False-claim rate ${change(({ estimate }) => estimate)}; chance of a check ${change(({ p }) => p)}`;
  const band = [...line(({ interval }) => interval[1]), ...line(({ interval }) => interval[0]).reverse()];
  return (
    <div class="history">
      <div class="scale" aria-hidden="true">
        <span>100%</span>
        <span>50%</span>
        <span>0</span>
      </div>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={label}>
        <path class="track" d="M0 0H100M0 50H100M0 100H100" />
        <polygon class="band" points={band.join(" ")} />
        <polyline class="rate" points={line(({ estimate }) => estimate).join(" ")} />
        <polyline class="chance" points={line(({ p }) => p).join(" ")} />
      </svg>
      <Axis labels={[first.at.slice(0, 10), last.at.slice(0, 10)]} />
    </div>
  );
}

import { percent } from "../../rules/trust/audit.js";
import type { Track, TrustReport } from "../../rules/trust/report.js";
import type { Rate } from "../../rules/trust/score.js";
import { clip, plain, plural } from "../../text/plain.js";
import { elapsed, span } from "../../text/time.js";
import { dim, indent, table, yellow } from "../style.js";

const cell = (text: string | null) => (text === null ? "-" : clip(plain(text), 40));
const rateText = ({ estimate, interval: [low, high] }: Rate) =>
  `${percent(estimate)} (${percent(low)} to ${percent(high)})`;
const duration = (ms: number) => (ms < 120_000 ? elapsed(ms) : span(ms));

function toTrustText({ toTrust, trustedAfter }: Track): string {
  if (toTrust === 0) return trustedAfter === null ? "trusted" : `trusted, first after ${plural(trustedAfter, "claim")}`;
  return toTrust === null ? "-" : `${plural(toTrust, "pass", "passes")} to go`;
}

export function overviewLines(report: TrustReport): string[] {
  const { tracks } = report;
  if (tracks.length === 0) return ["no claims yet (git loop import --git starts from this repository's history)"];
  const total = (field: "spentMs" | "savedMs" | "notReRun") => tracks.reduce((sum, track) => sum + track[field], 0);
  return [
    ...table([
      ["actor", "model", "class", "passed", "failed", "imported", "false claims", "check", "time to trust", "why"],
      ...tracks.map((track) => [
        ...[track.actor, track.model, track.class].map(cell),
        ...[track.passed, track.failed, track.imported].map(String),
        rateText(track),
        percent(track.p),
        toTrustText(track),
        plain(track.why),
      ]),
    ]),
    ...modelLines(report),
    "",
    costText(total("spentMs"), total("savedMs"), total("notReRun")),
  ];
}

export const actorLines = (report: TrustReport): string[] => [
  ...report.tracks.flatMap((track, index) => [...(index > 0 ? [""] : []), ...trackLines(track)]),
  ...modelLines(report),
];

function trackLines(track: Track): string[] {
  const { actor, model, passed, failed, imported, violations, spentMs, savedMs, notReRun } = track;
  const besides = [imported > 0 && `${imported} imported`, violations > 0 && plural(violations, "violation")];
  return [
    yellow(plain(`${actor}${model === null ? "" : ` (${model})`}, class ${track.class}`)),
    ...indent(
      table([
        ["record", [`${passed} passed`, `${failed} failed`, ...besides].filter(Boolean).join(", ")],
        ["false claims", rateText(track)],
        ["chance of a check", `${percent(track.p)}: ${plain(track.why)}`],
        ["time to trust", toTrustText(track)],
        ...(spentMs + notReRun > 0 ? [["verification", costText(spentMs, savedMs, notReRun)]] : []),
      ]),
    ),
  ];
}

const costText = (spentMs: number, savedMs: number, notReRun: number): string =>
  `${duration(spentMs)} spent, about ${duration(savedMs)} saved on ${plural(notReRun, "claim")} not re-run`;

function modelLines({ models }: TrustReport): string[] {
  if (models.length === 0) return [];
  const [head = "", ...rows] = table([
    ["model, under any name", "class", "passed", "failed", "false claims"],
    ...models.map((row) => [cell(row.model), cell(row.class), `${row.passed}`, `${row.failed}`, rateText(row)]),
  ]);
  return ["", dim(head), ...rows];
}

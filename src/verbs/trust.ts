import { dim, indent, table, yellow } from "../render/style.js";
import { sharesText } from "../rules/claims/grades.js";
import { percent } from "../rules/trust/audit.js";
import { type Track, type TrustReport, trustReport } from "../rules/trust/report.js";
import type { Rate } from "../rules/trust/score.js";
import { clip, plain, plainJson, plural } from "../text/plain.js";
import { elapsed, span } from "../text/time.js";
import { flag, type Given, text } from "./define/options.js";
import { usageError, type View, verb } from "./define/verb.js";
import { inClone } from "./define/view.js";

const takes = {
  actor: text("actor", "one name; all by default", { offers: "actor" }),
  export: flag("print a signed track record, for another repository's import", { on: ["cli"] }),
};
type TrustOptions = Given<typeof takes>;

async function look({ world }: View, { actor }: TrustOptions): Promise<TrustReport> {
  const report = trustReport(world, { actor });
  if (actor === undefined || report.tracks.length + report.judges.length > 0) return report;
  throw (await import("./trust/track-record.js")).unknownActor(actor);
}

export const trust = inClone(look);

const cell = (text: string | null) => (text === null ? "-" : clip(plain(text), 40));
const rateText = ({ estimate, interval: [low, high] }: Rate) =>
  `${percent(estimate)} (${percent(low)} to ${percent(high)})`;
const duration = (ms: number) => (ms < 120_000 ? elapsed(ms) : span(ms));

function toTrustText({ toTrust, trustedAfter }: Track): string {
  if (toTrust === 0) return trustedAfter === null ? "trusted" : `trusted, first after ${plural(trustedAfter, "claim")}`;
  return toTrust === null ? "-" : `${plural(toTrust, "pass", "passes")} to go`;
}

function overviewLines(report: TrustReport): string[] {
  const { tracks } = report;
  if (tracks.length === 0) return ["no claims yet (git loop import --git starts from this repository's history)"];
  const total = (field: "spentMs" | "savedMs" | "notReRun") => tracks.reduce((sum, track) => sum + track[field], 0);
  return [
    ...table([
      [
        "actor",
        "model",
        "class",
        "passed",
        "failed",
        "imported",
        "proof",
        "false claims",
        "check",
        "time to trust",
        "why",
      ],
      ...tracks.map((track) => [
        ...[track.actor, track.model, track.class].map(cell),
        ...[track.passed, track.failed, track.imported].map(String),
        sharesText(track.proofs) || "-",
        rateText(track),
        percent(track.p),
        toTrustText(track),
        plain(track.why),
      ]),
    ]),
    ...modelLines(report),
    ...judgeLines(report),
    "",
    costText(total("spentMs"), total("savedMs"), total("notReRun")),
  ];
}

const actorLines = (report: TrustReport): string[] => [
  ...report.tracks.flatMap((track, index) => [...(index > 0 ? [""] : []), ...trackLines(track)]),
  ...modelLines(report),
  ...judgeLines(report),
];

function trackLines(track: Track): string[] {
  const { actor, model, passed, failed, imported, violations, spentMs, savedMs, notReRun } = track;
  const besides = [imported > 0 && `${imported} imported`, violations > 0 && plural(violations, "violation")];
  return [
    yellow(plain(`${actor}${model === null ? "" : ` (${model})`}, class ${track.class}`)),
    ...indent(
      table([
        ["record", [`${passed} passed`, `${failed} failed`, ...besides].filter(Boolean).join(", ")],
        ...(sharesText(track.proofs) ? [["proof", sharesText(track.proofs)]] : []),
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

function judgeLines({ judges }: TrustReport): string[] {
  if (judges.length === 0) return [];
  const [head = "", ...rows] = table([
    ["judge", "role", "record"],
    ...judges.map(({ actor, role, judged, tests, struck, overruled }) => [
      cell(actor),
      role,
      role === "examiner"
        ? `${plural(judged, "exam")}; ${struck} of ${plural(tests, "test")} struck`
        : `${plural(judged, "review")}; ${overruled} overruled by a person`,
    ]),
  ]);
  return ["", dim(head), ...rows];
}

export default verb({
  name: "trust",
  summary: "show how often each agent's claims were true",
  details:
    "For each name, model and class: the verdicts that carry weight, the estimated share of false claims with its " +
    "80% interval, today's chance of a check and why, the passes needed to bring that to a half, and the time " +
    "spent and saved. For each judge: how many of its tests were struck, or how often a person overruled it.",
  takes,
  args: ["actor"],
  examples: ["trust", "trust builder", "trust --export > track-record.json"],
  look,
  text: (report, { actor }) => (actor === undefined ? overviewLines : actorLines)(report),
  page: true,
  async command(call, given) {
    if (!given.export) return undefined;
    if (call.remote) throw usageError("--export signs this clone's records, not a remote's", "trust --export");
    const record = await (await import("./trust/track-record.js")).exportTrackRecord(call.session, given);
    return { json: record, text: () => [plainJson(record, 2)] };
  },
  mcp: false,
});

// How often each actor's claims were true, and how the judges have fared.

import type { Tracks } from "../../morning/ledger-model.js";
import { sharesText } from "../../rules/claims/grades.js";
import { percent } from "../../rules/trust/audit.js";
import type { Track } from "../../rules/trust/report.js";
import { clip, plural } from "../../text/plain.js";
import { Empty, LeftOut, Notes, number, Table, Text } from "./parts.js";
import { HistoryPlot } from "./plots.js";

/** Without a failure, the estimate from fewer passes than this is mostly the prior, and would read as an accusation. */
const FEWEST_PASSES = 20;

const isTooFew = ({ passed, failed }: Track): boolean => failed === 0 && passed < FEWEST_PASSES;

const trackCells = (track: Track) => [
  <>
    <b>
      <Text>{clip(track.actor, 60)}</Text>
    </b>
    <Notes lines={track.model ? [clip(track.model, 60)] : []} />
  </>,
  <Text>{track.class}</Text>,
  ...[track.passed, track.failed, track.notReRun].map((count) => number(Math.round(count))),
  <span class="note">{sharesText(track.proofs)}</span>,
  isTooFew(track) ? (
    <span class="note">Too few to estimate</span>
  ) : (
    <>
      {percent(track.estimate)} <Notes lines={[track.interval.map(percent).join(" to ")]} />
    </>
  ),
  <>
    {percent(track.p)} <Notes lines={[track.why]} />
  </>,
];

export function TracksView({ tracks: { tracks, series, judges, more } }: { tracks: Tracks }) {
  const plotted = series.filter((each) =>
    tracks.some((track) => track.actor === each.actor && track.class === each.class && !isTooFew(track)),
  );
  return (
    <div class="column wide">
      <h1 tabIndex={-1}>Track records</h1>
      {tracks.length === 0 ? (
        <Empty>No claim has been verified yet.</Empty>
      ) : (
        <div class="card">
          <Table
            headings={[
              "Actor",
              "Class",
              "Passed",
              "Failed",
              "Not re-run",
              "Proof",
              "False-claim rate",
              "Chance of a check",
            ]}
            rows={tracks.map(trackCells)}
          />
        </div>
      )}
      <LeftOut count={more} noun="actors with shorter records" command="git loop trust" />
      {plotted.length > 0 && (
        <p class="legend note">
          <span>false-claim rate, with its interval</span> <span class="chance">chance of a check</span>
        </p>
      )}
      <div class="plots">
        {plotted.map((each) => (
          <figure class="card">
            <figcaption>
              <b>
                <Text>{clip(each.actor, 60)}</Text>
              </b>{" "}
              <span class="note">
                <Text>{each.class}</Text>
              </span>
            </figcaption>
            <HistoryPlot points={each.points} />
          </figure>
        ))}
      </div>
      {judges.length > 0 && (
        <div class="card">
          <Table
            headings={["Judge", "Role", "Judged", "Overturned"]}
            rows={judges.map(({ actor, role, judged, tests, struck, overruled }) => [
              <b>
                <Text>{clip(actor, 60)}</Text>
              </b>,
              role,
              number(judged),
              role === "examiner" ? `${struck} of ${plural(tests, "test")} struck` : `${overruled} overruled`,
            ])}
          />
        </div>
      )}
    </div>
  );
}

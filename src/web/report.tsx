// The report: the page as one file, with all that it shows and no actions.

import type { Source } from "../morning/detail.js";
import type { Code } from "../morning/model.js";
import { resourcesOf } from "../morning/resources.js";
import { REQUEST_STATUSES } from "../rules/requests/state.js";
import { requestsView } from "../rules/requests/view.js";
import { redactor } from "../text/secrets.js";
import { documentOf } from "./document.js";
import { diffPath, type Resources, requestPath } from "./views/boot.js";
import { ClaimsView } from "./views/claims.js";
import { FactsView } from "./views/facts.js";
import { listsOf, Night } from "./views/night.js";
import { Commands, Evidence, Head, History } from "./views/request.js";
import { TracksView } from "./views/tracks.js";

export interface ReportOptions {
  project: string;
  /** Merged work is listed if it landed since then. */
  since: string;
  /** How many of the latest claims it has. */
  limit?: number;
}

export interface Report {
  html: string;
  /** How many of each kind of thing the file has no room for. */
  omitted: Record<string, number>;
}

/** What needs a person comes first, so it is the last to be cut. */
const MOST = { requests: 300, linesEach: 2000, linesInADiff: 5000, lines: 30_000 };

export async function reportOf(source: Source, { project, since, limit }: ReportOptions): Promise<Report> {
  const { world, session } = source;
  const resources = resourcesOf(source, since);
  const night = await resources.night();
  const listed = listsOf(night).flatMap(({ items }) => items);
  const details = listed.slice(0, MOST.requests).map(({ id }) => resources.request(id));
  const data: Resources = {
    night,
    claims: resources.claims(night, limit),
    tracks: resources.tracks(),
    facts: await resources.facts(),
  };
  for (const detail of details) data[requestPath(detail.id)] = detail;

  // A report gets passed around, and work that waits may wait because it holds a credential.
  const mask = redactor(session?.env ?? {});
  // A run's claims are of their requests' work, which is in the file already.
  const byHand = data.claims.items.filter(
    ({ closes }) => !closes.some(({ request }) => data[requestPath(request)]?.code),
  );
  const changes: { id: string; code: Code }[] = [...details, ...byHand].flatMap(({ id, code }) =>
    code ? { id, code } : [],
  );
  let [room, diffs] = [MOST.lines, 0];
  for (const { id, code } of changes) {
    if (room <= 0) break;
    const diff = resources.diff(id, code, {
      files: 200,
      linesEach: MOST.linesEach,
      lines: Math.min(room, MOST.linesInADiff),
      mask,
    });
    room -= diff.files.reduce((sum, { lines }) => sum + lines.length + 1, 0);
    data[diffPath(id, code)] = diff;
    diffs++;
  }

  const withoutScripts = (
    <main>
      <p class="column note">Without scripts, this file shows everything but the diffs.</p>
      <Night morning={night} />
      {details.map((detail) => (
        <article class="column">
          <Head detail={detail} />
          <Evidence detail={detail} />
          <Commands detail={detail} />
          <History steps={detail.steps} />
        </article>
      ))}
      <ClaimsView claims={data.claims} />
      <TracksView tracks={data.tracks} />
      <FactsView facts={data.facts} />
    </main>
  );
  const requests = REQUEST_STATUSES.reduce(
    (sum, status) => sum + world.records.count(requestsView, world.policy, status),
    0,
  );
  return {
    html: documentOf({ project, canAct: false, report: { at: world.now.toISOString(), data } }, withoutScripts),
    omitted: {
      attention: night.attention.reduce((sum, { count, items }) => sum + count - items.length, 0),
      actors: data.tracks.more,
      requests: requests - details.length,
      diffs: changes.length - diffs,
      claims: data.claims.more,
      entities: data.facts.more,
    },
  };
}

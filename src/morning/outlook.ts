// What this clone knows of the night beyond its records: what a run is at, and what the default branch has taken.

import { defaultBranch } from "../git/default-branch.js";
import { describeObjects } from "../git/objects.js";
import { resolve, resolveCommit } from "../git/refs.js";
import { asLines, git, splitLines } from "../git/run.js";
import { digestOf } from "../records/record.js";
import { LANDED } from "../rules/run/branches.js";
import { NO_OUTLOOK, type Outlook } from "../rules/run/standing.js";
import type { Fate } from "../rules/run/taken.js";
import { runsView } from "../rules/run/view.js";
import type { World } from "../rules/world.js";
import { activitiesIn } from "../runner/activity.js";
import { currentOf, LEFT_AT, tipsOf } from "../runner/delivery/base.js";
import type { Landing } from "../runner/delivery/landing.js";
import { placeOf } from "../session/request-events.js";
import type { Session } from "../session/session.js";
import { readState, writeState } from "../session/state-files.js";

export async function outlookOf(session: Session | undefined, world: World): Promise<Outlook> {
  if (!session) return NO_OUTLOOK;
  const activities = activitiesIn(session.repo) ?? new Map();
  return { place: placeOf(session), activities, fates: await fatesIn(session, world) };
}

/** Enough of a landing to read with. Nothing is checked, moved or signed through it. */
export const landingToRead = (session: Session, { policy }: World, defaultBranch = ""): Landing => ({
  session,
  policy,
  into: LANDED,
  asPulls: false,
  defaultBranch,
  signs: false,
});

/** The commits whose moving can change a fate. */
export function branchesOf({ repo }: Session, { policy }: World) {
  const main = defaultBranch(repo, policy.sync.remote, policy.config.defaultBranch);
  return { main, landed: resolveCommit(repo, `refs/heads/${LANDED}`), leftAt: resolve(repo, LEFT_AT) };
}

/** The ledger learns what a person has merged only from the next run, so until then git is asked, once for each state of the branches. */
async function fatesIn(session: Session, world: World): Promise<Map<string, Fate>> {
  const { repo } = session;
  const rows = world.records.rows(runsView, world.policy, "untaken");
  if (rows.length === 0) return new Map();
  const { main, landed, leftAt } = branchesOf(session, world);
  if (!main) return new Map();
  const mains = [...new Set([main.tip, main.local ?? main.tip])];
  const isUnmoved = rows.every(({ value }) => value?.into === LANDED && mains.every((tip) => tip === value.base));
  if (isUnmoved && landed === leftAt) return new Map();
  const key = digestOf([
    mains,
    landed ?? "",
    leftAt ?? "",
    rows.map(({ subject, value }) => [subject, value?.commit ?? ""]),
  ]);
  const known = readState<{ key: string; fates: [string, Fate][] }>(repo, "fates.json");
  if (known?.key === key) return new Map(known.fates);

  const infos = describeObjects(
    repo,
    rows.map(({ value }) => value?.commit ?? "none"),
  );
  const commits = infos.flatMap((info) => (info?.type === "commit" ? info.oid : []));
  const input = asLines([...commits, ...mains.map((tip) => `^${tip}`)]);
  const ahead = new Set(splitLines(git(repo, ["rev-list", "--stdin"], { input })));
  const fates = new Map<string, Fate>();
  for (const [at, { subject, value }] of rows.entries())
    if (value?.into === main.name || (infos[at] && !ahead.has(infos[at].oid))) fates.set(subject, "merged");

  const { survey } = await import("../runner/delivery/survey.js");
  const landing = landingToRead(session, world, main.name);
  const tips = tipsOf(landing);
  for (const { request, fate } of survey(landing, tips, currentOf(landing, tips)).landed)
    if (request && fate !== "dropped") fates.set(request.id, fate);
  writeState(repo, "fates.json", { key, fates: [...fates] });
  return fates;
}

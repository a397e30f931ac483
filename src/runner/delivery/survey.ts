// Reads what has become of each commit on loop/landed, from the history of the default branch. It changes nothing.

import { changedLines } from "../../git/diff.js";
import { commitIds } from "../../git/history.js";
import { describeObjects } from "../../git/objects.js";
import { listRefs } from "../../git/refs.js";
import { type Author, holds } from "../../git/replay.js";
import type { Repo } from "../../git/repo.js";
import { asLines, git, runGit, splitLines, splitNul } from "../../git/run.js";
import type { Request } from "../../rules/requests/family.js";
import { LANDED, WORK_BRANCHES } from "../../rules/run/branches.js";
import { type RunState, runStateOf } from "../../rules/run/state.js";
import { type Fate, fatesOf, type MainChange, type Patch } from "../../rules/run/taken.js";
import { runsView } from "../../rules/run/view.js";
import { getOf } from "../../rules/world.js";
import type { Tips } from "./base.js";
import { requestsNamedIn } from "./candidate.js";
import { type Landing, worldFor } from "./landing.js";

interface Commit {
  id: string;
  parents: string[];
  author: Author;
  /** In seconds. A landing keeps its author's time through every rebuild. */
  authoredAt: number;
  committedAt: number;
  message: string;
}

/** A commit that is on loop/landed, or a landing that was. */
export interface Landed {
  commit: Commit;
  /** Where it is a request's work. */
  request?: Request;
  state?: RunState;
  /** `dropped`: the ledger has taken it off already, or it is only history that the default branch has or had. */
  fate: Fate | "dropped";
  /** It is on the branch's own line, and not only in its history or the ledger. */
  isOnLine: boolean;
}

export interface Survey {
  /** Oldest first. */
  landed: Landed[];
  /** The branch is the default branch plus what stays, so it need not be made again. */
  isInOrder: boolean;
}

/** How far back a reflog is read for what was rewritten out of the default branch. */
const REFLOG_ENTRIES = 200;
/** More would not fit on a command line. */
const MOST_PATHS = 500;

function commitsOf(repo: Repo, flags: string[], revisions: string[]): Commit[] {
  const format = ["--no-commit-header", "--encoding=UTF-8", "--date=raw", "--format=%x00%H %ct %P%n%an%n%ae%n%ad%n%B"];
  const output = git(repo, ["rev-list", "--reverse", ...format, ...flags, "--stdin"], { input: asLines(revisions) });
  return splitNul(output).map((text) => {
    const [head = "", name = "", email = "", date = "", ...message] = text.split("\n");
    const [id = "", committedAt, ...parents] = head.trim().split(" ");
    const times = { authoredAt: Number.parseInt(date, 10), committedAt: Number(committedAt) };
    return { id, parents, author: { name, email, date }, ...times, message: message.join("\n").trimEnd() };
  });
}

const not = (commits: readonly (string | undefined)[]): string[] => commits.flatMap((id) => (id ? `^${id}` : []));

const existing = (repo: Repo, ids: (string | undefined)[]): string[] =>
  describeObjects(repo, [...new Set(ids.filter((id) => id !== undefined))]).flatMap((info) =>
    info?.type === "commit" ? info.oid : [],
  );

/** Where the default branch has been. */
function formerMains({ session: { repo }, defaultBranch }: Landing): string[] {
  const refs = listRefs(repo, `refs/heads/${defaultBranch}`, `refs/remotes/*/${defaultBranch}`);
  return [...refs.keys()].flatMap((ref) =>
    splitLines(
      runGit(repo, ["rev-list", "--walk-reflogs", `--max-count=${REFLOG_ENTRIES}`, ref, "--"]).stdout.toString(),
    ),
  );
}

export function survey(landing: Landing, tips: Tips, { tip, aside }: { tip?: string; aside?: string }): Survey {
  const { repo } = landing.session;
  const { main, mains, leftAt, pushedAt } = tips;
  const world = worldFor(landing);
  const untaken = world.records
    .rows(runsView, world.policy, "untaken", { oldestFirst: true })
    .filter(({ value }) => value?.into === LANDED);
  const former = existing(repo, [...formerMains(landing), ...untaken.map(({ value }) => value?.base)]);
  const lineOf = (from: string | undefined, stops: (string | undefined)[]) =>
    from ? commitsOf(repo, ["--first-parent"], [from, ...not([main, ...stops])]) : [];
  const own = lineOf(tip, []);
  const isOurs = new Set(lineOf(own.length > 0 ? tip : undefined, former).map(({ id }) => id));
  const inHistory = new Set(
    tip && own.length > 0
      ? commitsOf(repo, [], [tip, `^${main}`]).flatMap(({ message }) => requestsNamedIn(message))
      : [],
  );
  const line = [
    ...own,
    ...lineOf(aside, [tip, pushedAt, ...former]).filter(
      ({ message }) => !requestsNamedIn(message).some((id) => inHistory.has(id)),
    ),
  ];

  const describe = (
    commit: Commit,
    isOnLine: boolean,
    id: string | undefined = requestsNamedIn(commit.message)[0],
  ): Landed => {
    const request = id ? getOf(world.records, id, "request") : undefined;
    const state = request && runStateOf(world, request);
    // A person's branch may close a request too. It stays theirs.
    const isWork = state && (commit.parents.length === 1 || state.landing?.branch?.startsWith(WORK_BRANCHES));
    const wasTakenOff = isWork && state.phase !== "landed" && state.landing?.commit === commit.id;
    const isMains = own.includes(commit) && !isOurs.has(commit.id) && state?.phase !== "landed";
    const followsMain = commit.parents.slice(1).some((parent) => holds(repo, main, parent)) && !isWork;
    const fate = wasTakenOff || isMains || followsMain ? "dropped" : "stays";
    return { commit, isOnLine, fate, ...(isWork && { request, state }) };
  };
  const onLine = line.map((commit) => describe(commit, true));
  const onLineIds = new Set(line.flatMap(({ message }) => requestsNamedIn(message)));
  const elsewhere = untaken.filter(({ subject }) => !onLineIds.has(subject) && !inHistory.has(subject));
  const held = existing(
    repo,
    elsewhere.map(({ value }) => value?.commit),
  );
  const offLine = (held.length > 0 ? commitsOf(repo, ["--no-walk=unsorted"], held) : []).flatMap((commit) =>
    elsewhere.flatMap(({ subject, value }) => {
      const request = value?.commit === commit.id ? getOf(world.records, subject, "request") : undefined;
      return request
        ? { commit, isOnLine: false, fate: "stays" as const, request, state: runStateOf(world, request) }
        : [];
    }),
  );

  const landed: Landed[] = [...offLine.sort((a, b) => a.commit.authoredAt - b.commit.authoredAt), ...onLine];
  const ours = [tip, leftAt, pushedAt].filter((each) => each !== undefined);
  // The ledger did not always say what was merged, so a landing without a `base` may be of any earlier night.
  const isOfThisBranch = ({ isOnLine, commit, state }: Landed) =>
    isOnLine || (state?.landing?.base !== undefined && ours.some((each) => holds(repo, each, commit.id)));
  const judged = (some: Landed[]): Landed[] => {
    const open = some.filter(({ fate, commit }) => fate === "stays" && commit.parents.length > 0);
    const fates = fatesFor(repo, open, mains, former);
    return some.map((each) => ({ ...each, fate: fates[open.indexOf(each)] ?? each.fate }));
  };
  const others = landed.filter((each) => !isOfThisBranch(each));
  const isInMain = ({ commit }: Landed) => holds(repo, main, commit.id);
  const known = [
    ...others.filter(isInMain).map((each): Landed => ({ ...each, fate: "merged" })),
    ...judged(others.filter((each) => !isInMain(each))).filter(({ fate }) => fate === "merged"),
    // Off the branch and not on the default one: a person has taken it off.
    ...judged(landed.filter(isOfThisBranch)).map(
      (each): Landed =>
        !each.isOnLine && ["stays", "unsure"].includes(each.fate) ? { ...each, fate: "left-out" } : each,
    ),
  ];
  const isSquashed = ({ commit, state }: Landed) =>
    !state || commit.parents.length === 1 || state.landing?.base !== undefined;
  const needsNoChange = (each: Landed) =>
    (each.fate === "stays" && isSquashed(each)) ||
    (each.fate === "dropped" && !each.state && isOurs.has(each.commit.id));
  return {
    landed: known,
    isInOrder:
      tip !== undefined &&
      line.length === own.length &&
      holds(repo, tip, main) &&
      known.every((each) => !each.isOnLine || needsNoChange(each)),
  };
}

function fatesFor(repo: Repo, landed: Landed[], mains: string[], former: string[]): Fate[] {
  const ids = new Set(landed.map(({ commit }) => commit.id));
  const starts = landed.flatMap(({ commit }) => commit.parents[0] ?? []).filter((parent) => !ids.has(parent));
  if (starts.length === 0) return [];
  const fork = git(repo, ["merge-base", "--octopus", ...new Set(starts)]);
  const history = commitsOf(repo, ["--topo-order", "--no-merges"], [...mains, ...former, `^${fork}`]);
  const isHeld = new Set(commitIds(repo, [...mains, `^${fork}`]));
  const isOnMain = ({ id }: Commit) => isHeld.has(id);
  if (history.length === 0 && !landed.some(({ commit }) => isOnMain(commit))) return landed.map(() => "stays");

  const changes = changedLines(
    repo,
    landed.map(({ commit }) => [commit.id, commit.parents[0]] as const),
  );
  const paths = [...new Set([...changes.values()].flat().map(({ path }) => path))];
  const mainChanges = changedLines(
    repo,
    history.map(({ id }) => [id] as const),
    { paths: paths.length > MOST_PATHS ? [] : paths },
  );
  const patchOf = (files: ReturnType<typeof changes.get> = []): Patch => {
    // An empty file has no line but its name.
    const side = (name: keyof Patch) =>
      files.flatMap((file) => file[name].map((line) => `${file.path}\0${line.trim()}`));
    const empty = files.flatMap(({ path, added, removed }) => (added.length + removed.length === 0 ? `${path}\0` : []));
    return { added: [...side("added"), ...empty], removed: side("removed") };
  };
  // A landing that was merged as it is reached the default branch with the next commit there, or else just now.
  const lastMerged = landed.findLast(({ commit }) => isOnMain(commit))?.commit.id;
  const [after] = lastMerged ? commitsOf(repo, ["--ancestry-path"], [...mains, `^${lastMerged}`]) : [];
  return fatesOf(
    landed.map(({ commit, request }) => ({
      ...patchOf(changes.get(commit.id)),
      landedAt: commit.authoredAt,
      request: request?.id,
    })),
    history.map(
      (commit): MainChange => ({
        ...patchOf(mainChanges.get(commit.id)),
        at: ids.has(commit.id) ? (after?.committedAt ?? Number.POSITIVE_INFINITY) : commit.committedAt,
        requests: requestsNamedIn(commit.message),
        isHeld: isOnMain(commit),
      }),
    ),
  );
}

// A test that one request weakened must still stop the next, until a person takes the night's work.

import { rolesOf } from "../../change/roles.js";
import type { Overlay } from "../../generated/types.js";
import { changedBy } from "../../git/authored.js";
import { type Commit, listCommits } from "../../git/history.js";
import { defaultBranchTip } from "../../git/refs.js";
import { remembered } from "../../git/remembered.js";
import type { Repo } from "../../git/repo.js";
import { asLines } from "../../git/run.js";
import { claimState } from "../../rules/claims/claims.js";
import { linkedClaims, trailersOf } from "../../rules/claims/links.js";
import { reviewsOfCode } from "../../rules/gate/requirements.js";
import { requestsToMeet } from "../../rules/proof/acceptance.js";
import { holdsTests, onlyAdds } from "../../rules/proof/test-changes.js";
import type { World } from "../../rules/world.js";
import { versionsOf } from "../syntax/versions.js";
import { suspectsAt } from "./loaders.js";

export interface Weakened {
  /** Each file that judges, as it was before the first edit that nobody allowed. */
  earlier: NonNullable<Overlay["earlier"]>;
  /** Those files, if a check can be given them alone. */
  files?: string[];
}

/** `base` is the commit that the change lands on. Undefined unless requests that landed before it edited old tests. */
export async function weakenedBefore(repo: Repo, world: World, base: string): Promise<Weakened | undefined> {
  const { policy } = world;
  const taken = defaultBranchTip(repo, policy.sync.remote, policy.config.defaultBranch);
  if (!taken || taken === base) return undefined;
  const commits = listCommits(repo, ["--first-parent", base, `^${taken}`]);
  const [start] = commits[0]?.parents ?? [];
  if (!start || !commits.some(isRequests)) return undefined;

  const edits = editsIn(repo, commits);
  const roles = rolesOf(repo, policy, start, base, [...new Set([...edits.values()].flat())]);
  const suspects = suspectsAt(repo, policy, start, roles.code).filter(({ isLikely }) => isLikely);
  const judges = new Set([...roles.tests, ...roles.scripts, ...roles.parts, ...suspects.map(({ path }) => path)]);
  const pinned = new Map<string, { commit: string; runsAlone: boolean }>();
  for (const commit of commits) {
    const [parent = start] = commit.parents;
    const paths = (edits.get(commit.id) ?? []).filter((path) => judges.has(path));
    const allowed = paths.length > 0 ? allowedIn(world, commit, paths) : [];
    for (const path of allowed) pinned.delete(path);
    const unpinned = paths.filter((path) => !allowed.includes(path) && !pinned.has(path));
    for (const { path, existed, heldTests } of await alteredBy(repo, [parent, commit.id], unpinned)) {
      const isTest = roles.tests.includes(path);
      if (existed || !isTest) pinned.set(path, { commit: parent, runsAlone: isTest && heldTests });
    }
  }
  if (pinned.size === 0) return undefined;
  return {
    earlier: [...pinned].map(([path, { commit }]) => ({
      path,
      commit,
      isPart: roles.parts.includes(path) || undefined,
    })),
    files: [...pinned.values()].every(({ runsAlone }) => runsAlone) ? [...pinned.keys()] : undefined,
  };
}

/** The files that a commit does more than add to. Each later request of the night asks again. */
const alteredBy = (repo: Repo, commits: [string, string], paths: string[]) =>
  remembered(repo, commits, ["altered", paths], async () =>
    (await versionsOf(repo, commits, paths))
      .filter((file) => !onlyAdds(file))
      .map(({ path, before }) => ({
        path,
        existed: Boolean(before),
        heldTests: before !== undefined && holdsTests(before),
      })),
  );

const isRequests = ({ message }: Commit): boolean => trailersOf(message, "Loop-Request").length > 0;

/** The paths that each commit changes, against its first parent. */
function editsIn(repo: Repo, commits: readonly Commit[]): Map<string, string[]> {
  const input = asLines(commits.map(({ id, parents }) => [id, ...parents.slice(0, 1)].join(" ")));
  return changedBy(repo, input);
}

/** Of the paths that a commit edits, those that a person wrote, a review passed, or the requester's or the examiner's tests replace. */
function allowedIn(world: World, commit: Commit, paths: string[]): string[] {
  if (!isRequests(commit)) return paths;
  const claims = linkedClaims(world.records, [{ ...commit, patches: [] }]);
  const reviews = claims.flatMap((claim) => {
    const { reviews: own, runs } = claimState(world, claim);
    return [...own, ...runs.flatMap(({ body }) => reviewsOfCode(world, body.head ?? body.tree ?? "", [claim]))];
  });
  if (reviews.some(({ body }) => body.result === "pass" && !body.judge)) return paths;
  const examined = claims
    .flatMap((claim) => claimState(world, claim).runs)
    .flatMap(({ body }) => body.exam?.allows?.paths ?? []);
  const accepted = claims
    .flatMap((claim) => requestsToMeet(world.records, claim))
    .flatMap(({ body }) => body.accept ?? []);
  return paths.filter((path) => examined.includes(path) || accepted.some((file) => file.path === path));
}

// What an actor needs to know for the paths that it is changing.

import { badInput } from "../errors.js";
import { pathsInHand } from "../git/in-hand.js";
import { defaultBranchTip } from "../git/refs.js";
import { contextOf } from "../rules/context/context.js";
import { type Context, MIN_BUDGET } from "../rules/context/fit.js";
import { entitiesView } from "../rules/facts/view.js";
import type { World } from "../rules/world.js";
import { currentWriter } from "../session/actor.js";
import { withChanged } from "../session/facts/read.js";
import { read } from "../session/read.js";
import { placeOf } from "../session/request-events.js";
import type { Session } from "../session/session.js";

/** A change that is wider than this is about no path in particular. */
const MAX_PATHS = 500;

/** What the current actor needs for this turn. */
export async function context(
  session: Session,
  { budget = 4000, paths }: { budget?: number; paths?: string[] } = {},
): Promise<Context> {
  if (!(budget >= MIN_BUDGET)) {
    throw badInput("usage", `a budget of ${budget} characters holds nothing`, `give ${MIN_BUDGET} or more`);
  }
  const world = await read(session);
  const actor = currentWriter(session, world.policy).actor.name;
  const facts = await factsFor(session, world, paths);
  return withChanged(session, (changed) =>
    contextOf(world, { actor, place: placeOf(session), facts, budget, changed }),
  );
}

async function factsFor(session: Session, world: World, given: string[] | undefined): Promise<string[] | undefined> {
  const { records, policy } = world;
  // Asking git, and matching globs, is worth its cost only where some fact names a path.
  if (!given?.length && ["at:", "under:"].every((tag) => records.count(entitiesView, policy, tag) === 0))
    return undefined;
  const paths = await pathsOf(session, world, given);
  return paths.length > 0 ? (await import("../rules/facts/for-paths.js")).namesForPaths(world, paths) : undefined;
}

async function pathsOf(session: Session, { policy }: World, given: string[] | undefined): Promise<string[]> {
  const { repo } = session;
  if (!repo.workTree) return given ?? [];
  if (given?.length) {
    const { fromTop } = await import("../session/facts/watch.js");
    return given.map((path) => fromTop(session, path));
  }
  const paths = pathsInHand(repo, defaultBranchTip(repo, policy.sync.remote, policy.config.defaultBranch));
  const code = paths.filter((path) => !policy.notCode.some((skip) => `${path}/`.startsWith(`${skip}/`)));
  return code.length > MAX_PATHS ? ["."] : code;
}

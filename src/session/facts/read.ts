import { type Blame, blameOf } from "../../rules/facts/blame.js";
import type { Changed, Fact } from "../../rules/facts/fact.js";
import { factOf, type GetOptions } from "../../rules/facts/get.js";
import { type Found, type QueryOptions, queryOf } from "../../rules/facts/query.js";
import type { World } from "../../rules/world.js";
import { read } from "../read.js";
import type { Session } from "../session.js";

/**
 * Runs a rule that may ask which watched files have changed. Most never do, so the first try has no answer ready, and
 * only a rule that asks is run again with one. Without a work tree nothing counts as changed.
 */
export async function withChanged<T>(session: Session | undefined, rule: (changed?: Changed) => T): Promise<T> {
  if (!session?.repo.workTree) return rule();
  let asked = false;
  const result = rule(() => {
    asked = true;
    return new Set();
  });
  if (!asked) return result;
  const { changedWatches } = await import("./watch.js");
  return rule((watches) => changedWatches(session, watches));
}

export const factIn = (world: World, session: Session | undefined, options: GetOptions): Promise<Fact> =>
  withChanged(session, (changed) => factOf(world, options, changed));

export const blameIn = (world: World, session: Session | undefined, options: GetOptions): Promise<Blame> =>
  withChanged(session, (changed) => blameOf(world, options, changed));

export const get = async (session: Session, options: GetOptions): Promise<Fact> =>
  factIn(await read(session), session, options);

export const blame = async (session: Session, options: GetOptions): Promise<Blame> =>
  blameIn(await read(session), session, options);

export interface PathQueryOptions extends QueryOptions {
  /** Only what names or watches these files or directories. */
  path?: string[];
}

export const query = async (session: Session, options: PathQueryOptions): Promise<Found> =>
  queryIn(await read(session), session, options);

/** Without a session, as for a remote ledger, paths are from the top of the repository. */
export async function queryIn(world: World, session: Session | undefined, options: PathQueryOptions): Promise<Found> {
  let among: string[] | undefined;
  if (options.path?.length) {
    const [{ namesForPaths }, { fromTop }] = await Promise.all([
      import("../../rules/facts/for-paths.js"),
      import("./watch.js"),
    ]);
    const paths = options.path.map((path) => (session?.repo.workTree ? fromTop(session, path) : path));
    among = namesForPaths(world, paths);
  }
  return withChanged(session, (changed) => queryOf(world, options, changed, among));
}

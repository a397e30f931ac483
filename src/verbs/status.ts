import { type Status, statusOf } from "../rules/health/attention.js";
import type { World } from "../rules/world.js";
import { withChanged } from "../session/facts/read.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";

export interface StatusOptions {
  /** How many items each section lists. 5 by default. */
  limit?: number;
}

/** Without a session, as for a remote ledger, no fact is stale for its paths. */
export const statusIn = (world: World, session: Session | undefined, { limit }: StatusOptions): Promise<Status> =>
  withChanged(session, (changed) => statusOf(world, limit, changed));

export const status = async (session: Session, options: StatusOptions = {}): Promise<Status> =>
  statusIn(await read(session), session, options);

import { setTimeout as sleep } from "node:timers/promises";
import { badInput } from "../errors.js";
import { RECORD_TYPES } from "../generated/build.js";
import { isKnown } from "../records/record.js";
import { isRecordType } from "../records/validate.js";
import { type LogFilter, matchesFilter, STATUSES, selectLog } from "../rules/log.js";
import { type Shown, withStatus } from "../rules/status.js";
import { first, type World } from "../rules/world.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { plural } from "../text/plain.js";
import { parseWhen } from "../text/time.js";

export interface LogOptions {
  type?: string;
  actor?: string;
  /** A claim's or a request's. */
  status?: string;
  /** A date, a time, or a duration such as "2d". */
  since?: string;
  limit?: number;
}

export function logFilter({ type, actor, status, since }: LogOptions, now: Date): LogFilter {
  if (type !== undefined && !isRecordType(type))
    throw badInput("usage", `"${type}" is not a type of record`, `use one of ${RECORD_TYPES.join(", ")}`);
  if (status !== undefined && !STATUSES.includes(status))
    throw badInput("usage", `"${status}" is not a status`, `use one of ${STATUSES.join(", ")}`);
  return { type, actor, status, since: since === undefined ? undefined : parseWhen(since, now, "past").toISOString() };
}

/** Newest first. */
export function logOf(world: World, options: LogOptions = {}): Shown[] {
  return first(selectLog(world, logFilter(options, world.now)), options.limit ?? Number.POSITIVE_INFINITY);
}

export async function log(session: Session, options: LogOptions = {}): Promise<Shown[]> {
  return logOf(await readForLog(session), options);
}

/** As `read`, with a word about records that views skip. */
export async function readForLog(session: Session): Promise<World> {
  return noteSkipped(await read(session), session.say);
}

export function noteSkipped(world: World, say: (line: string) => void): World {
  const skipped = world.records.unknown().length;
  if (skipped > 0) say(`hint: ${plural(skipped, "record")} from a later release not shown; upgrade git-loop`);
  return world;
}

const POLL_MS = 500;

/** The records that reach the ledger from now on, in the order that they arrive, until the session is interrupted. */
export function follow(session: Session, options: LogOptions): AsyncIterable<{ world: World; entry: Shown }> {
  const filter = logFilter(options, session.now());
  let position = session.ledger.records().position();
  return (async function* () {
    while (!session.signal?.aborted) {
      await sleep(POLL_MS);
      const ledger = session.ledger.records();
      const end = ledger.position();
      const arrived = [...ledger.all(position, end)].filter(isKnown);
      position = end;
      if (arrived.length === 0) continue;
      const world = await read(session);
      for (const entry of arrived.map((record) => withStatus(world, record))) {
        if (matchesFilter(entry, filter)) yield { world, entry };
      }
    }
  })();
}

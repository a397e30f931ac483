import { toLoopError } from "../errors.js";
import { type RemoteOptions, readRemote } from "../exchange/remote.js";
import { healthOf } from "../rules/health/health.js";
import { resolveRecord } from "../rules/ids.js";
import { withStatus } from "../rules/status.js";
import type { World } from "../rules/world.js";
import { blameIn, factIn, queryIn } from "../session/facts/read.js";
import type { Session } from "../session/session.js";
import { gateIn } from "../verbs/gate.js";
import { logOf } from "../verbs/log.js";
import { statusIn } from "../verbs/status.js";
import { trustIn } from "../verbs/trust.js";
import type { LoopReader } from "./types.js";

type Look = <T>(rule: (world: World, session?: Session) => T | Promise<T>) => Promise<T>;

export const readerOf = (look: Look): LoopReader => ({
  log: (options) => look((world) => logOf(world, options)),
  show: (id) => look((world) => withStatus(world, resolveRecord(world.records, id))),
  status: (options = {}) => look((world, session) => statusIn(world, session, options)),
  gate: (id) => look((world) => gateIn(world, id)),
  get: (entity, options) => look((world, session) => factIn(world, session, { ...options, entity })),
  blame: (entity, options) => look((world, session) => blameIn(world, session, { ...options, entity })),
  query: (type, options) => look(async (world, session) => (await queryIn(world, session, { ...options, type })).facts),
  trust: (actor) => look((world) => trustIn(world, { actor })),
  health: (options) => look((world) => healthOf(world, options?.limit)),
});

/** Reads a ledger over HTTP, with no git program or checkout. It is fetched once: open it again for later records. */
export async function openRemote(url: string, options?: RemoteOptions): Promise<LoopReader> {
  const world = await readRemote(url, options);
  return readerOf((rule) => answered(() => rule(world)));
}

/** Every failure is a `LoopError`, and a result is plain JSON that shares nothing with what later calls read. */
export async function answered<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return JSON.parse(JSON.stringify(await work()));
  } catch (error) {
    throw toLoopError(error);
  }
}

import { badInput } from "../errors.js";
import { claimGate } from "../rules/gate/claim.js";
import type { Gate } from "../rules/gate/gate.js";
import { rangeGate } from "../rules/gate/range.js";
import { requestGate } from "../rules/gate/request.js";
import { resolveRecord } from "../rules/ids.js";
import type { World } from "../rules/world.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";

/** One of the two. */
export interface GateOptions {
  /** A claim or a request. */
  id?: string;
  /** `A..B` */
  range?: string;
}

export async function gate(session: Session, { id, range }: GateOptions): Promise<Gate> {
  if (range !== undefined && id === undefined) {
    const change = await (await import("../change/range.js")).readRange(session, range);
    return rangeGate(change.world, change);
  }
  if (id === undefined || range !== undefined) {
    throw badInput(
      "usage",
      "gate takes an id or a range",
      "git loop gate ID, or git loop gate --range origin/main..HEAD",
    );
  }
  return gateIn(await read(session), id);
}

export function gateIn(world: World, id: string): Gate {
  const entry = resolveRecord(world.records, id, "claim", "request");
  return entry.type === "claim" ? claimGate(world, entry) : requestGate(world, entry);
}

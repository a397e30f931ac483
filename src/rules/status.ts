import type { Entry, RecordType } from "../records/record.js";
import { claimState } from "./claims/claims.js";
import { requestStatus } from "./requests/state.js";
import type { World } from "./world.js";

/** A record as it is printed: as stored, plus `id`, plus `status` for a claim or a request. */
export type Shown<T extends RecordType = RecordType> = Entry<T> & { status?: string };

export function withStatus<T extends RecordType>(world: World, entry: Entry<T>): Shown<T> {
  const record = entry as Entry;
  if (record.type === "request") return { ...entry, status: requestStatus(world, record) };
  return record.type === "claim" ? { ...entry, status: claimState(world, record).status } : entry;
}

/** A status as people read it. What the audit let through must never look like a pass. */
export function statusWords(status: string, waived = false): string {
  if (status === "unchecked") return "unchecked: not re-run";
  if (status === "not-rerun") return "closed, but not re-run";
  return waived ? `${status}, waived` : status;
}

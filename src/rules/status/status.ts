import type { Flag, Proof } from "../../generated/types.js";
import type { Entry, RecordType } from "../../records/record.js";
import { claimState } from "../claims/claims.js";
import { distinctFlags, GRAVE_FLAGS } from "../claims/classes.js";
import { requestStatus } from "../requests/state.js";
import type { World } from "../world.js";

/** What is computed for a record when it is printed, and never stored. */
export interface Assessed {
  /** Of a claim or a request. */
  status?: string;
  /** Of a claim or a verdict. Null without a pass, and where nothing measured it. */
  proof?: Proof | null;
  /** Of a claim: what its verdicts raised. */
  flags?: Flag[];
}

/** A record as it is printed: as stored, plus `id`, plus its standing. */
export type Shown<T extends RecordType = RecordType> = Entry<T> & Assessed;

export function withStatus<T extends RecordType>(world: World, entry: Entry<T>): Shown<T> {
  const record = entry as Entry;
  if (record.type === "request") return { ...entry, status: requestStatus(world, record) };
  if (record.type === "verdict") return { ...entry, proof: record.body.proof ?? null };
  if (record.type !== "claim") return entry;
  const { status, proof, runs } = claimState(world, record);
  return { ...entry, status, proof, flags: distinctFlags(runs.flatMap(({ body }) => body.flags ?? [])) };
}

/** "verified, untested" or "verified, tested; breaks-tests": a pass never reads as more than it showed. */
export function standingWords({ status = "", proof, flags = [] }: Assessed, waived = false): string {
  const grave = [...new Set(flags.map(({ kind }) => kind))].filter((kind) => GRAVE_FLAGS.includes(kind));
  return `${statusWords(status, waived)}${proof ? `, ${proof}` : ""}${grave.length > 0 ? `; ${grave.join(", ")}` : ""}`;
}

/** A status as people read it. What the audit let through must never look like a pass. */
export function statusWords(status: string, waived = false): string {
  if (status === "unchecked") return "unchecked: not re-run";
  if (status === "not-rerun") return "closed, but not re-run";
  return waived ? `${status}, waived` : status;
}

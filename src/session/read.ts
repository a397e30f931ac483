import { recordLinesIn, validRecords } from "../ledger/record-files.js";
import type { Policy } from "../policy/policy.js";
import type { AnyRecord } from "../records/record.js";
import { erasedIn, withErasures } from "../rules/erasures.js";
import { layered } from "../rules/layered.js";
import { first, type Records, type World } from "../rules/world.js";
import { loadPolicy } from "./policy-in-force.js";
import type { Session } from "./session.js";

export { policyAt } from "./policy-files.js";
export { loadPolicy };

/** The ledger and the work tree's record files, under the policy in force unless another is given. */
export async function read(session: Session, policy?: Policy): Promise<World> {
  return worldOf(session, session.ledger.records(), policy ?? (await loadPolicy(session)));
}

export function worldOf(session: Session, ledger: Records, policy: Policy): World {
  return { records: withErasures(storedRecords(session, ledger), policy), policy, now: session.now() };
}

/** The ledger and the work tree's record files as they are, before any erasure is applied. */
export function storedRecords(session: Session, ledger: Records = session.ledger.records()): Records {
  const { workTree } = session.repo;
  return workTree ? layered(ledger, validRecords(recordLinesIn(workTree))) : ledger;
}

/** Tells which of `offered` are erased, and so may not be stored again. It reads the policy only if one might be. */
export async function erasedAmong(session: Session, offered: readonly AnyRecord[]): Promise<Set<string>> {
  if (offered.length === 0) return new Set();
  const records = layered(session.ledger.records(), offered);
  if (first(records.newest({ type: "erasure" }), 1).length === 0) return new Set();
  const erased = erasedIn(records, await loadPolicy(session));
  return new Set(offered.map(({ id }) => id).filter((id) => erased.get(id)?.rightful));
}

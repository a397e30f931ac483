import type { Changed } from "../../rules/facts/fact.js";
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

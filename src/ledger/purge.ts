// Brings a clone into line with its erasures.
import { commitsInReflog, destroyObjects, forgetReflogs } from "../git/destroy.js";
import { commitIds } from "../git/history.js";
import { listRefs, swapRef } from "../git/refs.js";
import { LEDGER_REF, LOCAL_REFS, type Repo } from "../git/repo.js";
import type { AnyRecord } from "../records/record.js";
import type { Purge } from "../rules/erasures.js";
import { layered } from "../rules/layered.js";
import { first, type Records } from "../rules/world.js";
import type { Author } from "./commits.js";
import type { Ledger } from "./ledger.js";
import { forgetLeftovers, hasLeftovers, leftovers } from "./leftovers.js";
import { clearAbandonedRefLock, withLock, withNoExchange } from "./lock.js";
import type { Rewritten } from "./rewrite.js";
import { scanCommits } from "./scan.js";

export interface Purger {
  repo: Repo;
  ledger: Ledger;
  author: Author;
  /** Where the remote keeps the ledger. */
  ref: string;
  /** What the erasures among these records ask for. */
  due(records: Records): Purge;
  /** Hears of a purge while the originals are still here. */
  beforePurge(records: Records, purge: Purge): void;
}

/** The records of the commits that `tips` reach and `known` does not. */
export function recordsBeyond(repo: Repo, tips: readonly string[], known: string | undefined): AnyRecord[] {
  const commits = tips.length > 0 ? commitIds(repo, [...tips, ...(known ? [`^${known}`] : [])]) : [];
  return [...scanCommits(repo, commits)].flatMap(({ record }) => record ?? []);
}

/** Our notes of remotes' ledgers, and git's own where the ledger is a branch. */
const copiesOf = ({ repo, ref }: Purger): Map<string, string> =>
  listRefs(
    repo,
    `${LOCAL_REFS}/remotes/`,
    ...(ref.startsWith("refs/heads/") ? [ref.replace("refs/heads/", "refs/remotes/*/")] : []),
  );

/**
 * Drops what is erased, if the ledger or `theirs` holds any, and then leaves the ledger with the other records of both.
 * The result also tells what became of the commits in `also`.
 */
export function purge(purger: Purger, theirs?: string, also: readonly string[] = []): Rewritten | undefined {
  const { repo, ledger, author } = purger;
  const arriving = theirs ? recordsBeyond(repo, [theirs], ledger.tip()) : [];
  const due = (held: Records) => purger.due(layered(held, arriving));
  if (due(ledger.records()).originals.length === 0) return undefined;
  return ledger.rebuild(author, theirs, (held) => {
    const purge = due(held);
    purger.beforePurge(held, purge);
    const copies = copiesOf(purger);
    // Before the ledger moves: once it has, nothing would tell a later run that these need it.
    const moveCopies = ({ commits }: Rewritten) => {
      for (const [ref, from] of copies) {
        const to = commits.get(from);
        if (!to) continue;
        clearAbandonedRefLock(repo, ref);
        swapRef(repo, ref, to, from);
      }
    };
    return { ...purge, also: [...also, ...copies.values()], moveCopies };
  });
}

/** `git fetch` brings a ledger that is a branch, so git's copy or its reflog may have what our ledger never had. */
export function purgeBranchCopies(purger: Purger): void {
  const { repo, ledger, ref } = purger;
  const tip = ref.startsWith("refs/heads/") ? ledger.tip() : undefined;
  if (!tip || first(ledger.records().newest({ type: "erasure" }), 1).length === 0) return;
  const held = new Set([...copiesOf(purger)].flatMap(([copy, commit]) => [commit, ...commitsInReflog(repo, copy)]));
  const strays = held.size > 0 ? commitIds(repo, [...held, `^${tip}`]).filter((commit) => held.has(commit)) : [];
  strays.some((stray) => purge(purger, stray, strays));
}

/** Removes what purges left of the old history. Returns what to tell the user, if some of it has to stay. */
export function sweep(purger: Purger): string | undefined {
  const { repo, ledger } = purger;
  if (!hasLeftovers(repo)) return undefined;
  // A sync that is under way may have old commits in hand.
  const spared = withNoExchange(repo, () =>
    withLock(repo, () => {
      if (!hasLeftovers(repo)) return [];
      ledger.compactIndex();
      const refs = [LEDGER_REF, ...copiesOf(purger).keys()];
      for (const ref of refs) clearAbandonedRefLock(repo, ref);
      forgetReflogs(repo, refs);
      const spared = destroyObjects(repo, leftovers(repo));
      if (spared.length === 0) forgetLeftovers(repo);
      return spared;
    }),
  );
  if (!spared) return "another sync is under way in this clone, and removes the erased objects when it ends";
  if (spared.length === 0) return undefined;
  return `a ref, a reflog or a kept pack of yours still holds erased objects, such as ${spared[0]}: drop it, then sync`;
}

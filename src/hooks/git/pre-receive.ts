// Git holds a push's objects in quarantine and forbids ref updates until this hook ends, so it writes no record.
import { type LoopError, refused } from "../../errors.js";
import { defaultBranchTip, isAncestor, resolveCommit } from "../../git/refs.js";
import { LEDGER_REF } from "../../git/repo.js";
import { Ledger } from "../../ledger/ledger.js";
import { recordsBeyond } from "../../ledger/purge.js";
import { rewrite } from "../../ledger/rewrite.js";
import { type Policy, policyFrom } from "../../policy/policy.js";
import { isKnown } from "../../records/record.js";
import { duePurge } from "../../rules/erasures.js";
import { layered } from "../../rules/layered.js";
import type { Records } from "../../rules/world.js";
import { policyAt } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { shortId } from "../../text/plain.js";
import { warn } from "./observe.js";
import { beforeThePolicy, inputLines, objectOrNone, pushRefusal, type Update, uncoveredIn } from "./pushed.js";

export async function preReceive(session: Session): Promise<void> {
  const { repo } = session;
  const updates = (await inputLines()).map((line): Update => {
    const [from, to, ref = ""] = line.split(" ");
    return { ref, from: objectOrNone(from), to: objectOrNone(to) };
  });
  const target = resolveCommit(repo, "HEAD") ?? defaultBranchTip(repo, "origin", undefined);
  const home = await policyOf(session, target);
  const ledgers = [...new Set([LEDGER_REF, home.sync.ref])];
  const refuse = (policy: Policy, error: LoopError) => {
    if (policy.config.mode !== "observe") throw error;
    warn(session, error);
  };

  const ledgerUpdates = updates.filter(({ ref }) => ledgers.includes(ref));
  let erases = false;
  for (const update of ledgerUpdates) {
    const ledger = new Ledger(repo, update.ref);
    try {
      const judged = judgeLedger(session, ledger, home, update);
      if (judged === "erases") {
        erases = true;
        ledger.emptyIndex();
      } else if (judged !== "grows") refuse(home, judged);
    } finally {
      ledger.close();
    }
  }

  let records: Records | undefined;
  for (const { ref, from, to } of updates) {
    if (!to || !ref.startsWith("refs/heads/") || ledgers.includes(ref)) continue;
    // The policy is the branch's before the push, so that a push cannot weaken its own test.
    const policy = from || !target ? await policyOf(session, from ?? to) : home;
    // What another branch took under its own policy is tested again when it reaches this one.
    const known = from ? [from, target ?? from] : ["--branches", ...(target ? [] : beforeThePolicy(repo, to))];
    const uncovered = uncoveredIn(session, {
      tip: to,
      known,
      target,
      policy,
      records: () => {
        records ??= afterThePush(session, [...ledgers, ...ledgerUpdates.flatMap((update) => update.to ?? [])]);
        return records;
      },
    });
    if (uncovered.length > 0) refuse(policy, pushRefusal(policy, ref, uncovered));
  }
  // Reading the ledger for a branch has put the erased text in the index again.
  if (erases && records) session.ledger.emptyIndex();
}

/** A branch with a broken policy gets the defaults: otherwise nobody could push the fix. */
async function policyOf(session: Session, commit: string | undefined): Promise<Policy> {
  try {
    return commit ? await policyAt(session, commit) : policyFrom({});
  } catch (error) {
    if ((error as LoopError).exitCode !== 2) throw error;
    warn(session, error);
    return policyFrom({});
  }
}

/** A ledger only grows, but for what is erased by right; and that does not come back. */
function judgeLedger(
  { repo }: Session,
  ledger: Ledger,
  policy: Policy,
  update: Update,
): LoopError | "grows" | "erases" {
  const { from, to } = update;
  if (to === undefined || resolveCommit(repo, to) !== to) return notAppendOnly(update);
  const arriving = recordsBeyond(repo, [to], from);
  const { erasures } = duePurge(layered(ledger.records(), arriving), policy);
  const returning = arriving.find(({ id }) => erasures.has(id));
  if (returning) {
    return refused(
      "erased",
      `this push would bring back record ${shortId(returning.id)}, which was erased`,
      "upgrade git-loop, fetch the default branch for its policy, and run git loop sync: it sends your other records",
    );
  }
  if (!from || isAncestor(repo, from, to)) return "grows";
  // Every clone rebuilds a history alike, so the push must hold the very commit that this one would become.
  const rebuilt = erasures.size > 0 ? rewrite(repo, [from], erasures).commits.get(from) : undefined;
  return rebuilt && resolveCommit(repo, rebuilt) && isAncestor(repo, rebuilt, to) ? "erases" : notAppendOnly(update);
}

const notAppendOnly = ({ ref, to }: Update): LoopError =>
  refused(
    "append-only",
    `${ref} is the ledger and only grows: this push would ${to ? "rewrite" : "delete"} it`,
    "git loop sync joins your records with these; to take a claim back, git loop withdraw",
  );

/** The indexed ledger, and the claims, withdrawals and erasures that these tips add to it. */
function afterThePush({ repo, ledger }: Session, tips: string[]): Records {
  const commits = tips.flatMap((tip) => resolveCommit(repo, tip) ?? []);
  const added = recordsBeyond(repo, commits, ledger.tip()).filter(
    (record) => isKnown(record) && ["claim", "withdrawal", "erasure"].includes(record.type),
  );
  return layered(ledger.records(), added);
}

// Git holds a push's objects in quarantine and forbids ref updates until this hook ends, so it writes no record.
import { type LoopError, refused } from "../../errors.js";
import { commitIds } from "../../git/history.js";
import { defaultBranchTip, isAncestor, resolveCommit } from "../../git/refs.js";
import { LEDGER_REF } from "../../git/repo.js";
import { scanCommits } from "../../ledger/scan.js";
import { type Policy, policyFrom } from "../../policy/policy.js";
import { type AnyRecord, isKnown } from "../../records/record.js";
import { layered } from "../../rules/layered.js";
import type { Records } from "../../rules/world.js";
import { policyAt } from "../../session/read.js";
import type { Session } from "../../session/session.js";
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
  for (const update of ledgerUpdates) if (!onlyAdds(session, update)) refuse(home, notAppendOnly(update));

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
}

/** A branch with a broken policy gets the defaults: otherwise nobody could push the mend. */
async function policyOf(session: Session, commit: string | undefined): Promise<Policy> {
  try {
    return commit ? await policyAt(session, commit) : policyFrom({});
  } catch (error) {
    if ((error as LoopError).exitCode !== 2) throw error;
    warn(session, error);
    return policyFrom({});
  }
}

const onlyAdds = ({ repo }: Session, { from, to }: Update): boolean =>
  to !== undefined && resolveCommit(repo, to) === to && (!from || isAncestor(repo, from, to));

const notAppendOnly = ({ ref, to }: Update): LoopError =>
  refused(
    "append-only",
    `${ref} is the ledger and only grows: this push would ${to ? "rewrite" : "delete"} it`,
    "git loop sync joins your records with these; to take a claim back, git loop withdraw",
  );

/** The indexed ledger, and the claims and withdrawals that these tips add to it. */
function afterThePush({ repo, ledger }: Session, tips: string[]): Records {
  const indexed = ledger.tip();
  const commits = tips.flatMap((tip) => resolveCommit(repo, tip) ?? []);
  const fresh = commits.length > 0 ? commitIds(repo, [...commits, ...(indexed ? [`^${indexed}`] : [])]) : [];
  const added: AnyRecord[] = [];
  for (const { record } of scanCommits(repo, fresh)) {
    if (record && isKnown(record) && ["claim", "withdrawal"].includes(record.type)) added.push(record);
  }
  return layered(ledger.records(), added);
}

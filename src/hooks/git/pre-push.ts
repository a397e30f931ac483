import { refused, toLoopError } from "../../errors.js";
import { sync } from "../../exchange/sync.js";
import { isDryRun } from "../../git/push-intent.js";
import { defaultBranchTip, listRefs, resolve, resolveCommit } from "../../git/refs.js";
import { remoteUrl } from "../../git/remote.js";
import { LEDGER_REF, LOCAL_REFS } from "../../git/repo.js";
import { trackingRef } from "../../ledger/transport.js";
import type { Policy } from "../../policy/policy.js";
import { loadPolicy } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { recordViolation } from "../../session/write.js";
import { carryClaims } from "./carry.js";
import { unlessObserving, warn } from "./observe.js";
import { beforeThePolicy, inputLines, objectOrNone, pushRefusal, type Update, uncoveredIn } from "./pushed.js";
import { refuseSnapshotRefs } from "./snapshot-refs.js";

/** For each call to the remote. The user's push is waiting. */
const NETWORK_MS = 15_000;

/** Refuses uncovered completions, then sends the ledger ahead of the code, so that a server or CI finds the claims. */
export async function prePush(session: Session, [remote, url]: string[]): Promise<void> {
  const { repo, ledger } = session;
  const updates = (await inputLines()).map((line): Update => {
    // The first field is whatever the user typed, and can hold spaces.
    const [to, ref = "", from] = line.split(" ").slice(-3);
    return { ref, from: objectOrNone(from), to: objectOrNone(to) };
  });
  refuseSnapshotRefs(session, updates);
  // What would leak is refused in every mode.
  await unlessObserving(session, () => loadPolicy(session));
  const policy = await loadPolicy(session).catch(() => undefined);
  if (!policy) return;
  const isLedger = ({ ref }: Update) => ref === policy.sync.ref || ref === LEDGER_REF;
  const isHome = remote === policy.sync.remote || (url !== undefined && url === remoteUrl(repo, policy.sync.remote));

  const isPrivate = policy.config.sync?.remote !== undefined;
  const leak = updates.find(({ ref, to }) => to && (ref === LEDGER_REF || ref.startsWith(`${LOCAL_REFS}/remotes/`)));
  if (leak && isPrivate && !isHome) {
    throw refused(
      "private-ledger",
      `this push would send the ledger (${leak.ref}) to another remote than the policy's sync.remote`,
      "to send only code: git push --all, then git push --tags",
      "to send the records too: git push --no-verify",
    );
  }

  await unlessObserving(session, async () => {
    for (const update of updates.filter((each) => each.ref.startsWith("refs/heads/") && !isLedger(each))) {
      let uncovered = uncoveredBy(session, policy, update);
      if (uncovered.length > 0 && (isHome || isPrivate)) {
        // A colleague's commit may be covered by a claim that this clone has not fetched.
        await sync(session, { fetchOnly: true, unattendedMs: NETWORK_MS }).catch((error) => warn(session, error));
        uncovered = uncoveredBy(session, policy, update);
      }
      if (uncovered.length === 0) continue;
      await recordViolation(session, "uncovered-completion", "pre-push");
      throw pushRefusal(policy, update.ref, uncovered);
    }
  });

  // Moving a ref that the user's own push is about to move would make that push fail.
  if (!(isHome || isPrivate) || updates.some(isLedger)) return;
  const tip = ledger.tip();
  if (!tip || tip === resolve(repo, trackingRef(policy.sync))) return;
  const dry = isDryRun();
  if (dry === undefined)
    session.say("hint: cannot tell whether this push is a dry run; git loop sync sends the records");
  if (dry !== false) return;
  const failure = await sync(session, { unattendedMs: NETWORK_MS }).then(() => undefined, toLoopError);
  if (!failure) return;
  // A ledger that has a remote of its own must not travel with the code.
  const mayCarry = failure.code === "push-refused" && !isPrivate && policy.config.mode !== "observe";
  if (!mayCarry || !(await carryClaims(session, policy, updates, failure))) warn(session, failure);
}

function uncoveredBy(session: Session, policy: Policy, { from, to }: Update) {
  const { repo, ledger } = session;
  if (!to) return [];
  const held = from && resolveCommit(repo, from);
  const isFirst = !held && listRefs(repo, "--count=1", "refs/remotes").size === 0;
  return uncoveredIn(session, {
    tip: to,
    known: isFirst ? beforeThePolicy(repo, to) : ["--remotes", ...(held ? [held] : [])],
    target: defaultBranchTip(repo, policy.sync.remote, policy.config.defaultBranch),
    policy,
    records: () => ledger.records(),
  });
}

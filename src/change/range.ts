import { badInput, couldNot } from "../errors.js";
import { commitIds, isShallow } from "../git/history.js";
import { mergeBase, resolve, resolveCommit } from "../git/refs.js";
import { unshallow } from "../git/remote.js";
import { codeTree } from "../git/trees.js";
import { recordLinesAt, validRecords } from "../ledger/record-files.js";
import type { Policy } from "../policy/policy.js";
import { policyFrom } from "../policy/policy.js";
import { unknownAbout } from "../records/keys.js";
import { type AnyRecord, isKnown } from "../records/record.js";
import { linkedClaims } from "../rules/claims/links.js";
import { withErasures } from "../rules/erasures.js";
import type { Change } from "../rules/gate/range.js";
import { layered } from "../rules/layered.js";
import type { World } from "../rules/world.js";
import { loadPolicy, policyAt } from "../session/read.js";
import type { Session } from "../session/session.js";
import { shellWord } from "../text/plain.js";
import { codeCommits } from "./commits.js";
import { type Diff, describeDiff } from "./diff.js";
import { mergedCode } from "./merge.js";

export interface Range extends Change, Diff {
  /** A, the target's tip. */
  base: string;
  /** B. */
  head: string;
  mergeBase: string;
  /** The ledger and `carried`, under A's policy, so that a change cannot weaken its own gate. */
  world: World;
  /** From B's record files: only the claims linked to the range, and what concerns them. */
  carried: AnyRecord[];
}

/** `under` is a policy to use in place of A's. */
export async function readRange(session: Session, spec: string, under?: Policy): Promise<Range> {
  const { repo } = session;
  const [, from, to] = /^(.+?)\.\.\.?(.*)$/.exec(spec) ?? [];
  if (!from) throw badInput("bad-range", `"${spec}" is not a range`, "give A..B, such as origin/main..HEAD");
  if (isShallow(repo)) await deepen(session, [from, to || "HEAD"]);
  const [base, head] = [from, to || "HEAD"].map((rev) => {
    const commit = resolveCommit(repo, rev);
    if (commit) return commit;
    const hint = "fetch it, or check the spelling";
    throw (isShallow(repo) ? couldNot : badInput)("bad-range", `"${rev}" is not a commit in this clone`, hint);
  }) as [string, string];
  const start = mergeBase(repo, base, head);
  if (!start)
    throw (isShallow(repo) ? couldNot : badInput)(
      "bad-range",
      `the ends of ${spec} share no history here`,
      "git fetch --unshallow, or name the branch that this one started from",
    );

  const policy = under ?? (await policyAt(session, base));
  const commits = codeCommits(session, policy, [head, `^${base}`], start);
  if (commits.length === 0) session.say(`warning: ${spec} holds no commits; in A..B, A is the target and B the change`);
  const ledger = session.ledger.records();
  const inFiles = validRecords(recordLinesAt(repo, head));
  const claims = new Set(linkedClaims(withErasures(layered(ledger, inFiles), policy), commits).map(({ id }) => id));
  const carried = inFiles.filter((record) => {
    if (!isKnown(record)) return unknownAbout(record).some((id) => claims.has(id));
    const judges = ["verdict", "draw", "withdrawal", "erasure"].includes(record.type);
    return claims.has(record.id) || (judges && record.about?.every((id) => claims.has(id)));
  });
  const tree = commits.at(-1)?.tree ?? codeTreeOf(session, head, policy.notCode);
  return {
    ...describeDiff(session, policy, start, head),
    name: shellWord(spec),
    base,
    head,
    mergeBase: start,
    commits,
    tree,
    merged: start === base || start === head ? { tree } : mergedCode(repo, base, head, policy.notCode),
    world: { records: withErasures(layered(ledger, carried), policy), policy, now: session.now() },
    carried,
  };
}

export const codeTreeOf = ({ repo }: Session, commit: string, notCode: readonly string[]): string =>
  codeTree(repo, resolve(repo, `${commit}^{tree}`) ?? commit, notCode);

/** A shallow clone can hide completions and move the merge base. It is left alone only when the range is whole. */
async function deepen(session: Session, ends: string[]): Promise<void> {
  const { repo } = session;
  if (isWhole(session, ends)) return;
  const { remote } = (await loadPolicy(session).catch(() => policyFrom({}))).sync;
  const absent = ends.filter((rev) => /^[0-9a-f]{40,}$/.test(rev) && !resolveCommit(repo, rev));
  fetchHistory(session, remote, absent, () => isWhole(session, ends));
}

/** Deepens a shallow clone. Failing that it throws, unless what the clone has `isEnough`. */
export function fetchHistory({ repo, say }: Session, remote: string, commits: string[], isEnough: () => boolean): void {
  say(`this clone is shallow: fetching its history from ${remote}`);
  const stderr = unshallow(repo, remote, commits);
  if (!isShallow(repo) || isEnough()) return;
  throw couldNot(
    "shallow",
    `this clone is shallow, and its history could not be fetched${stderr && `: ${stderr}`}`,
    "git fetch --unshallow; in CI, check out with full depth",
  );
}

/** Where a shallow history is cut, a commit seems to have no parents. */
function isWhole({ repo }: Session, ends: string[]): boolean {
  const [base, head] = ends.map((rev) => resolveCommit(repo, rev));
  return Boolean(base && head) && commitIds(repo, ["--max-parents=0", `${base}...${head}`]).length === 0;
}

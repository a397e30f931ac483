// A hosted agent may push only its own branch. Its claims then reach CI as record files.
import { codeCommits } from "../../change/commits.js";
import { type LoopError, refused } from "../../errors.js";
import { defaultBranchTip, mergeBase, resolve, resolveCommit } from "../../git/refs.js";
import { filesAt } from "../../git/trees.js";
import { recordLinesAt, validRecords } from "../../ledger/record-files.js";
import { trackingRef } from "../../ledger/transport.js";
import { type Policy, RECORDS_DIR } from "../../policy/policy.js";
import { linkedClaims } from "../../rules/claims/links.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { addToFiles } from "../../verbs/files/carry.js";
import type { Update } from "./pushed.js";

/**
 * For a push whose ledger was refused. It is stopped if its claims would stay behind, since a push that succeeds gets
 * no second look. Returns whether it has claims, and they all travel with it.
 */
export async function carryClaims(
  session: Session,
  policy: Policy,
  updates: Update[],
  why: LoopError,
): Promise<boolean> {
  const { repo } = session;
  const head = resolveCommit(repo, "HEAD");
  const target = defaultBranchTip(repo, policy.sync.remote, policy.config.defaultBranch);
  if (!head || !repo.workTree || !updates.some(({ ref, to }) => to === head && ref.startsWith("refs/heads/")))
    return false;

  const base = target && mergeBase(repo, target, head);
  const commits = codeCommits(session, policy, [head, "--not", base ?? "--remotes"], base);
  const theirs = resolve(repo, trackingRef(policy.sync));
  const sent = new Set(theirs ? filesAt(repo, theirs).map(({ path }) => path) : []);
  const claims = linkedClaims((await read(session, policy)).records, commits).filter(
    ({ id }) => !sent.has(`${id}.json`),
  );
  const carried = new Set(validRecords(recordLinesAt(repo, head)).map(({ id }) => id));
  const ids = claims.filter(({ id, erased }) => !erased && !carried.has(id)).map(({ id }) => id);
  if (ids.length === 0) return claims.length > 0;

  const { files } = await addToFiles(session, { ids });
  throw refused(
    "ledger-refused",
    `${why.message.split("\n")[0]}\nthe claims must travel with the code, so they are now in ${files.join(", ")}`,
    `git add ${RECORDS_DIR} && git commit -m "Add the records" -- ${RECORDS_DIR}, then push again`,
  );
}

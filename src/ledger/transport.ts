// Exchanges ledgers with a remote. It decides by exit statuses and ref values, never by the wording of git's messages.
import { setTimeout as sleep } from "node:timers/promises";
import { badInput, couldNot } from "../errors.js";
import { commitIds } from "../git/history.js";
import { deleteRefs, isAncestor, resolve, setRef } from "../git/refs.js";
import { fetchRef, pushCommit, remoteTip } from "../git/remote.js";
import { LOCAL_REFS, type Repo } from "../git/repo.js";
import type { NetworkOptions } from "../git/run.js";
import { filesAt } from "../git/trees.js";
import { sha256 } from "../records/record.js";
import { redact } from "../text/secrets.js";
import { KEPT_BY_THE_HOST } from "./commits.js";
import { asExchange, clearAbandonedRefLock } from "./lock.js";
import { type Purger, purge, purgeBranchCopies } from "./purge.js";

export interface Link extends NetworkOptions, Purger {
  /** A remote's name or a URL. */
  remote: string;
  /** Fetch, and send nothing. */
  fetchOnly?: boolean;
  /** From 0 to 1, for jitter. */
  random(): number;
}

export interface Exchange {
  /** Ledger commits, each way. */
  fetched: number;
  pushed: number;
  /** The remote had lost records that this clone once saw there. */
  restored: boolean;
  /** Who pushed erased records back. */
  returnedBy: string[];
  /** The remote has erased records, and refused a history without them. */
  keptByHost: boolean;
}

const ATTEMPTS = 40;
/** A push can lose a race for the ref's lock before the winner has moved it. More failures than this are a refusal. */
const REFUSALS = 3;

/** Where this clone remembers the remote's tip. */
export function trackingRef({ remote, ref }: Pick<Link, "remote" | "ref">): string {
  const name = /^[a-z0-9_-]{1,40}$/.test(remote) ? `${remote}-` : "";
  return `${LOCAL_REFS}/remotes/${name}${sha256(`${remote}\n${ref}`).slice(0, 8)}`;
}

export const exchange = (link: Link): Promise<Exchange> =>
  asExchange(link.repo, async () => {
    const exchanged = await trade(link);
    purgeBranchCopies(link);
    return exchanged;
  });

async function trade(link: Link): Promise<Exchange> {
  const { repo, ledger, author, remote, ref } = link;
  let start = ledger.tip();
  let seen = resolve(repo, trackingRef(link));
  // The fetch is about to overwrite the only ref that may hold these records.
  if (seen && seen !== start) ledger.include(author, seen);
  /** The remote's tip, and that history less what is erased. */
  let actual = await fetchLedger(link, seen);
  let theirs = actual;
  const returnedBy = new Set<string>();
  let restored: boolean | undefined;
  let keptByHost = false;
  let pushed = 0;

  const dropErased = () => {
    const ours = ledger.tip();
    // With nothing to send, the index reads what came, and it is read only once.
    const isTaken = actual !== undefined && (!ours || isAncestor(repo, ours, actual));
    if (actual && isTaken) ledger.include(author, actual);
    const rewritten = purge(
      link,
      isTaken ? undefined : actual,
      [start, seen, actual].flatMap((tip) => tip ?? []),
    );
    const after = (commit: string | undefined) => (commit && rewritten?.commits.get(commit)) ?? commit;
    [start, seen, theirs] = [after(start), after(seen), after(actual)];
    if (theirs !== actual) for (const name of rewritten?.returnedBy ?? []) returnedBy.add(name);
    restored ??= seen !== undefined && !(theirs && isAncestor(repo, seen, theirs));
  };
  const done = (): Exchange => ({
    fetched: countCommits(repo, theirs, start),
    pushed,
    restored: restored ?? false,
    returnedBy: [...returnedBy],
    keptByHost,
  });

  try {
    dropErased();
    for (let attempt = 1, refusals = 0; ; attempt++) {
      const ours = ledger.tip();
      const joined = ours && theirs ? ledger.union(author, ours, theirs) : ours;
      const lease = theirs === actual || keptByHost ? undefined : actual;
      if (!joined || (joined === theirs && !lease) || link.fetchOnly) {
        if (theirs) ledger.include(author, joined ?? theirs);
        return done();
      }
      // A remote that only grows still gets the erasure, for other clones to obey, and the work goes on.
      const sent = keptByHost && actual ? ledger.union(author, joined, actual, KEPT_BY_THE_HOST) : joined;
      // The local ref moves only after the push, so a lost race leaves no join behind.
      const push = await pushCommit(repo, remote, sent, ref, link, lease);
      if (push.status === 0) {
        ledger.include(author, joined);
        clearAbandonedRefLock(repo, trackingRef(link));
        setRef(repo, trackingRef(link), sent);
        pushed = countCommits(repo, joined, theirs);
        if (sent !== joined) purge(link, sent);
        return done();
      }
      await sleep(link.random() * Math.min(40 * 2 ** attempt, 1500));
      const before = actual;
      actual = await fetchLedger(link, actual);
      if (actual !== before) dropErased();
      refusals = actual === before ? refusals + 1 : 0;
      if (refusals === REFUSALS && lease && push.status !== null) [keptByHost, refusals] = [true, 0];
      if (refusals === REFUSALS || attempt === ATTEMPTS || push.status === null) throw notAccepted(link, push.stderr);
    }
  } catch (error) {
    // What was fetched is still worth having.
    if (theirs) ledger.include(author, theirs);
    throw error;
  }
}

export const keptByHost = (link: Link): string =>
  `${nameOf(link)} still has erased text, since it would not let ${link.ref} be replaced: ` +
  "allow one forced push there, or upgrade its pre-receive hook, then run git loop sync";

/** Returns the remote's tip, with all its history here, or undefined when it has no ledger. */
async function fetchLedger(link: Link, known: string | undefined): Promise<string | undefined> {
  const { repo, ledger, remote, ref } = link;
  const listed = await remoteTip(repo, remote, ref, link);
  if (listed.status !== 0) throw unreachable(link, listed.stderr);
  if (!listed.tip || listed.tip === known) return listed.tip;
  const tracking = trackingRef(link);
  const haves = [known, ledger.tip()].filter((commit) => commit !== undefined);
  // Another sync in this clone may be moving the same ref, so one failure proves nothing.
  for (let tries = 1; ; tries++) {
    clearAbandonedRefLock(repo, tracking);
    const fetched = await fetchRef(repo, remote, `+${ref}:${tracking}`, haves, link);
    if (fetched.status === 0) break;
    if (tries === REFUSALS || fetched.status === null) throw unreachable(link, fetched.stderr);
  }
  const tip = resolve(repo, tracking);
  if (tip && !known) refuseCodeBranch(link, tip);
  return tip;
}

/** Joining a branch of code, and pushing the join, would empty that branch. */
function refuseCodeBranch(link: Link, tip: string): void {
  const { repo, ref } = link;
  if (ref.startsWith("refs/loop/") || filesAt(repo, tip).every(({ path }) => /^[0-9a-f]{64}\.json$/.test(path))) return;
  deleteRefs(repo, [trackingRef(link)]);
  throw badInput(
    "not-a-ledger",
    `${ref} on ${nameOf(link)} holds code, not a ledger`,
    "set sync.ref to a branch of its own, such as refs/heads/loop-ledger",
  );
}

const countCommits = (repo: Repo, tip: string | undefined, since: string | undefined): number =>
  tip && tip !== since ? Number(commitIds(repo, ["--count", tip, ...(since ? [`^${since}`] : [])])[0]) : 0;

const nameOf = ({ remote, repo }: Link): string => redact(remote.replace(/\/\/[^/]*@/, "//"), repo.env);

const unreachable = (link: Link, said: string) =>
  couldNot(
    "unreachable",
    `cannot fetch the ledger from ${nameOf(link)}: ${said}`,
    "check the network and git remote -v, then run git loop sync again; your records are safe in this clone",
  );

const notAccepted = (link: Link, said: string) =>
  couldNot(
    "push-refused",
    `${nameOf(link)} did not accept ${link.ref}: ${said}`,
    "if it takes only branches, set sync.ref to refs/heads/loop-ledger in .loopstate/config.yaml",
    "if you cannot push there, write with --files, and the records travel with your code; nothing was lost",
  );

import { couldNot } from "../errors.js";
import { remoteUrl } from "../git/remote.js";
import { requireWritable } from "../git/repo.js";
import { sweep } from "../ledger/purge.js";
import { exchange, keptByHost, type Link } from "../ledger/transport.js";
import type { Policy } from "../policy/policy.js";
import { duePurge, ignoredErasures, withErasures } from "../rules/erasures.js";
import { dueCorrections } from "../rules/facts/view.js";
import { currentAuthor } from "../session/actor.js";
import { loadPolicy } from "../session/read.js";
import type { Session } from "../session/session.js";
import { clip, shortId } from "../text/plain.js";
import { escalate } from "./escalate.js";
import { tellLostTakes } from "./lost.js";
import { scrubOutput } from "./scrub.js";

export interface SyncOptions {
  /** A remote's name or a URL; the policy's `sync.remote` by default. */
  remote?: string;
  /** Fetch, and send nothing: for a clone that may not push. */
  fetchOnly?: boolean;
  /** Never prompt, and give up on each network call after this long. */
  unattendedMs?: number;
}

export interface Synced {
  /** Ledger commits, each way. */
  fetched: number;
  pushed: number;
  /** The remote had lost records that this clone once saw there. */
  restored: boolean;
  /** The ledger's commit, or null while there is none. */
  tip: string | null;
}

export async function sync(session: Session, options: SyncOptions = {}): Promise<Synced> {
  const { repo } = session;
  requireWritable(repo);
  const policy = await loadPolicy(session);
  const { remote = policy.sync.remote } = options;
  if (!/[/:.]/.test(remote) && !remoteUrl(repo, remote)) {
    throw couldNot(
      "no-remote",
      `there is no remote named "${remote}"`,
      `git remote add ${remote} <url>, or name another: git loop sync REMOTE`,
    );
  }
  const link = linkOf(session, policy, options);
  try {
    return await syncOver(session, policy, link);
  } finally {
    const spared = sweep(link);
    if (spared) session.say(`warning: ${spared}`);
  }
}

export const linkOf = (session: Session, policy: Policy, options: SyncOptions = {}): Link => ({
  repo: session.repo,
  ledger: session.ledger,
  author: currentAuthor(session),
  remote: options.remote ?? policy.sync.remote,
  ref: policy.sync.ref,
  fetchOnly: options.fetchOnly,
  unattendedMs: options.unattendedMs,
  random: () => (session.random(1)[0] ?? 0) / 256,
  due: (records) => duePurge(records, policy),
  beforePurge: (records, { originals }) => scrubOutput(session.repo, records, originals),
});

async function syncOver(session: Session, policy: Policy, link: Link): Promise<Synced> {
  const { ledger } = session;
  const { fetchOnly, unattendedMs } = link;
  const first = await exchange(link);
  if (first.restored) {
    session.say(
      `warning: the remote had lost records that this clone saw there; ${fetchOnly ? "git loop sync restores them" : "they are restored"}`,
    );
  }
  for (const { id, actor } of first.restored ? ignoredErasures(ledger.records(), policy).slice(0, 5) : []) {
    session.say(
      `warning: erasure ${shortId(id)} by ${actor.name} does not count: they lack the right under this clone's policy, or it misstates the record`,
    );
  }
  for (const name of first.returnedBy) {
    session.say(`warning: ${clip(name, 200)} pushed erased records back, and needs to upgrade git-loop`);
  }
  if (first.keptByHost) session.say(`warning: ${keptByHost(link)}`);
  const joined = ledger.tip();
  // The ledger alone: a correction must not speak of records that only this work tree has.
  if (joined)
    ledger.append(link.author, (records) => dueCorrections({ records: withErasures(records, policy), policy }));
  // A hook must not wait on a notification, and a clone that cannot push could never say that it had delivered one.
  if (unattendedMs === undefined && !fetchOnly) await escalate(session);
  const again = !fetchOnly && ledger.tip() !== joined ? await exchange(link) : undefined;
  await tellLostTakes(session);
  return {
    fetched: first.fetched + (again?.fetched ?? 0),
    pushed: first.pushed + (again?.pushed ?? 0),
    restored: first.restored,
    tip: ledger.tip() ?? null,
  };
}

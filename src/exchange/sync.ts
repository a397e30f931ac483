import { couldNot } from "../errors.js";
import { remoteUrl } from "../git/remote.js";
import { requireWritable } from "../git/repo.js";
import { exchange, type Link } from "../ledger/transport.js";
import { dueCorrections } from "../rules/facts/view.js";
import { currentAuthor } from "../session/actor.js";
import { loadPolicy } from "../session/read.js";
import type { Session } from "../session/session.js";
import { escalate } from "./escalate.js";
import { tellLostTakes } from "./lost.js";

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
  const { repo, ledger } = session;
  requireWritable(repo);
  const policy = await loadPolicy(session);
  const { remote = policy.sync.remote, fetchOnly, unattendedMs } = options;
  if (!/[/:.]/.test(remote) && !remoteUrl(repo, remote)) {
    throw couldNot(
      "no-remote",
      `there is no remote named "${remote}"`,
      `git remote add ${remote} <url>, or name another: git loop sync REMOTE`,
    );
  }
  const random = () => (session.random(1)[0] ?? 0) / 256;
  const link: Link = {
    repo,
    ledger,
    author: currentAuthor(session),
    remote,
    ref: policy.sync.ref,
    fetchOnly,
    unattendedMs,
    random,
  };

  const first = await exchange(link);
  if (first.restored) {
    session.say(
      `warning: the remote had lost records that this clone saw there; ${fetchOnly ? "git loop sync restores them" : "they are restored"}`,
    );
  }
  const joined = ledger.tip();
  // The ledger alone: a correction must not speak of records that only this work tree has.
  if (joined) ledger.append(link.author, (records) => dueCorrections({ records, policy }));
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

import { appendFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { readRange } from "../change/range.js";
import { badInput, refused } from "../errors.js";
import { remoteUrl } from "../git/remote.js";
import type { Entry } from "../records/record.js";
import type { Gate } from "../rules/gate/gate.js";
import { rangeGate } from "../rules/gate/range.js";
import { loadPolicy } from "../session/read.js";
import type { Session } from "../session/session.js";
import { shortId } from "../text/plain.js";
import { FORGES } from "./all.js";
import { recordApprovals } from "./approvals.js";
import { commentFor, type Judged, statusLine } from "./comment.js";
import { quoter } from "./markdown.js";
import { type Posted, postComment, statusName } from "./post.js";
import { fetchPullRange } from "./pull-range.js";
import { Api } from "./shared/api.js";
import type { Forge, ForgeKind, Pull, Site } from "./shared/forge.js";
import { findSite, type SiteOptions } from "./site.js";

export interface BotOptions extends SiteOptions {
  /** `A..B`; by default the pull request's, which is fetched. */
  range?: string;
  dryRun?: boolean;
  /** The account that the token writes as, where the forge will not say. */
  author?: string;
  sleep?(ms: number): Promise<unknown>;
}

export interface BotReport {
  gate: Gate;
  /** The comment's Markdown. */
  body: string;
  comment: Posted | "skipped";
  /** The name of the commit status that was set. */
  status: string | null;
}

interface Connection {
  site: Site;
  kind: ForgeKind;
  forge: Forge;
  remote: string;
}

/** The smallest of the forges' limits. A job summary may be larger. */
const DRY_RUN_LIMIT = 65_536;

/** Tells a pull request what the gate says of it. It runs nothing, and writes no record. */
export async function bot(session: Session, options: BotOptions): Promise<BotReport> {
  const quote = quoter(session.env);
  if (options.dryRun) {
    const judged = await judge(session, options.range ?? (await pullRange(session, options)));
    return { gate: judged.gate, body: commentFor(judged, quote, DRY_RUN_LIMIT), comment: "skipped", status: null };
  }
  const connection = await connect(session, options);
  const { site, kind, forge } = connection;
  if (!site.token) {
    const hint = `set ${kind.tokenVariables[0]} or LOOP_TOKEN; --dry-run prints the comment without one`;
    throw badInput("no-token", "the bot has no token to post with", hint);
  }
  const pull = await forge.pull();
  const { queued } = site;
  // In a queue, a pass on any other range would let untried code land.
  const judged = await judge(session, (!queued && options.range) || (await rangeOf(session, connection, pull)));
  const { gate, change } = judged;
  const { page } = site;
  const linkTo = page ? kind.lineUrl.bind(kind, page, change.head) : undefined;
  const body = commentFor({ ...judged, linkTo, queued: Boolean(queued) }, quote, forge.commentLimit);
  if (site.summaryFile) appendFileSync(site.summaryFile, `${body}\n`);

  // The status goes first: it is what holds a merge back, and a locked conversation must not cost it.
  const status = statusName(pull);
  await forge.setStatus(queued?.commit ?? change.head, {
    name: status,
    open: gate.open,
    description: statusLine(judged),
  });
  if (!queued && change.head !== pull.head) {
    session.say(`the pull request is now at ${shortId(pull.head)}, so its comment is left to that commit's run`);
    return { gate, body, comment: "skipped", status };
  }
  const comment = await postComment(forge, pull, body, { author: options.author, say: session.say });
  return { gate, body, comment, status };
}

/** Records the pull request's approvals as reviews, and returns those that are new. */
export async function pullApprovals(session: Session, options: BotOptions): Promise<Entry<"verdict">[]> {
  const connection = await connect(session, options);
  const pull = await connection.forge.pull();
  const range = await readRange(session, options.range ?? (await rangeOf(session, connection, pull)));
  return recordApprovals(session, range, pull, await connection.forge.approvers(pull, range.head));
}

/** Fetches the pull request's commits and returns `A..B`. The forge is asked only for what the CI job does not say. */
export async function pullRange(session: Session, options: BotOptions): Promise<string> {
  const connection = await connect(session, options);
  const { number, head, target } = connection.site;
  const known = number && head && target ? { number, head, target, open: true } : undefined;
  return rangeOf(session, connection, known ?? (await connection.forge.pull()));
}

async function connect(session: Session, options: BotOptions): Promise<Connection> {
  const { remote } = (await loadPolicy(session)).sync;
  const site = findSite(options, session.env, remoteUrl(session.repo, remote));
  const kind = FORGES[site.forge];
  const { env, now, say } = session;
  const api = new Api({
    base: site.api,
    token: site.token,
    needs: kind.needs,
    env,
    now,
    say,
    sleep: options.sleep ?? setTimeout,
  });
  return { site, kind, forge: kind.connect(api, site), remote };
}

function rangeOf(
  session: Session,
  { site, kind, remote }: Connection,
  pull: Omit<Pull, "defaultBranch">,
): Promise<string> {
  const { number, target, open } = pull;
  if (!open) {
    throw refused("closed", `pull request ${number} is closed`, "to report on it all the same, pass --range A..B");
  }
  const headRef = kind.headRef(number);
  return fetchPullRange(session, remote, { target, head: site.head ?? pull.head, headRef, queued: site.queued });
}

async function judge(session: Session, spec: string): Promise<Judged> {
  const range = await readRange(session, spec);
  // Remedies name the range, and two whole ids would bury them.
  const change = { ...range, name: range.name.replace(/\b[0-9a-f]{40,}\b/g, shortId) };
  return { world: range.world, change, gate: rangeGate(range.world, change) };
}

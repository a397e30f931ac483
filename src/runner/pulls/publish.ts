// Puts a request's work on the forge. Every step looks first at what is there, so any of them can be made again.

import type { Range } from "../../change/range.js";
import { couldNot } from "../../errors.js";
import { inert, type Quote, quoter } from "../../forges/markdown.js";
import { evidenceText, markOf, withPart } from "../../forges/pull-body.js";
import { type PullRequest, type Thread, withoutDraftPrefix } from "../../forges/shared/project.js";
import type { Proof, PullStep } from "../../generated/types.js";
import { changedLines } from "../../git/diff.js";
import { holds } from "../../git/replay.js";
import { askGit } from "../../git/run.js";
import type { Entry } from "../../records/record.js";
import { mayApprove } from "../../rules/actors.js";
import { isProtected } from "../../rules/gate/review.js";
import { footingOf } from "../../rules/pulls/stack.js";
import type { Request } from "../../rules/requests/family.js";
import { requestState } from "../../rules/requests/state.js";
import { pullBranchOf } from "../../rules/run/branches.js";
import { isSetback, type Setback } from "../../rules/run/setback.js";
import { type RunState, runStateOf } from "../../rules/run/state.js";
import { newCredentialFinder } from "../../rules/run/unfit.js";
import { liveClaimsOf, passedReviewsOf } from "../../rules/run/view.js";
import type { Work } from "../delivery/base.js";
import { messageFor, subjectFor, titleOf } from "../delivery/candidate.js";
import type { ForgeLink } from "../delivery/forge.js";
import { gateOf } from "../delivery/gate.js";
import { type Landing, worldFor } from "../delivery/landing.js";
import { probeNext } from "../delivery/verify.js";
import { issueOf } from "./audience.js";
import { pushOffer, remoteTip, targetFor } from "./branch.js";
import { cancelTwins, recordEnd, wasClosedByItsTarget } from "./record.js";

/** Clocks differ, and a pull request is looked for from this long before its request was made. */
const SKEW_MS = 86_400_000;

export function forgeOf({ forge }: Landing): ForgeLink {
  if (forge) return forge;
  throw couldNot("internal", "no forge is linked", "this is a fault in git loop");
}

export function quoteFor({ session }: Landing): Quote {
  const quote = quoter(session.env);
  return (text, max) => inert(quote(text, max));
}

/** The forge is asked even where the ledger knows of none: a crash, or another clone, may have opened one. */
export async function findPull(landing: Landing, request: Request, { pr }: RunState): Promise<PullRequest | undefined> {
  const { project } = forgeOf(landing);
  const counts = (pull: PullRequest) => !wasClosedByItsTarget(landing, request, pull);
  const known = pr && (await project.pull(pr.number));
  if (known && counts(known)) return known;
  const since = new Date(Date.parse(request.at) - SKEW_MS).toISOString();
  const found = (await project.pullsFrom(pullBranchOf(request.id), since))
    .filter(counts)
    .sort((a, b) => b.number - a.number);
  return found.find(({ state }) => state === "open") ?? found[0];
}

const isPersons = ({ policy }: Landing, { actor, body }: Entry<"verdict">): boolean =>
  !body.reviewer && (body.approver !== undefined || mayApprove(policy, actor));

/** What a push would publish or set running cannot be taken back, so a person must see it first. */
export function whyHeldBack(
  landing: Landing,
  request: Request,
  range: Range,
  { base }: Work,
  commit: string,
): string | undefined {
  const { repo, env } = landing.session;
  if (passedReviewsOf(worldFor(landing), request.id, range.tree).some((review) => isPersons(landing, review)))
    return undefined;
  const flag = range.flags.find(isProtected);
  if (flag) return flag.message;
  const isOld = (line: string) =>
    askGit(repo, ["grep", "--quiet", "--fixed-strings", "-f", "-", base, "--", ":/"], {
      input: Buffer.from(line.replaceAll("\0", "").trim(), "latin1"),
    }) !== undefined;
  const find = newCredentialFinder(env, isOld);
  for (const { path, added } of changedLines(repo, [[commit, base]], { asText: true }).get(commit) ?? []) {
    const credential = find(added);
    if (credential) return `${path} holds ${credential}`;
  }
  return undefined;
}

export interface Publication {
  work: Work;
  /** The work's commit, or that with its exam. */
  commit: string;
  tip: string;
  range: Range;
  proof: Proof | null;
  exam?: string[];
  /** With it, the pull request is a draft that says this. */
  notice?: string;
}

/** Undefined when things have moved on meanwhile, and the request's state is to be read again. */
export async function publish(
  landing: Landing,
  request: Request,
  state: RunState,
  { range, proof, exam, notice, ...offer }: Publication,
): Promise<PullStep | Setback | undefined> {
  const { project, kind, url } = forgeOf(landing);
  const { id } = request;
  // People are told of a pull request once, so it waits for all that its body will say.
  await probeNext(landing, id);
  // The records go first, so that CI finds the claims. They may also bring word from another clone.
  await landing.remote?.exchangeRecords();
  await landing.remote?.fetch();
  if (request.body.issue) await cancelTwins(landing);
  const world = worldFor(landing);
  const now = runStateOf(world, request);
  if (requestState(world, request).cancel || now.pr?.end || now.replies.all > state.replies.all) return undefined;
  const target = targetFor(landing, request);
  const tip = target && remoteTip(landing, target);
  if (!target || !tip || !holds(landing.session.repo, tip, offer.tip)) return undefined;

  let pull = await findPull(landing, request, state);
  if (pull && pull.state !== "open") return void (await recordEnd(landing, request, pull));
  // Work that needs a person is never in a pull request that looks ready, not even for a moment.
  if (pull && notice && !pull.isDraft) {
    await project.update(pull, { ...pull, isDraft: true });
    pull = { ...pull, isDraft: true };
  }
  const title = inert(subjectFor(titleOf(request)));
  const claims = liveClaimsOf(world, id).map((claim) => claim.id);
  const pushed = await pushOffer(landing, id, state, {
    ...offer,
    message: messageFor(title, { requests: [id], proof, claims }),
  });
  if (!pushed || isSetback(pushed)) return pushed;

  const [under] = footingOf(world, request).on;
  const passed = passedReviewsOf(world, id, range.tree).filter(({ body }) => !body.judge);
  const evidence = evidenceText(
    {
      request,
      state,
      head: pushed.head,
      proof,
      gate: gateOf(landing, range),
      exam,
      reviewers: [...new Set(passed.map(({ actor, body }) => body.approver ?? actor.name))],
      issue: issueOf(landing, request),
      on: under && runStateOf(world, under).pr?.url,
      linkTo: (place) => kind.lineUrl(url, pushed.head, place),
    },
    quoteFor(landing),
  );
  const body = withPart(withPart(pull?.body ?? "", "proof", evidence), "waits", notice);
  const isDraft = notice !== undefined;
  if (pull) await project.update(pull, revised(pull, state, { body, isDraft, target }));
  pull ??= await project.open(pullBranchOf(id), { title: withoutDraftPrefix(title), body, isDraft, target });
  return { number: pull.number, url: pull.url, ...pushed, target, draft: isDraft };
}

/** A title, a target or a draft that a person has chosen stays. */
export function revised(
  pull: PullRequest,
  { pr }: RunState,
  wanted: Pick<PullRequest, "body" | "isDraft" | "target">,
): PullRequest {
  const isTheirDraft = pull.isDraft && pr?.draft === false && !pull.body.includes(markOf("waits"));
  return {
    ...pull,
    ...wanted,
    isDraft: wanted.isDraft || isTheirDraft,
    target: pr?.target === wanted.target ? pull.target : wanted.target,
  };
}

/** Returns the comment's id. */
export async function commentOnce(landing: Landing, thread: Thread, key: string, text: string): Promise<number> {
  const { project } = forgeOf(landing);
  const mark = markOf(key);
  const earlier = (await project.remarks(thread)).find((remark) => remark.text.startsWith(mark));
  return (earlier ?? (await project.comment(thread, `${mark}\n\n${text}`))).id;
}

// An agent's turn: what the code was when it began, and whether the agent owes a claim when it ends.

import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type ClientName, clientNamed } from "../../agents/all.js";
import { currentTree, glance, subjectOf } from "../../change/subject.js";
import { patchId } from "../../git/diff.js";
import { emptyTree } from "../../git/objects.js";
import { type HeadMove, headMoves } from "../../git/reflog.js";
import { resolveCommit } from "../../git/refs.js";
import { unheldEdits } from "../../git/snapshot.js";
import type { Policy } from "../../policy/policy.js";
import { patchKey, treeKey } from "../../records/keys.js";
import { sameName } from "../../rules/actors.js";
import { claimState } from "../../rules/claims/claims.js";
import type { World } from "../../rules/world.js";
import { CONVERSATIONS_DIR, type Conversation, conversationFile } from "../../session/harness.js";
import { loadPolicy, read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { readState, writeState } from "../../session/state-files.js";
import { recordViolation } from "../../session/write.js";

/** The code that the agent does not answer for. */
interface Baseline {
  at: string;
  tree: string;
  head?: string;
  /** The patch id of what was not committed. The tree itself is not stored. */
  uncommitted?: string;
  /** Edited paths that no tree holds, such as those in a submodule. */
  unheld?: string[];
  lastMove?: HeadMove;
}

interface Turn {
  baseline: Baseline;
  /** While it is `idle`, edits are a person's. */
  phase: "idle" | "working" | "sent-back";
}

const KEPT_MS = 30 * 86_400_000;
const MOVES_READ = 500;
const MAKES_A_COMMIT = /^(commit|cherry-pick|revert|am)\b/;

const load = ({ repo }: Session, conversation: Conversation) =>
  readState<Turn>(repo, conversationFile(conversation, "turn"));

const save = ({ repo }: Session, conversation: Conversation, turn: Turn) =>
  writeState(repo, conversationFile(conversation, "turn"), turn);

/** The code as it is now. Call it inside `glance`. */
function stateOf(session: Session, policy: Policy): Baseline {
  const { repo } = session;
  const tree = currentTree(session, policy, "work-tree");
  const head = resolveCommit(repo, "HEAD");
  return {
    at: session.now().toISOString(),
    tree,
    head,
    uncommitted: patchId(repo, head ?? emptyTree(repo), tree, policy.notCode),
    unheld: unheldEdits(repo).map(({ path }) => path),
    lastMove: headMoves(repo, 1)[0],
  };
}

async function baselineNow(session: Session): Promise<Baseline> {
  const policy = await loadPolicy(session);
  return glance(session, (now) => stateOf(now, policy));
}

/** A conversation opens, or goes on after being compacted or resumed. What the agent already owes, it still owes. */
export async function openConversation(session: Session, conversation: Conversation): Promise<void> {
  if (!load(session, conversation))
    save(session, conversation, { baseline: await baselineNow(session), phase: "idle" });
  const dir = join(session.repo.stateDir, CONVERSATIONS_DIR);
  for (const path of readdirSync(dir).map((name) => join(dir, name))) {
    const touched = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
    if (touched && touched < session.now().getTime() - KEPT_MS) rmSync(path, { force: true });
  }
}

/** The agent gets a prompt. A turn that was interrupted, or sent back, carries on from its old baseline. */
export async function beginTurn(session: Session, conversation: Conversation): Promise<void> {
  if ((load(session, conversation)?.phase ?? "idle") !== "idle") return;
  save(session, conversation, { baseline: await baselineNow(session), phase: "working" });
}

export type TurnEnd = { outcome: "settled" | "left-unclaimed" } | { outcome: "sent-back"; policy: Policy };

/** The agent wants to stop. It is sent back once at most, and not at all if the harness says that it `wasSentBack`. */
export async function endTurn(session: Session, conversation: Conversation, wasSentBack: boolean): Promise<TurnEnd> {
  const policy = await loadPolicy(session);
  const turn = load(session, conversation);
  const world = await read(session, policy);
  const { state, owes } = glance(session, (now) => {
    const state = stateOf(now, policy);
    // Without a baseline there is no telling whose the changes are.
    return { state, owes: turn !== undefined && owesClaim(now, world, conversation.harness, turn.baseline, state) };
  });
  if (owes && turn && !wasSentBack && turn.phase !== "sent-back" && policy.config.mode !== "observe") {
    save(session, conversation, { ...turn, phase: "sent-back" });
    return { outcome: "sent-back", policy };
  }
  save(session, conversation, { baseline: state, phase: "idle" });
  // Its parent answers for what a subagent leaves.
  if (owes && !conversation.subagent) await recordViolation(session, "stopped-without-claim", "agent-stop");
  return { outcome: owes ? "left-unclaimed" : "settled" };
}

/** Switching branches and pulling change the work tree too, but are not the agent's code. */
function changedCode({ repo }: Session, baseline: Baseline, { tree, head, uncommitted }: Baseline): boolean {
  if (tree === baseline.tree) return false;
  const moves = headMoves(repo, MOVES_READ);
  if (moves.length === 0 && head !== baseline.head) return true;
  const began = Math.floor(Date.parse(baseline.at) / 1000);
  for (const move of moves) {
    if (move.time < began || isDeepStrictEqual(move, baseline.lastMove)) break;
    if (MAKES_A_COMMIT.test(move.action)) return true;
  }
  return uncommitted !== undefined && uncommitted !== baseline.uncommitted;
}

function owesClaim(session: Session, world: World, harness: ClientName, baseline: Baseline, now: Baseline): boolean {
  // No claim can be about these, so only a blocked one answers for them.
  const hasUnheld = now.unheld?.some((path) => !baseline.unheld?.includes(path));
  if (!hasUnheld && !changedCode(session, baseline, now)) return false;
  const hasLive = (key: string) => world.records.find(key, "claim").some((claim) => claimState(world, claim).live);
  if (!hasUnheld && hasLive(treeKey(now.tree))) return false;

  // The agent may have passed --as, so unless the hook is told its name, only another harness's word is ruled out.
  const known = session.as ?? session.env.LOOP_ACTOR;
  const mayBeItsName = (name: string) => (known ? sameName(name, known) : (clientNamed(name) ?? harness) === harness);
  for (const { actor, body } of world.records.newest({ type: "claim", since: baseline.at })) {
    if (body.outcome === "blocked" && mayBeItsName(actor.name)) return false;
  }
  if (hasUnheld) return true;
  const { patch } = subjectOf(session, world.policy, now.tree);
  return patch === undefined || !hasLive(patchKey(patch));
}

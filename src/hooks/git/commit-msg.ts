import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { codeTreeOf } from "../../change/range.js";
import { currentBase, currentTree, glance } from "../../change/subject.js";
import { badInput, LoopError, messageOf, refused } from "../../errors.js";
import { changedPaths, patchId } from "../../git/diff.js";
import { describeObjects, emptyTree } from "../../git/objects.js";
import { resolveCommit } from "../../git/refs.js";
import { configMatching, getConfig } from "../../git/settings.js";
import { patchKey, treeKey } from "../../records/keys.js";
import type { Entry } from "../../records/record.js";
import { claimState } from "../../rules/claims/claims.js";
import { namedClaims, type Uncovered, uncoveredCompletions } from "../../rules/claims/links.js";
import { suggestedEvidence } from "../../rules/claims/suggest.js";
import { claimLine } from "../../rules/commands.js";
import { first, type World } from "../../rules/world.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { recordViolation } from "../../session/write.js";
import { clip, listOf, shortId } from "../../text/plain.js";
import { finalMessage, type MessageStyle, withTrailers } from "./message.js";

/** Further claims on one tree are still found by that tree. */
const MOST_TRAILERS = 10;
/** How many of the latest claims are compared with refused code. */
const RECENT_CLAIMS = 10;

/** Links the commit to the live claims about its code, and refuses a completion that has none. */
export async function commitMsg(session: Session, [file]: string[]): Promise<void> {
  if (!file)
    throw badInput("usage", "commit-msg needs the message's file", "git loop hook commit-msg .git/COMMIT_EDITMSG");
  const path = resolve(session.dir, file);
  const bytes = readMessage(path);
  const { style, hasTemplate } = settingsOf(session);
  const message = finalMessage(bytes.toString(), style);
  // Git is about to abort, and a trailer would make it go on.
  if (!message.replace(/^Signed-off-by: .*/gm, "").trim() || (hasTemplate && isTemplate(session, message, style)))
    return;

  const world = await read(session);
  const claims = glance(session, (now) => coveringClaims(now, world, message));
  if (claims instanceof LoopError) {
    await recordViolation(session, "uncovered-completion", "commit-msg");
    throw claims;
  }
  const named = namedClaims(message).filter(Boolean);
  const trailers = claims
    .slice(-MOST_TRAILERS)
    .filter(({ id }) => !named.some((prefix) => id.startsWith(prefix)))
    .map(({ id }) => `Loop-Claim: ${id}`);
  // Someone whose editor really is ":" looks as if they had given -m, and git will still abort on comments alone.
  if (trailers.length === 0 || !finalMessage(message, { ...style, strips: true })) return;
  // A byte to a character, so that a message in any `i18n.commitEncoding` is left as it was.
  const comment = Buffer.from(style.comment).toString("latin1");
  writeFileSync(path, withTrailers(bytes.toString("latin1"), { ...style, comment }, trailers), "latin1");
}

/** The live claims about the staged code, or the refusal of a completion that has none. */
function coveringClaims(session: Session, world: World, message: string): Entry<"claim">[] | LoopError {
  const tree = currentTree(session, world.policy, "index");
  const [uncovered] = uncoveredCompletions(world, [{ id: "", parents: [], message, tree, patches: [] }]);
  if (!uncovered) return liveUnder(world, [treeKey(tree)]);
  const claims = liveUnder(world, patchesOf(session, world, tree).map(patchKey));
  return claims.length > 0 ? claims : refusal(session, world, uncovered);
}

function readMessage(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw badInput("unreadable", `cannot read the commit message: ${messageOf(error)}`, "give the path of a file");
  }
}

function settingsOf({ repo, env }: Session): { style: MessageStyle; hasTemplate: boolean } {
  const settings = configMatching(repo, "^(core\\.comment(char|string)|commit\\.(cleanup|template))$");
  const last = (prefix: string) => settings.findLast(([key]) => key.startsWith(prefix))?.[1];
  const cleanup = last("commit.cleanup") ?? "default";
  // This is how git tells a hook that no editor was opened.
  const edited = env.GIT_EDITOR !== ":";
  return {
    style: { comment: last("core.comment") || "#", strips: cleanup === "strip" || (cleanup === "default" && edited) },
    hasTemplate: edited && last("commit.template") !== undefined,
  };
}

function isTemplate({ repo }: Session, message: string, style: MessageStyle): boolean {
  const path = resolve(repo.cwd, getConfig(repo, "commit.template", "--type=path") ?? "");
  return path !== repo.cwd && existsSync(path) && finalMessage(readFileSync(path, "utf8"), style) === message;
}

const liveUnder = (world: World, keys: string[]): Entry<"claim">[] =>
  [...new Set(keys)]
    .flatMap((key) => world.records.find(key, "claim"))
    .filter((claim) => claimState(world, claim).live);

/** The commit's own patch id and its branch's. A hook is not told of `--amend`, but unchanged code is a sign of it. */
function patchesOf(session: Session, { policy }: World, tree: string): string[] {
  const { repo } = session;
  const head = resolveCommit(repo, "HEAD");
  const rewords = head && codeTreeOf(session, head, policy.notCode) === tree;
  const starts = new Set([rewords ? resolveCommit(repo, "HEAD^") : head, currentBase(session, policy)]);
  return [...starts].flatMap((start) => patchId(repo, start ?? emptyTree(repo), tree, policy.notCode) ?? []);
}

function refusal(session: Session, world: World, { commit, words, missing: [missing] }: Uncovered): LoopError {
  const { policy } = world;
  const nearest = nearestClaim(session, world, commit.tree);
  const title = commit.message.split(/\r?\n/)[0] ?? "";
  // A plain claim is about the work tree, and would not cover a commit of only part of it.
  const partial = currentTree(session, policy, "work-tree") !== commit.tree;
  // `commit -a` and `commit PATH` stage into an index of their own, which is gone when the hint is followed.
  const stagesItself = session.env.GIT_INDEX_FILE?.endsWith(".lock");

  return refused(
    "uncovered-completion",
    [
      `"${clip(words, 80)}" says this work is done, but no claim covers the staged code`,
      ...(missing ? [`claim ${shortId(missing)} is not in this clone; git loop sync may bring it`] : []),
      ...(nearest ? [`the nearest claim, ${shortId(nearest.id)}, differs in ${listOf(nearest.paths, 10)}`] : []),
    ].join("\n"),
    claimLine(title, `${suggestedEvidence(policy)}${partial ? " --staged" : ""}`),
    ...(partial && stagesItself ? ["first git add what you mean to commit: the work tree holds more than that"] : []),
    `not done? ${claimLine(title, '--blocked "<what is missing>"')}, and commit without those words`,
  );
}

/** Of the latest live claims whose code this clone has, the one that differs in the fewest paths. */
function nearestClaim({ repo }: Session, world: World, tree: string): { id: string; paths: string[] } | undefined {
  const recent = first(world.records.newest({ type: "claim" }), RECENT_CLAIMS).flatMap((claim) =>
    claim.body.subject && claimState(world, claim).live ? [{ id: claim.id, tree: claim.body.subject.tree }] : [],
  );
  const held = describeObjects(
    repo,
    recent.map((claim) => claim.tree),
  );
  return recent
    .filter((_, at) => held[at]?.type === "tree")
    .map((claim) => ({ id: claim.id, paths: changedPaths(repo, claim.tree, tree, world.policy.notCode) }))
    .sort((a, b) => a.paths.length - b.paths.length)[0];
}

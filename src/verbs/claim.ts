import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { relative, resolve } from "node:path";
import { sayForecast } from "../change/forecast.js";
import { keepSnapshot } from "../change/snapshots.js";
import { currentCode, currentTree, glance, subjectOf } from "../change/subject.js";
import { expireOld } from "../environment/expire.js";
import { attemptInWorkTree } from "../environment/in-work-tree.js";
import { lackingCommand } from "../environment/lacking.js";
import { settingOf } from "../environment/setting.js";
import type { Workspace } from "../environment/workspace.js";
import { badInput, couldNot, type LoopError, messageOf, refused } from "../errors.js";
import { ownEnvironment } from "../evidence/command.js";
import { failureLines } from "../evidence/failure.js";
import { keptOutput } from "../evidence/output.js";
import type { Artifact, Attempt, ClaimBody, Closes, Evidence, Subject } from "../generated/types.js";
import { changedPaths } from "../git/diff.js";
import { resolveCommit } from "../git/refs.js";
import { unheldEdits } from "../git/snapshot.js";
import { type Check, POLICY_FILE, type Policy } from "../policy/policy.js";
import { written } from "../render/record.js";
import { EXPECTS } from "../rules/claims/expect.js";
import { cannotFail } from "../rules/claims/hollow.js";
import { suggestedEvidence } from "../rules/claims/suggest.js";
import { type Command, claimLine, commandFor, commandOfCheck, labelOf } from "../rules/commands.js";
import { resolveCloses } from "../rules/requests/closes.js";
import type { Shown } from "../rules/status/status.js";
import { recordAttempt } from "../session/attempts.js";
import { withOwnChecks } from "../session/policy-in-force.js";
import { loadPolicy, read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { credentialGuard, recordingRefusals, writeOne } from "../session/write.js";
import { clip, listOf, plural } from "../text/plain.js";
import { redactAll } from "../text/secrets.js";
import { choice, flag, type Given, text } from "./define/options.js";
import { verb } from "./define/verb.js";

const takes = {
  title: text("title", "what is done, in one line", { required: true }),
  check: text("name", "evidence: a check from the policy", { many: true, offers: "check" }),
  run: text("command", "evidence: a command of your choice; weaker, and earns no trust", { many: true }),
  artifact: text("file", "attach a file by its hash, for work that is not code", { many: true }),
  closes: text("request[:item]", "the request that this closes, as ID, or one item of it, as ID:ITEM", {
    many: true,
    offers: ["request"],
  }),
  expect: choice("kind", EXPECTS, "the kind of work, for a claim that closes no request"),
  uncertain: text("text", "what you are not sure of"),
  noRun: flag("leave the running to the verifier"),
  staged: flag("claim only what is staged, and run the evidence in a clean checkout of it"),
  reproduces: flag("the change's tests fail on the old code; the verifier checks that too"),
  blocked: text("reason", "the work is not done, and this is why"),
};
type ClaimOptions = Given<typeof takes>;

const VIOLATIONS = ["no-evidence", "cannot-fail", "credential"];

export function claim(session: Session, given: ClaimOptions): Promise<Shown<"claim">> {
  // There must always be a way to say "not done".
  const options = given.blocked === undefined ? given : redactAll(given, session.env);
  return recordingRefusals(session, "claim", VIOLATIONS, async () => {
    const { title, blocked, uncertain } = options;
    credentialGuard(session)(options);
    if (!title.trim())
      throw badInput("bad-title", "a claim needs a title", 'git loop claim "<what is done>" --check <name>');
    const inForce = await loadPolicy(session);
    const policy = await withOwnChecks(session, inForce);
    const world = options.closes?.length ? await read(session, inForce) : undefined;
    const closes = world && options.closes?.map((spec) => resolveCloses(world, spec, options));
    const outcome =
      blocked === undefined
        ? await done(session, policy, { ...options, closing: closes })
        : blockedBy(blocked, options);
    if (closes && options.expect) session.say("note: --expect is left out, since the request says the kind of work");
    const body = { title, uncertain, closes, expect: closes ? undefined : options.expect, ...outcome };
    const about = [...new Set(closes?.map(({ request }) => request))];
    const entry = await writeOne(session, () => ({ type: "claim", about, body }), { policy: inForce });
    keepSnapshot(session, entry);
    sayForecast(session, await read(session, inForce), entry);
    return { ...entry, status: blocked === undefined ? "pending" : "blocked" };
  });
}

type Outcome = Omit<ClaimBody, "title">;

function blockedBy(reason: string, { check, run, artifact, reproduces }: ClaimOptions): Outcome {
  if (check?.length || run?.length || artifact?.length || reproduces) {
    throw badInput(
      "usage",
      "a blocked claim takes no evidence",
      "drop --blocked if the work is done, or the evidence if not",
    );
  }
  if (!reason.trim()) throw badInput("usage", "--blocked needs a reason", '--blocked "<what is missing>"');
  return { outcome: "blocked", reason };
}

type Offered = ClaimOptions & { closing: Closes[] | undefined };

async function done(session: Session, policy: Policy, options: Offered): Promise<Outcome> {
  const commands = commandsOf(policy, options);
  credentialGuard(session)(commands);
  const artifacts = await Promise.all((options.artifact ?? []).map((path) => digestFile(session, path)));
  expireOld(session);
  const { tree, untracked, leftOut } = currentCode(session, policy, options.staged ? "index" : "work-tree");
  if (!options.staged) refuseUnheldEdits(session);
  const subject = subjectOf(session, policy, tree);
  if (options.reproduces && !(subject.base && subject.patch && commands.length > 0)) {
    throw badInput(
      "usage",
      "--reproduces needs evidence, and a change from the default branch",
      "make the fix on a branch",
    );
  }
  if (leftOut.length > 0) session.say(`left out, as a nested repository or unreadable: ${listOf(leftOut, 20)}`);
  if (untracked.length > 0)
    session.say(`included ${plural(untracked.length, "untracked file")}: ${listOf(untracked, 20)}`);

  const evidence: Evidence[] = [];
  for (const command of commands) {
    const { check, run } = command;
    if (options.noRun) evidence.push({ check, run, observed: false });
    else {
      const { ms, output, tests } = await observe(session, policy, command, options, subject);
      evidence.push({ check, run, observed: true, exit: 0, ms, output, tests });
    }
  }
  if (!options.staged && evidence.some(({ observed }) => observed)) warnOfDrift(session, policy, tree);
  return {
    outcome: "done",
    subject,
    evidence,
    artifacts: artifacts.length > 0 ? artifacts : undefined,
    reproduces: options.reproduces || undefined,
  };
}

const UNHELD_REMEDIES = {
  submodule: "commit them in the submodule, or undo them",
  "skip-worktree": "to claim them: git update-index --no-skip-worktree FILE",
  "assume-unchanged": "to claim them: git update-index --no-assume-unchanged FILE",
};

/** The evidence would pass with them here, and fail without them for the verifier. */
function refuseUnheldEdits({ repo }: Session): void {
  const edits = unheldEdits(repo);
  if (edits.length === 0) return;
  const named = edits.map(({ path, under }) => `${path} (${under})`);
  throw refused(
    "unheld-edits",
    `a claim cannot hold the edits to ${listOf(named, 20)}`,
    [...new Set(edits.map(({ under }) => UNHELD_REMEDIES[under]))].join("\n"),
    "to leave them out: git add the rest, and claim with --staged",
  );
}

/** Test runners leave caches, snapshots and lockfiles, and a commit that takes them in is not the claimed code. */
function warnOfDrift(session: Session, policy: Policy, claimed: string): void {
  const paths = glance(session, (now) =>
    changedPaths(now.repo, claimed, currentTree(now, policy, "work-tree"), policy.notCode),
  );
  if (paths.length === 0) return;
  session.say(`warning: ${listOf(paths)} changed while the evidence ran, and the claim is about the code before that`);
  session.say("hint: leave that out of the commit, or claim again");
}

const notDoneHint = (title: string): string => `not done? ${claimLine(title, '--blocked "<what is missing>"')}`;

function commandsOf(policy: Policy, { title, check = [], run = [], artifact = [] }: ClaimOptions): Command[] {
  const retry = claimLine(title, suggestedEvidence(policy));
  if (check.length + run.length + artifact.length === 0) {
    throw refused("no-evidence", "a claim that work is done needs evidence", retry, notDoneHint(title));
  }
  const commands = [
    ...[...new Set(check)].map((name) => commandOfCheck(namedCheck(policy, name))),
    ...[...new Set(run)].map((text) => commandFor(policy, { run: text })),
  ];
  for (const command of commands) refuseHollow(command.run, notDoneHint(title));
  return commands;
}

export function namedCheck({ checks }: Policy, name: string): Check {
  const check = checks.get(name);
  if (check) return check;
  const hint =
    checks.size > 0
      ? `it has ${listOf([...checks.keys()], 20)}`
      : `add it under checks in ${POLICY_FILE}, which git loop init creates, or give a command with --run`;
  throw badInput("unknown-check", `the policy has no check named "${clip(name, 100)}"`, hint);
}

export function refuseHollow(run: string, ...moreHints: string[]): void {
  if (!cannotFail(run)) return;
  const hint = "give a command whose exit status depends on the work";
  throw refused("cannot-fail", `"${clip(run, 100)}" cannot fail, so it proves nothing`, hint, ...moreHints);
}

async function observe(
  session: Session,
  policy: Policy,
  command: Command,
  options: Offered,
  subject: Subject,
): Promise<Attempt> {
  const label = clip(labelOf(command), 100);
  const env = ownEnvironment(session.env);
  session.say(`running ${label}`);
  const ran = options.staged
    ? await inCleanCheckout(session, policy, subject, (workspace) => workspace.run(command, env))
    : await attemptInWorkTree(session, policy, command);
  const seen = ran.attempt;
  const { result, reason, failing, output } = seen;
  if (result === "pass") return seen;
  for (const line of failureLines(session, ran)) session.say(line);
  const setup = options.staged ? undefined : policy.config.setup;
  const unprepared = setup && notSetUp(session, label, setup, seen);
  if (unprepared) throw unprepared;
  if (result === "fail") await recordAttempt(session, options.title, options.closing, command, seen);
  const lacksLibrary = setup && keptOutput(session.repo, output)?.some((line) => NO_LIBRARY.test(line));
  throw refused(
    "evidence-failed",
    `${label} did not pass: ${reason}${failing ? ` (${listOf(failing)})` : ""}`,
    `${lacksLibrary ? `${setupHint(setup)}\notherwise ` : ""}fix it and claim again; the claim was not stored`,
    notDoneHint(options.title),
  );
}

const NO_LIBRARY = /Cannot find (module|package)|ModuleNotFoundError|No such file or directory|cannot load such file/;

const setupHint = (setup: string): string => `if the policy's setup has not run in this work tree, run it: ${setup}`;

/** Running `setup` for the user could replace what they have installed. */
function notSetUp({ repo }: Session, label: string, setup: string, seen: Attempt): LoopError | undefined {
  const lacking = lackingCommand(seen, keptOutput(repo, seen.output) ?? [], repo.cwd, () => false);
  if (!lacking) return undefined;
  const message = `${label} could not run: ${clip(lacking, 100)} was not found`;
  return couldNot("not-set-up", message, setupHint(setup), "then claim again; the claim was not stored");
}

async function inCleanCheckout<T>(
  session: Session,
  policy: Policy,
  { tree }: Subject,
  work: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  const { Workspace } = await import("../environment/workspace.js");
  const workspace = new Workspace(
    (await import("../environment/own-work.js")).lending(session, policy),
    settingOf(policy),
    { tree, commit: resolveCommit(session.repo, "HEAD") },
    false,
  );
  return work(workspace).finally(() => workspace.dispose());
}

async function digestFile({ dir, repo }: Session, file: string): Promise<Artifact> {
  const path = resolve(dir, file);
  const hash = createHash("sha256");
  let bytes = 0;
  try {
    for await (const chunk of createReadStream(path)) {
      hash.update(chunk);
      bytes += chunk.length;
    }
  } catch (error) {
    throw badInput("unreadable", `cannot read the artifact ${file}: ${messageOf(error)}`, "give the path of a file");
  }
  if (bytes === 0) throw refused("no-evidence", `the artifact ${file} is empty`, "attach a file that holds the work");
  // A path outside the repository would put this machine's layout in the ledger.
  return { path: relative(repo.cwd, path).replace(/^\.\.[/\\](.*[/\\])?/, ""), digest: hash.digest("hex"), bytes };
}

export default verb({
  name: "claim",
  summary: "say that work is done, with evidence, or that it is blocked",
  details:
    "Takes a snapshot of the work tree, runs the evidence from the top of the repository, and stores the claim " +
    "only if it passes. Claim before you commit: the commit-msg hook then links the two.",
  takes,
  args: ["title"],
  examples: [
    'claim "Fix the refresh race" --check test',
    'claim "Fix the refresh race" --blocked "no staging credentials"',
  ],
  interruptible: true,
  run: claim,
  text: written,
  mcp: {
    effect: "runs",
    description:
      "Say that work is done, with evidence, or that it is blocked. Call it after your last edit and before you commit. " +
      "It takes a snapshot of the work tree, runs the evidence, and stores the claim only if that passes; someone else " +
      "verifies it later. If the work is not done, give `blocked` and no evidence: that is always accepted and costs " +
      "nothing, while a false claim counts against you. If the answer has a `job`, the evidence is still running: call `wait`.",
  },
});

// What would spoil the night, said before the first agent is paid.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Driver } from "../../drivers/driver.js";
import type { Roster } from "../../drivers/roster.js";
import { adviceFor } from "../../environment/advice.js";
import { findSandbox } from "../../environment/sandbox/find.js";
import type { Lender } from "../../environment/setting.js";
import { couldNot, type LoopError } from "../../errors.js";
import { outputLines } from "../../evidence/failure.js";
import { keptOutput } from "../../evidence/output.js";
import { changedPaths } from "../../git/diff.js";
import { describeObjects } from "../../git/objects.js";
import { currentBranch, mergeBase, resolveCommit } from "../../git/refs.js";
import type { Check } from "../../policy/policy.js";
import { failureText } from "../../rules/commands.js";
import type { Request } from "../../rules/requests/family.js";
import { checkResultOf } from "../../rules/run/blame.js";
import { listOf, plural, shellWord } from "../../text/plain.js";
import type { Landing } from "../delivery/landing.js";
import { checksOn } from "../delivery/verify.js";

/** Trying the base can take minutes, and a client that is not installed can be named at once. */
export function requireInstalled({ session }: Landing, { name, client, command }: Driver): void {
  const [program = ""] = command.split(" ");
  if (!client || session.env.PATH?.split(delimiter).some((dir) => existsSync(join(dir, program)))) return;
  throw couldNot(
    "bad-login",
    `${name} cannot work: ${program} was not found on PATH`,
    `install ${client} and log in, and then run this again; no attempt was spent`,
  );
}

/** Runs the checks on the base. Returns why no work could be proved there, if that is so. */
export async function baseProblem(landing: Landing, tip: string): Promise<LoopError | undefined> {
  const { checks, config } = landing.policy;
  const all = [...checks.values()];
  if (!config.services) return problemAmong(landing, tip, all);
  // Every check would wait in turn for a service that never gets ready.
  return (await problemAmong(landing, tip, all.slice(0, 1))) ?? problemAmong(landing, tip, all.slice(1));
}

async function problemAmong(landing: Landing, tip: string, checks: Check[]): Promise<LoopError | undefined> {
  const { session, policy, defaultBranch } = landing;
  for (const [check, result] of await checksOn(landing, tip, checks)) {
    const { passes, failing } = checkResultOf(result);
    const attempt = result.attempts.at(-1);
    if (passes) continue;
    const output = keptOutput(session.repo, attempt?.output)?.join("\n") ?? "";
    const copied = (session as Lender).copiedFor?.({ tree: tip });
    const advice = adviceFor(session.repo, policy, copied, { attempt, output });
    if (failing.length > 0) {
      session.say(`warning: ${check} already fails on ${defaultBranch}: ${listOf(failing, 3)}`);
      session.say("hint: work that fixes some of that lands now; the rest is kept, and lands once it passes");
      for (const hint of advice) session.say(`hint: ${hint}`);
      continue;
    }
    const lines = outputLines(session, attempt?.output);
    return couldNot(
      "base-fails",
      [
        `${check} fails on ${defaultBranch}, before any agent has started`,
        `  ${failureText({ ...attempt, run: check })}`,
        ...lines,
      ].join("\n"),
      [...advice, "make it pass in a fresh checkout, and run this again"].join("\n"),
      "to have an agent do that, make a request for it and name it: git loop run ID",
    );
  }
  return undefined;
}

/** Agents start from the tip, and the person who wrote the requests may have had more before them. */
export function warnOfUnseenFiles(
  { session, defaultBranch, into, asPulls }: Landing,
  tip: string,
  requests: Request[],
): void {
  const { repo, say } = session;
  const [branch, head] = [currentBranch(repo), resolveCommit(repo, "HEAD")];
  if (!repo.workTree || !head || requests.length === 0) return;
  if (asPulls && branch === defaultBranch && mergeBase(repo, tip, head) !== head) {
    say(`warning: agents will not see the commits of ${defaultBranch} that you have not pushed`);
    return;
  }
  const fork = branch === defaultBranch || branch === into ? head : mergeBase(repo, tip, head);
  const paths = fork && fork !== head ? changedPaths(repo, fork, head, []) : [];
  if (paths.length > 0) {
    say(`warning: agents will not see what ${branch ?? "HEAD"} has and ${defaultBranch} lacks: ${listOf(paths, 3)}`);
    say(`hint: merge it first${branch && !asPulls ? `, or work on it with --into ${shellWord(branch)}` : ""}`);
    return;
  }
  const words = requests.flatMap(
    ({ body }) => `${body.title} ${body.description ?? ""}`.match(/(?<![\w./-])\w[\w./-]*\.\w+/g) ?? [],
  );
  const named = [...new Set(words)].filter((path) => !path.includes("..") && existsSync(join(repo.cwd, path)));
  const held = describeObjects(
    repo,
    named.map((path) => `${tip}:${path}`),
  );
  const unseen = named.filter((_, at) => !held[at]);
  if (unseen.length === 0) return;
  say(`warning: agents will not see ${plural(unseen.length, "file")} that the requests name: ${listOf(unseen, 3)}`);
  say(`hint: commit ${unseen.length === 1 ? "it" : "them"} on ${defaultBranch} first`);
}

/** Only a sandbox keeps a worker from files that its user can read. */
export function warnIfNotHeldOut({ session, policy }: Landing, { judges }: Roster): void {
  const hasSandbox = policy.config.sandbox?.mode !== "off" && findSandbox(session.env).kind !== "none";
  if (judges.examiner && !hasSandbox)
    session.say(
      "warning: without a sandbox, a worker that goes looking outside its work tree can find its exam (git loop doctor)",
    );
}

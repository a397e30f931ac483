import { join } from "node:path";
import { examineSandbox } from "../environment/sandbox/examine.js";
import { couldNot, toLoopError } from "../errors.js";
import type { ForgeOptions } from "../forges/login.js";
import { resolve, resolveCommit } from "../git/refs.js";
import { remoteTip, remoteUrl } from "../git/remote.js";
import { requireRecentGit } from "../git/run.js";
import { attributeOf, getConfig, hooksDir } from "../git/settings.js";
import { trackingRef } from "../ledger/transport.js";
import { POLICY_FILE, type Policy, policyFrom, RECORDS_DIR } from "../policy/policy.js";
import { keysOfActor } from "../rules/actors.js";
import { runVerifier } from "../rules/requests/verifier.js";
import { first } from "../rules/world.js";
import { currentWriter, requireOwnKey, signingKey } from "../session/actor.js";
import { configAt, policyFileIn } from "../session/policy-files.js";
import { withOwnChecks } from "../session/policy-in-force.js";
import { loadPolicy } from "../session/read.js";
import type { Session } from "../session/session.js";
import { listOf, shortId } from "../text/plain.js";
import { examineClients } from "./doctor-clients.js";
import { examineForge } from "./doctor-forge.js";
import { bytesOf, entryAt } from "./edits/files.js";
import { scriptsDir } from "./git/hook-files.js";
import { whyNotFiring } from "./git/probe.js";
import { CLIENT_HOOKS, SERVER_HOOKS } from "./git/scripts.js";

export interface Diagnosis {
  /** No check failed. Warnings do not count. */
  ok: boolean;
  checks: Examined[];
}

export interface Examined {
  name: string;
  status: "ok" | "warn" | "fail";
  message: string;
  /** The remedy, one a line, unless the status is ok. */
  hint?: string;
}

export type Finding = Omit<Examined, "name">;

const ok = (message: string): Finding => ({ status: "ok", message });
const warn = (message: string, hint: string): Finding => ({ status: "warn", message, hint });
const fail = (message: string, hint: string): Finding => ({ status: "fail", message, hint });

const REMOTE_MS = 15_000;

/** Examines the set-up of a clone, or of a server when the repository is bare. It writes no record and moves no ref. */
export async function doctor(session: Session, options: ForgeOptions = {}): Promise<Diagnosis> {
  requireRecentGit(session.repo);
  const { workTree } = session.repo;
  const policy = await loadPolicy(session).catch(() => policyFrom({}));
  const examinations: Record<string, () => Finding | Promise<Finding>> = {
    policy: () => examinePolicy(session),
    ...Object.fromEntries(
      (workTree ? CLIENT_HOOKS : SERVER_HOOKS).map((name) => [name, () => examineHook(session, name)]),
    ),
    ...(workTree && {
      "merge-driver": () => examineDriver(session, workTree),
      remote: () => examineRemote(session, policy),
      ...examineForge(session, policy, options),
      key: () => examineKey(session, policy),
      ...(runVerifier(policy, undefined, []).problem && { runner: () => examineRunner(session, policy) }),
      sandbox: () => examineSandbox(session, policy),
      ...examineClients(session, workTree),
    }),
    index: () => examineIndex(session),
  };
  const checks: Examined[] = [];
  for (const [name, examine] of Object.entries(examinations)) {
    try {
      checks.push({ name, ...(await examine()) });
    } catch (error) {
      const { message, hint } = toLoopError(error);
      checks.push({ name, ...fail(message, hint) });
    }
  }
  return { ok: checks.every(({ status }) => status !== "fail"), checks };
}

async function examinePolicy(session: Session): Promise<Finding> {
  const { repo } = session;
  const { checks, config, doubt } = await withOwnChecks(session, await loadPolicy(session));
  if (doubt) return fail(doubt.message, doubt.hint);
  const head = resolveCommit(repo, "HEAD");
  const committed = head !== undefined && (await configAt(session, head)) !== undefined;
  if (!committed && !repo.workTree) return warn("HEAD has no policy, so the defaults apply", `push a ${POLICY_FILE}`);
  if (!committed && !policyFileIn(repo.cwd)) return fail(`there is no ${POLICY_FILE}`, "git loop init");
  if (!committed)
    return warn("it is valid, and not committed: other clones and CI cannot see it", "git add .loopstate, and commit");
  if (checks.size === 0) return warn("it names no check", `add your test command under checks in ${POLICY_FILE}`);
  return ok(`checks: ${listOf([...checks.keys()])}${config.mode === "observe" ? "; hooks only warn" : ""}`);
}

function examineHook(session: Session, name: string): Finding {
  const { repo, env } = session;
  const problem = whyNotFiring(session, name);
  if (!problem) return ok("git ran it, and git loop answered");
  if (env.HUSKY === "0" || env.LEFTHOOK === "0") return fail(problem, "unset HUSKY and LEFTHOOK: 0 turns hooks off");
  const generated = hooksDir(repo).endsWith("_") && scriptsDir(repo) !== hooksDir(repo);
  if (generated && !entryAt(join(hooksDir(repo), name))) return fail(problem, "npx husky, and then git loop init");
  const install = repo.workTree ? "git loop init" : "git loop setup server";
  return fail(problem, problem.startsWith("it starts") ? "remove or upgrade the other git-loop on PATH" : install);
}

function examineDriver({ repo }: Session, workTree: string): Finding {
  const selected = attributeOf(repo, `${RECORDS_DIR}/any.jsonl`, "merge");
  if (selected !== "loop" || !getConfig(repo, "merge.loop.driver")?.includes("hook merge-driver")) {
    const effect = selected === "union" ? "keep every line, and record no correction" : "can conflict";
    return fail(`it is not set up in this clone: merges of record files ${effect}`, "git loop init");
  }
  if (!/\.loopstate\/records\/\S*\s+merge=union/.test(bytesOf(join(workTree, ".gitattributes")) ?? "")) {
    return fail(".gitattributes lacks merge=union, so record files can conflict in other clones", "git loop init");
  }
  return ok("record files merge through git loop");
}

async function examineRemote({ repo, ledger }: Session, { sync, config }: Policy): Promise<Finding> {
  const { remote, ref } = sync;
  // A URL in the policy can hold a password.
  const name = /[/:]/.test(remote) ? "sync.remote" : remote;
  if (!/[/:.]/.test(remote) && !remoteUrl(repo, remote)) {
    const report = config.sync?.remote ? fail : warn;
    return report(`there is no remote named ${name}, so records stay in this clone`, `git remote add ${name} <url>`);
  }
  const { status, stderr, tip } = await remoteTip(repo, remote, ref, { unattendedMs: REMOTE_MS });
  if (status !== 0) {
    throw couldNot(
      "unreachable",
      `${name} cannot be reached without a prompt: ${stderr.split("\n")[0]}`,
      "check the network and git remote -v; hooks need an ssh agent or a credential helper, git loop sync does not",
    );
  }
  if (tip === ledger.tip())
    return ok(tip ? `${name} has the same records` : `${name} answers; there are no records yet`);
  const unfetched = tip && tip !== resolve(repo, trackingRef(sync));
  return warn(
    unfetched ? `${name}'s ledger has moved since the last sync` : `${name} lacks some records`,
    "git loop sync",
  );
}

function examineKey(session: Session, policy: Policy): Finding {
  const writer = currentWriter(session, policy);
  const { name } = writer.actor;
  requireOwnKey(policy, writer);
  if (!writer.key) return ok(`${name} writes unsigned, as the policy allows`);
  if (keysOfActor(policy, name).length > 0) return ok(`${name} signs with a key that the policy lists`);
  return warn(
    `${name} signs with a key that the policy does not list`,
    `add ${writer.key.publicKey} to actors.${name}.keys`,
  );
}

function examineRunner(session: Session, policy: Policy): Finding {
  const key = signingKey(session)?.publicKey;
  const { name, problem } = runVerifier(policy, key, [session.as, session.env.LOOP_ACTOR]);
  if (!problem) return ok(`run and land verify as ${name}`);
  // The key is best kept out of the everyday environment.
  if (problem.code === "no-key" && !key) return ok(`run and land need ${name}'s key in LOOP_KEY_FILE`);
  return warn(problem.message, problem.hints.join("\n"));
}

function examineIndex({ repo, ledger }: Session): Finding {
  // Reading brings the index level with the ledger, and rebuilds it if it is damaged.
  first(ledger.records().newest(), 1);
  if (!repo.writable)
    return warn("the git directory is read-only, so writes go to record files", "commit them with your code");
  const tip = ledger.tip();
  return ok(tip ? `level with the ledger at ${shortId(tip)}` : "there are no records yet");
}

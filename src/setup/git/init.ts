import { basename, dirname } from "node:path";
import { badInput, couldNot, toLoopError } from "../../errors.js";
import { sync } from "../../exchange/sync.js";
import { remoteUrl } from "../../git/remote.js";
import { requireWritable } from "../../git/repo.js";
import { requireRecentGit } from "../../git/run.js";
import { POLICY_FILE, type Policy, STDOUT } from "../../policy/policy.js";
import { configInWorkTree, policyFileIn } from "../../session/policy-files.js";
import { withOwnChecks } from "../../session/policy-in-force.js";
import { loadPolicy } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { lineEndOf } from "../edits/files.js";
import { Plan } from "../edits/plan.js";
import { installHooks } from "./hook-files.js";
import { selectDriver } from "./merge-driver.js";
import { projectsIn } from "./project.js";
import { proposePolicy } from "./propose.js";
import { CLIENT_HOOKS } from "./scripts.js";

export interface InitOptions {
  /** Set the policy's `mode`, so that hooks warn and never refuse. */
  observe?: boolean;
}

export interface Initialized {
  policy: "created" | "changed" | "kept";
  mode: "enforce" | "observe";
  /** The names of the policy's checks. */
  checks: string[];
  hooks: string[];
  /** The files that this call wrote. A second call writes none. */
  changed: string[];
  /** Ledger commits that came from the remote. */
  fetched: number;
}

const IGNORE_FILE = ".loopstate/.gitignore";
const FETCH_MS = 30_000;

/** Sets a clone up: the policy if there is none, the hooks, the merge driver, and the remote's records. */
export async function init(session: Session, { observe = false }: InitOptions = {}): Promise<Initialized> {
  const { repo } = session;
  const { workTree } = repo;
  if (!workTree)
    throw couldNot("no-work-tree", "init needs a work tree", "in a bare repository, run: git loop setup server");
  requireRecentGit(repo);
  requireWritable(repo);
  const plan = new Plan(repo);
  // Git follows none of these.
  const link = [dirname(POLICY_FILE), IGNORE_FILE, ".gitattributes"].find((file) => plan.at(file)?.link);
  if (link) throw badInput("symbolic-link", `${link} is a symbolic link`, "replace it with what it points to");

  const existed = (await configInWorkTree(session)) !== undefined;
  const switches = existed && (await loadPolicy(session)).config.mode !== "observe" && observe;
  if (!existed) createPolicy(plan, workTree, observe, session.say);
  if (switches) await setObserving(plan, policyFileIn(workTree) ?? POLICY_FILE);
  selectDriver(plan);
  installHooks(plan, CLIENT_HOOKS, session.say);
  const changed = plan.apply();
  const policy = await withOwnChecks(session, await loadPolicy(session));
  return {
    policy: existed ? (switches ? "changed" : "kept") : "created",
    mode: policy.config.mode ?? "enforce",
    checks: [...policy.checks.keys()],
    hooks: [...CLIENT_HOOKS],
    changed,
    fetched: await fetchLedger(session, policy),
  };
}

function createPolicy(plan: Plan, workTree: string, observe: boolean, say: Session["say"]): void {
  const projects = projectsIn(workTree, say);
  plan.putText(POLICY_FILE, proposePolicy(projects, observe));
  for (const { tool, test, lacks = [] } of projects) {
    for (const lack of lacks) say(`warning: ${tool}: ${lack}; see docs/evidence.md`);
    if (test?.report && test.report !== STDOUT) plan.addLine(IGNORE_FILE, basename(test.report).replace(/^\w+/, "*"));
  }
}

async function setObserving(plan: Plan, file: string): Promise<void> {
  const text = plan.text(file);
  const document = (await import("yaml")).parseDocument(text);
  document.set("mode", "observe");
  plan.putText(file, document.toString({ lineWidth: 0 }).replace(/\r?\n/g, lineEndOf(text)));
}

async function fetchLedger(session: Session, { sync: { remote } }: Policy): Promise<number> {
  if (!remoteUrl(session.repo, remote)) return 0;
  try {
    return (await sync(session, { fetchOnly: true, unattendedMs: FETCH_MS })).fetched;
  } catch (error) {
    session.say(`warning: ${toLoopError(error).message.split("\n")[0]}`);
    session.say("hint: fetch it later with git loop sync");
    return 0;
  }
}

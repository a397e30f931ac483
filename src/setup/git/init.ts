import { basename, dirname } from "node:path";
import { ignoredIn, LOCAL_SETTINGS } from "../../environment/advice.js";
import { badInput, couldNot, toLoopError } from "../../errors.js";
import { sync } from "../../exchange/sync.js";
import { remoteUrl } from "../../git/remote.js";
import { requireWritable } from "../../git/repo.js";
import { requireRecentGit } from "../../git/run.js";
import { POLICY_DIR, POLICY_FILE, type Policy } from "../../policy/policy.js";
import { configInWorkTree, policyFileIn } from "../../session/policy-files.js";
import { withOwnChecks } from "../../session/policy-in-force.js";
import { loadPolicy } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { listOf } from "../../text/plain.js";
import { lineEndOf } from "../edits/files.js";
import { Plan } from "../edits/plan.js";
import { filesIn, projectsIn } from "../projects/all.js";
import { proposePolicy } from "../projects/propose.js";
import { installHooks } from "./hook-files.js";
import { selectDriver } from "./merge-driver.js";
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
const NO_REPORT =
  "no report: a skipped or emptied test goes unseen, a break names no test, and a run of no tests passes";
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
  if (!existed) createPolicy(plan, session, observe);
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

function createPolicy(plan: Plan, { repo, say }: Session, observe: boolean): void {
  const files = filesIn(repo);
  const projects = projectsIn(files, say);
  const settings = files.has(".worktreeinclude") ? [] : ignoredIn(repo).filter((path) => LOCAL_SETTINGS.test(path));
  const compose = files.paths.find((path) => /^([^/]+\/)?(docker-)?compose([.-][\w-]+)?\.ya?ml$/.test(path));
  plan.putText(POLICY_FILE, proposePolicy(projects, { settings, compose }, observe));
  for (const { tool, test, writes = [] } of projects) {
    if (test && !test.report) say(`warning: ${tool}: ${NO_REPORT}; see docs/evidence.md`);
    const reports = test?.report?.startsWith(`${POLICY_DIR}/`) ? [basename(test.report).replace(/^\w+/, "*")] : [];
    for (const line of [...reports, ...writes]) plan.addLine(IGNORE_FILE, line);
    // In a workspace, each package writes a report of its own.
    const [, each] = /\*}?\/(\w+\.(?:junit\.xml|report\.json))$/.exec(test?.report ?? "") ?? [];
    if (each && !files.ignores(each) && !plan.at(".gitignore")?.link) plan.addLine(".gitignore", each);
  }
  if (settings.length > 0)
    say(
      `note: git ignores ${listOf(settings)}, which a fresh checkout lacks; if the checks need that, turn on copy in the policy`,
    );
  if (compose) say(`note: if the checks need what ${compose} starts, list it under services; see docs/environment.md`);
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

import { readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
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
import { decode } from "../../text/decode.js";
import { addLine, isLink, newlineOf, put } from "./files.js";
import { installHooks, shownPaths } from "./hook-files.js";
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

const FETCH_MS = 30_000;

/** Sets a clone up: the policy if there is none, the hooks, the merge driver, and the remote's records. */
export async function init(session: Session, { observe = false }: InitOptions = {}): Promise<Initialized> {
  const { repo } = session;
  const { workTree } = repo;
  if (!workTree)
    throw couldNot("no-work-tree", "init needs a work tree", "in a bare repository, run: git loop setup server");
  requireRecentGit(repo);
  requireWritable(repo);
  // A checked-out link could send a write anywhere on the machine.
  const link = [dirname(POLICY_FILE), ".loopstate/.gitignore", ".gitattributes"].find((file) =>
    isLink(join(workTree, file)),
  );
  if (link) throw badInput("symbolic-link", `${link} is a symbolic link`, "replace it with what it points to");

  const existed = (await configInWorkTree(session)) !== undefined;
  const written = existed ? await keepPolicy(session, workTree, observe) : createPolicy(session, workTree, observe);
  const policy = await withOwnChecks(session, await loadPolicy(session));
  const changed = [...written, ...selectDriver(repo, workTree), ...installHooks(session, CLIENT_HOOKS)];
  return {
    policy: existed ? (written.length > 0 ? "changed" : "kept") : "created",
    mode: policy.config.mode ?? "enforce",
    checks: [...policy.checks.keys()],
    hooks: [...CLIENT_HOOKS],
    changed: shownPaths(repo, changed),
    fetched: await fetchLedger(session, policy),
  };
}

function createPolicy({ say }: Session, workTree: string, observe: boolean): string[] {
  const path = join(workTree, POLICY_FILE);
  const projects = projectsIn(workTree, say);
  put(path, proposePolicy(projects, observe));
  const ignore = join(dirname(path), ".gitignore");
  for (const { tool, lacks = [] } of projects)
    for (const lack of lacks) say(`warning: ${tool}: ${lack}; see docs/evidence.md`);
  const reports = projects.flatMap(({ test }) =>
    test?.report && test.report !== STDOUT ? basename(test.report).replace(/^\w+/, "*") : [],
  );
  return reports.filter((pattern) => addLine(ignore, pattern)).length > 0 ? [path, ignore] : [path];
}

async function keepPolicy(session: Session, workTree: string, observe: boolean): Promise<string[]> {
  const { config } = await loadPolicy(session);
  if (!observe || config.mode === "observe") return [];
  const path = join(workTree, policyFileIn(workTree) ?? POLICY_FILE);
  if (isLink(path)) throw badInput("symbolic-link", `${POLICY_FILE} is a symbolic link`, "add mode: observe by hand");
  const text = decode(readFileSync(path), POLICY_FILE);
  const document = (await import("yaml")).parseDocument(text);
  document.set("mode", "observe");
  writeFileSync(path, document.toString({ lineWidth: 0 }).replace(/\r?\n/g, newlineOf(text)));
  return [path];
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

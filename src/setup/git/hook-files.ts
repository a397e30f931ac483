// Puts our hooks where git will find them, whoever else is there, and takes them out again.
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Repo } from "../../git/repo.js";
import { getConfig, hooksDir } from "../../git/settings.js";
import { asBytes, bytesOf, isExecutable, isInside } from "../edits/files.js";
import type { Plan } from "../edits/plan.js";
import { forward, forwardingDir } from "./forward.js";
import { isLefthookScript, joinLefthook, leaveLefthook } from "./lefthook.js";
import { CLIENT_HOOKS, callsRunner, ownDir, runner, runnerPath, SERVER_HOOKS } from "./scripts.js";
import { canSplice, splice, unsplice } from "./splice.js";
import { linkNeighbours, unwrap, wrap } from "./wrap.js";

/** What this clone did, so that it can be undone. Paths start from the git directory, which may move. */
interface Installed {
  hooks: string[];
  wrapped: string[];
  spliced: string[];
  created: string[];
  /** `core.hooksPath` before we took it: as it applied, and as this clone's own settings had it. */
  forwarded?: { shared: string; local?: string };
}

const notesPath = (repo: Repo): string => join(ownDir(repo), "installed.json");

function installed(repo: Repo): Installed {
  const none = { hooks: [], wrapped: [], spliced: [], created: [] };
  try {
    return { ...none, ...JSON.parse(Buffer.from(bytesOf(notesPath(repo)) ?? "", "latin1").toString()) };
  } catch {
    return none;
  }
}

/** Where the scripts that people write are. husky 9 points git at `.husky/_`, which it generates and which calls them. */
export function scriptsDir(repo: Repo): string {
  const dir = hooksDir(repo);
  const isHusky = basename(dir) === "_" && (basename(dirname(dir)) === ".husky" || existsSync(join(dir, "h")));
  const scripts = isHusky ? dirname(dir) : dir;
  return existsSync(scripts) ? realpathSync(scripts) : scripts;
}

const keepLf = (workTree: string, path: string): string =>
  asBytes(`/${relative(workTree, path).replaceAll("\\", "/").replaceAll(" ", "[[:space:]]")} text eol=lf`);

export function installHooks(plan: Plan, names: readonly string[], say: (line: string) => void): void {
  const { repo } = plan;
  const { commonDir, workTree } = repo;
  const notes = installed(repo);
  const note = (list: string[], path: string) =>
    list.includes(relative(commonDir, path)) || list.push(relative(commonDir, path));
  notes.hooks = [...new Set([...notes.hooks, ...names])];
  plan.put(runnerPath(repo), runner());
  const dir = scriptsDir(repo);
  const isHusky = basename(hooksDir(repo)) === "_";
  const spliceInto = (path: string) => {
    if (callsRunner(plan.bytes(path))) return;
    if (!plan.at(path)) note(notes.created, path);
    note(notes.spliced, path);
    splice(plan, path, basename(path));
  };
  // After the repository has moved, the setting still names the old place.
  const forwarding = notes.forwarded && dir.endsWith(relative(commonDir, forwardingDir(repo)));
  // A line would switch on a script that git now skips, and husky alone runs those that are not executable.
  const takesLine = (path: string) => canSplice(plan, path) && (!plan.at(path) || isExecutable(path) || isHusky);
  const paths = names.map((name) => join(dir, name));

  if (!forwarding && isInside(commonDir, dir)) {
    note(notes.wrapped, dir);
    for (const path of paths) {
      if (isLefthookScript(plan.bytes(path)) && canSplice(plan, path)) spliceInto(path);
      else wrap(plan, dir, basename(path));
    }
    linkNeighbours(plan, dir);
  } else if (!forwarding && workTree && isInside(workTree, dir) && paths.every(takesLine)) {
    for (const path of paths) {
      // With CRLF, the interpreter line names no program. husky does not use that line.
      if (!isHusky && !plan.at(path)) plan.addLine(".gitattributes", keepLf(workTree, path));
      spliceInto(path);
    }
  } else {
    if (!forwarding || !notes.forwarded) {
      const shared = getConfig(repo, "core.hooksPath", "--type=path") ?? hooksDir(repo);
      notes.forwarded = { shared, local: getConfig(repo, "core.hooksPath", "--local") };
    }
    forward(plan, notes.forwarded.shared, notes.hooks);
  }
  if (workTree) joinLefthook(plan, say);
  plan.put(notesPath(repo), asBytes(JSON.stringify(notes)), { quietly: true });
}

export function removeHooks(plan: Plan, say: (line: string) => void): void {
  const { repo } = plan;
  const { commonDir, workTree } = repo;
  const notes = installed(repo);
  const at = (path: string) => resolve(commonDir, path);
  for (const path of notes.spliced) unsplice(plan, at(path));
  for (const path of notes.created.map(at).filter((file) => plan.bytes(file)?.trim() === "#!/bin/sh")) {
    plan.remove(path, { alone: true });
    if (workTree) plan.removeLine(".gitattributes", keepLf(workTree, path));
  }
  for (const dir of new Set(["hooks", ...notes.wrapped].map(at))) {
    unwrap(plan, dir, [...CLIENT_HOOKS, ...SERVER_HOOKS], say);
  }
  if (getConfig(repo, "core.hooksPath", "--local")?.endsWith(relative(commonDir, forwardingDir(repo)))) {
    plan.config("core.hooksPath", notes.forwarded?.local);
  }
  if (workTree) leaveLefthook(plan);
  plan.remove(ownDir(repo));
}

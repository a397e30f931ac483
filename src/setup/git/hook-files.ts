// Puts our hooks where git will find them, whoever else is there, and takes them out again.
import { existsSync, realpathSync, rmSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Repo } from "../../git/repo.js";
import { getConfig, hooksDir, setConfig } from "../../git/settings.js";
import type { Session } from "../../session/session.js";
import { addLine, asBytes, bytesOf, isExecutable, isInside, isPresent, put, removeLine } from "./files.js";
import { forward, forwardingDir } from "./forward.js";
import { isLefthookScript, joinLefthook, leaveLefthook } from "./lefthook.js";
import { CLIENT_HOOKS, ownDir, runner, runnerPath, SERVER_HOOKS } from "./scripts.js";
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

/** Returns the files that changed. */
export function installHooks({ repo, say }: Session, names: readonly string[]): string[] {
  const { commonDir, workTree } = repo;
  const notes = installed(repo);
  const note = (list: string[], path: string) =>
    list.includes(relative(commonDir, path)) || list.push(relative(commonDir, path));
  notes.hooks = [...new Set([...notes.hooks, ...names])];
  const changed = put(runnerPath(repo), runner()) ? [runnerPath(repo)] : [];
  const dir = scriptsDir(repo);
  const spliceInto = (name: string) => {
    const path = join(dir, name);
    if (!isPresent(path)) note(notes.created, path);
    if (!splice(path, name)) return;
    note(notes.spliced, path);
    changed.push(path);
  };
  // After the repository has moved, the setting still names the old place.
  const forwarding = notes.forwarded && dir.endsWith(relative(commonDir, forwardingDir(repo)));
  // A line would switch on a script that git now skips, and husky alone runs those that are not executable.
  const takesLine = (path: string) =>
    canSplice(path) && (!isPresent(path) || isExecutable(path) || basename(hooksDir(repo)) === "_");

  try {
    if (!forwarding && isInside(commonDir, dir)) {
      note(notes.wrapped, dir);
      for (const name of names) {
        if (isLefthookScript(join(dir, name)) && canSplice(join(dir, name))) spliceInto(name);
        else if (wrap(repo, dir, name)) changed.push(join(dir, name));
      }
      linkNeighbours(dir);
    } else if (
      !forwarding &&
      workTree &&
      isInside(workTree, dir) &&
      names.every((name) => takesLine(join(dir, name)))
    ) {
      const fresh = names.map((name) => join(dir, name)).filter((path) => !isPresent(path));
      names.forEach(spliceInto);
      // With CRLF, the interpreter line names no program. husky does not use that line.
      const attributes = join(workTree, ".gitattributes");
      for (const path of basename(hooksDir(repo)) === "_" ? [] : fresh) {
        if (addLine(attributes, keepLf(workTree, path))) changed.push(attributes);
      }
    } else {
      if (!forwarding || !notes.forwarded) {
        const shared = getConfig(repo, "core.hooksPath", "--type=path") ?? hooksDir(repo);
        notes.forwarded = { shared, local: getConfig(repo, "core.hooksPath", "--local") };
      }
      if (forward(repo, notes.forwarded.shared, notes.hooks)) changed.push(forwardingDir(repo));
      if (setConfig(repo, "core.hooksPath", forwardingDir(repo))) changed.push(join(commonDir, "config"));
    }
    const settings = workTree && joinLefthook(repo, workTree, say);
    return settings ? [...changed, settings] : changed;
  } finally {
    put(notesPath(repo), asBytes(JSON.stringify(notes)));
  }
}

/** Returns the files that changed. */
export function removeHooks({ repo, say }: Session): string[] {
  const { commonDir, workTree } = repo;
  const notes = installed(repo);
  const at = (path: string) => resolve(commonDir, path);
  const changed = notes.spliced.map(at).filter(unsplice);
  for (const path of notes.created.map(at).filter((file) => bytesOf(file)?.trim() === "#!/bin/sh")) {
    rmSync(path);
    if (workTree && removeLine(join(workTree, ".gitattributes"), keepLf(workTree, path)))
      changed.push(join(workTree, ".gitattributes"));
  }
  for (const dir of new Set(["hooks", ...notes.wrapped].map(at))) {
    changed.push(...unwrap(dir, [...CLIENT_HOOKS, ...SERVER_HOOKS], say));
  }
  if (getConfig(repo, "core.hooksPath", "--local")?.endsWith(relative(commonDir, forwardingDir(repo)))) {
    setConfig(repo, "core.hooksPath", notes.forwarded?.local);
    changed.push(join(commonDir, "config"));
  }
  if (workTree) changed.push(...leaveLefthook(repo, workTree));
  if (existsSync(ownDir(repo))) changed.push(ownDir(repo));
  rmSync(ownDir(repo), { recursive: true, force: true });
  return changed;
}

/** Paths as people know them: from the top of the work tree where they are inside it, and each once. */
export const shownPaths = ({ cwd }: Repo, paths: readonly string[]): string[] => [
  ...new Set(paths.map((path) => (isInside(cwd, resolve(cwd, path)) ? relative(cwd, resolve(cwd, path)) : path))),
];

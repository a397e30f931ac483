import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { badInput, refused } from "../../errors.js";
import { requireWorkTree } from "../../git/repo.js";
import { POLICY_FILE, type Policy } from "../../policy/policy.js";
import { keysOfActor } from "../../rules/actors.js";
import { loadPolicy } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { leadsOutside, refuseOutside } from "../../setup/links-out.js";
import { removeWithEmptyParents } from "../../setup/remove-file.js";
import type { ForgeName } from "../forge.js";
import { giteaTemplate } from "./gitea.js";
import { githubTemplate } from "./github.js";
import { gitlabTemplate } from "./gitlab.js";
import { readManaged, stamped } from "./managed.js";
import { findSource, TARBALL } from "./package.js";
import type { Template } from "./template.js";

export interface CiOptions {
  package?: string;
  shards?: number;
  /** Replace files that were edited. */
  force?: boolean;
}

export interface CiSetup {
  changed: string[];
  /** What is left for a person to do, in order. */
  next: string[];
}

const TEMPLATES: Record<ForgeName, Template> = { github: githubTemplate, gitlab: gitlabTemplate, gitea: giteaTemplate };
const KEY_FILE = "~/git-loop-ci.key";
const MAX_SHARDS = 200;

/** Writes all of a forge's files, or none. */
export async function setUpCi(session: Session, forge: ForgeName, options: CiOptions = {}): Promise<CiSetup> {
  const workTree = requireWorkTree(session.repo);
  const template = TEMPLATES[forge];
  const policy = await loadPolicy(session);
  for (const path of [...Object.keys(template.files), ...(template.linkedFrom ? [template.linkedFrom] : [])])
    refuseOutside(workTree, path);
  const files = Object.entries(template.files).map(([path, make]) => ({
    path,
    make,
    held: readManaged(join(workTree, path)),
  }));
  const edited = files.filter(({ held }) => held?.edited).map(({ path }) => path);
  if (edited.length > 0 && !options.force) {
    throw refused(
      "edited",
      `your edits to ${edited.join(" and ")} would be lost, so nothing was written`,
      `commit them, run git loop setup ${forge} --force, and take them back with git checkout -p`,
    );
  }
  const earlier = files.find(({ held }) => held?.settings)?.held?.settings;
  const shards = options.shards ?? earlier?.shards ?? Math.min(Math.max(policy.checks.size, 1), 4);
  if (shards < 1 || shards > MAX_SHARDS) {
    throw badInput("usage", `--shards is from 1 to ${MAX_SHARDS}`, `git loop setup ${forge} --shards 2`);
  }
  const { tarball, ...source } = findSource(session, workTree, options.package, earlier?.package);
  const settings = { ...source, shards };

  const writes = new Map<string, string | Buffer>();
  for (const { path, make, held } of files) {
    const text = stamped(forge, settings, make(settings, workTree));
    if (text !== held?.text) writes.set(path, text);
  }
  const tarballPath = join(workTree, TARBALL);
  if (tarball && !(existsSync(tarballPath) && readFileSync(tarballPath).equals(tarball))) writes.set(TARBALL, tarball);
  if (writes.has(TARBALL)) refuseOutside(workTree, TARBALL);
  for (const [path, content] of writes) {
    mkdirSync(dirname(join(workTree, path)), { recursive: true });
    writeFileSync(join(workTree, path), content);
  }
  const changed = [...writes.keys(), ...(template.link?.(workTree) ?? [])];
  return { changed, next: nextSteps(template, policy, workTree, settings.package === TARBALL) };
}

function nextSteps(template: Template, policy: Policy, workTree: string, hasTarball: boolean): string[] {
  const { secrets, afterwards } = template.nextSteps(KEY_FILE, workTree);
  const key = [
    `Make CI's signing key, which prints its public key:\ngit loop keygen --out ${KEY_FILE}`,
    `Let only that key verify, in ${POLICY_FILE}:\nactors:\n  ci: { kind: ci, may: [verify], keys: ["<the public key>"] }`,
  ];
  return [
    ...(policy.checks.size === 0 ? [`Name a check in ${POLICY_FILE}:\nchecks:\n  test: { run: npm test }`] : []),
    ...(keysOfActor(policy, "ci").length === 0 ? key : []),
    ...secrets,
    "Delete the key's file, so that no agent on this machine can sign as CI.",
    // Many projects ignore *.tgz.
    `Commit these files and the policy, and get them onto the default branch.${hasTarball ? `\ngit add --force ${TARBALL}` : ""}`,
    ...afterwards,
  ];
}

/** Removes the files that nobody has edited, and returns their paths. */
export function removeCi(session: Session, forge: ForgeName): string[] {
  const { workTree } = session.repo;
  if (!workTree) return [];
  const template = TEMPLATES[forge];
  const oursOf = ({ files }: Template) =>
    Object.keys(files).flatMap((path) => {
      const held = leadsOutside(workTree, path) ? undefined : readManaged(join(workTree, path));
      return held?.settings ? [{ path, edited: held.edited, source: held.settings.package }] : [];
    });
  const ours = oursOf(template);
  const removed = ours.filter(({ edited }) => !edited).map(({ path }) => path);
  for (const { path } of ours.filter(({ edited }) => edited)) session.say(`kept ${path}, which was edited`);
  if (removed.length === 0) return [];
  for (const path of removed) removeWithEmptyParents(workTree, path);
  const stillUsed = Object.values(TEMPLATES).some((each) => oursOf(each).some(({ source }) => source === TARBALL));
  if (!stillUsed && existsSync(join(workTree, TARBALL)) && !leadsOutside(workTree, TARBALL)) {
    removeWithEmptyParents(workTree, TARBALL);
    removed.push(TARBALL);
  }
  if (template.linkedFrom && leadsOutside(workTree, template.linkedFrom)) return removed;
  return [...removed, ...(template.unlink?.(workTree) ?? [])];
}

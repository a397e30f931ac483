// A forge's pipeline files. Each starts with its settings and a checksum, which tells whether anyone has edited it.
import { badInput, refused } from "../errors.js";
import { FORGES, type ForgeName } from "../forges/all.js";
import type { Pipeline } from "../forges/shared/forge.js";
import type { Settings } from "../forges/shared/scripts.js";
import { requireWorkTree } from "../git/repo.js";
import { POLICY_FILE, type Policy } from "../policy/policy.js";
import { sha256 } from "../records/record.js";
import { keysOfActor } from "../rules/actors.js";
import { loadPolicy } from "../session/read.js";
import type { Session } from "../session/session.js";
import { decodeLoosely } from "../text/decode.js";
import { asBytes } from "./edits/files.js";
import { Plan } from "./edits/plan.js";
import { findSource, TARBALL } from "./package.js";

export interface CiOptions {
  package?: string;
  shards?: number;
  /** Replace files that were edited. */
  force?: boolean;
}

const KEY_FILE = "~/git-loop-ci.key";
const MAX_SHARDS = 200;

const HEADER = /^(# git loop setup \w+ --package (\S+) --shards (\d+)\n)# checksum (\w+).*\n/;

const checksum = (command: string, body: string): string => sha256(command + body).slice(0, 12);

function stamped(forge: string, settings: Settings, body: string): string {
  const command = `# git loop setup ${forge} --package ${settings.package} --shards ${settings.shards}\n`;
  return `${command}# checksum ${checksum(command, body)}: once you edit this file, setup and uninstall leave it alone\n${body}`;
}

/** `text` has LF line ends, whatever the checkout has. Only a file of ours has `settings`. */
const filesOf = (plan: Plan, { files }: Pipeline) =>
  Object.entries(files).map(([path, make]) => {
    const bytes = plan.mayEdit(path) ? plan.bytes(path) : undefined;
    const text = decodeLoosely(Buffer.from(bytes ?? "", "latin1")).replaceAll("\r\n", "\n");
    const [header = "", command = "", source, shards, sum] = HEADER.exec(text) ?? [];
    const edited = bytes !== undefined && sum !== checksum(command, text.slice(header.length));
    return { path, make, text, edited, settings: source ? { package: source, shards: Number(shards) } : undefined };
  });

export async function setUpCi(session: Session, forge: ForgeName, options: CiOptions = {}) {
  const workTree = requireWorkTree(session.repo);
  const { pipeline } = await FORGES[forge].pipeline();
  const policy = await loadPolicy(session);
  const plan = new Plan(session.repo);
  const files = filesOf(plan, pipeline);
  const edited = files.filter((file) => file.edited).map(({ path }) => path);
  if (edited.length > 0 && !options.force) {
    throw refused(
      "edited",
      `your edits to ${edited.join(" and ")} would be lost, so nothing was written`,
      `commit them, run git loop setup ${forge} --force, and take them back with git checkout -p`,
    );
  }
  const earlier = files.find(({ settings }) => settings)?.settings;
  const shards = options.shards ?? earlier?.shards ?? Math.min(Math.max(policy.checks.size, 1), 4);
  if (shards < 1 || shards > MAX_SHARDS) {
    throw badInput("usage", `--shards is from 1 to ${MAX_SHARDS}`, `git loop setup ${forge} --shards 2`);
  }
  const { tarball, ...source } = findSource(session, workTree, options.package, earlier?.package);
  const settings = { ...source, shards };

  for (const { path, make, text } of files) {
    const wanted = stamped(forge, settings, make(settings, plan));
    if (wanted !== text) plan.put(path, asBytes(wanted));
  }
  if (tarball) plan.put(TARBALL, tarball);
  const { include } = pipeline;
  if (include) plan.putText(include.file, include.edited(plan));
  const next = nextSteps(pipeline, policy, plan, settings.package === TARBALL);
  return { changed: plan.apply(), next };
}

function nextSteps(pipeline: Pipeline, policy: Policy, plan: Plan, hasTarball: boolean): string[] {
  const { secrets, afterwards } = pipeline.nextSteps(KEY_FILE, plan);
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
    "To use git loop run or land as well, give them a key of their own: git loop doctor prints the commands.",
  ];
}

/** Removes the files that nobody has edited, and the tarball once no file needs it. */
export async function removePipelines(plan: Plan, say: Session["say"]): Promise<void> {
  const all = [];
  for (const forge of Object.values(FORGES)) {
    const { pipeline } = await forge.pipeline();
    const ours = filesOf(plan, pipeline).filter(({ settings }) => settings);
    for (const { path, edited } of ours) {
      if (edited) say(`kept ${path}, which was edited`);
      else plan.remove(path);
    }
    const { include } = pipeline;
    if (include && ours.some(({ edited }) => !edited)) {
      for (const line of include.lines) plan.removeLine(include.file, line, { orFile: true });
    }
    all.push(...ours);
  }
  const isNeeded = all.some(({ edited, settings }) => edited && settings?.package === TARBALL);
  if (all.some(({ edited }) => !edited) && !isNeeded && plan.mayEdit(TARBALL)) plan.remove(TARBALL);
}

// Finds and reads the plan that `--from` names.

import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { git } from "../../git/run.js";
import { digestOf } from "../../records/record.js";
import { readFolder, readPlan, requireKnownKind } from "../../rules/plans/read.js";
import type { Plan } from "../../rules/plans/task.js";
import { readInput } from "../../session/input.js";
import { placeOf } from "../../session/request-events.js";
import type { Session } from "../../session/session.js";

export interface FoundPlan {
  plan: Plan;
  name: string;
  /** Tells its file from others, however the path was typed. Standard input and pipes have none. */
  file?: string;
  /** From the top of the work tree, where it is inside that. */
  path?: string;
  isTracked: boolean;
  /** A task that it lacks has been deleted. */
  isWhole: boolean;
}

export async function findPlan(session: Session, given: string): Promise<FoundPlan> {
  const { dir, repo } = session;
  requireKnownKind(given);
  // A shell may have opened /dev/stdin on a file, which is still no name for it.
  const stat =
    given === "-" || /^\/(dev|proc)\/(stdin|fd\/|self\/)/.test(given) || !existsSync(resolve(dir, given))
      ? undefined
      : statSync(resolve(dir, given));
  const isFolder = stat?.isDirectory() === true;
  const name = isFolder && existsSync(resolve(dir, given, "tasks")) ? join(given, "tasks") : given;
  const plan = isFolder ? await planInFolder(dir, name) : readPlan(await readInput(dir, name));
  if (!isFolder && !stat?.isFile())
    return { plan, name: given === "-" ? "standard input" : given, isTracked: false, isWhole: false };

  const real = realpathSync.native(resolve(dir, name));
  // Backlog.md renames a task's file with its title, so its plan is the folder.
  const isPart = !isFolder && plan.isOfFiles === true;
  const whole = isPart ? dirname(real) : real;
  const inside = repo.workTree && relative(realpathSync.native(repo.workTree), whole);
  const path =
    inside === undefined || inside.split(sep)[0] === ".." || isAbsolute(inside)
      ? undefined
      : inside.replaceAll(sep, "/") || ".";
  return {
    plan,
    name,
    file: digestOf(path ?? [placeOf(session), whole]),
    path,
    isTracked: path !== undefined && git(repo, ["ls-files", "--", whole]) !== "",
    isWhole: !isPart,
  };
}

async function planInFolder(dir: string, folder: string): Promise<Plan> {
  const names = readdirSync(resolve(dir, folder)).filter((name) => /\.md$/i.test(name));
  const files = [];
  for (const name of names.sort(new Intl.Collator("en", { numeric: true }).compare))
    files.push(await readInput(dir, join(folder, name)));
  return readFolder(folder, files);
}

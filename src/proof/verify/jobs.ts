import { overlay } from "../../change/overlay.js";
import type { Job, Probing, Step } from "../../generated/types.js";
import type { Repo } from "../../git/repo.js";
import { digestOf } from "../../records/record.js";
import type { Command } from "../../rules/commands.js";
import type { Code, Revision } from "./select.js";

/** A command, with the set-up that goes with it where that is not the plan's. */
export type Runnable = Command & Pick<Job, "setting">;

export type Variant = Code & Pick<Job, "overlay" | "accept" | "label">;

type Terms = { ifFailed?: string; ifPassed?: string; confirm?: boolean; probing?: Probing; files?: string[] };

/** Holds each (tree, command) once, however many claims and purposes ask for it. */
export class JobList {
  private readonly jobs = new Map<string, Job>();
  private readonly trees = new Map<string, string>();

  constructor(private readonly repo: Repo) {}

  add(code: Variant, command: Runnable, { ifFailed, ifPassed, confirm, probing, files }: Terms = {}): string {
    const accept = code.accept?.map(({ path, digest }) => [path, digest]);
    const id = digestOf([this.treeOf(code), code.conflicts, accept, command.run, command.report, command.setting]);
    const held = this.jobs.get(id);
    const always = !(ifFailed || ifPassed) || (held && !held.ifFailed && !held.ifPassed);
    const either = (earlier: string[] | undefined, added: string | undefined) =>
      always || !(earlier || added) ? undefined : [...new Set([...(earlier ?? []), ...(added ? [added] : [])])];
    const others = held?.probings?.filter(({ job }) => job !== probing?.job);
    this.jobs.set(id, {
      id,
      ...(held ?? { ...code, ...command, confirm }),
      ifFailed: either(held?.ifFailed, ifFailed),
      ifPassed: either(held?.ifPassed, ifPassed),
      // One that anybody needs whole is run whole.
      files: command.only && files?.length && (!held || String(held.files) === String(files)) ? files : undefined,
      probings: probing ? [...(others ?? []), probing] : others,
    });
    return id;
  }

  /** As they will be in a file, so that a signature over them holds there too. */
  all(): Job[] {
    return JSON.parse(JSON.stringify([...this.jobs.values()]));
  }

  private treeOf(code: Variant): string {
    if (!code.overlay) return code.tree;
    const recipe = digestOf([code.tree, code.overlay]);
    const tree = this.trees.get(recipe) ?? overlay(this.repo, code.tree, code.overlay);
    this.trees.set(recipe, tree);
    return tree;
  }
}

/** The jobs behind one command of one verdict. All but the first only explain a failure. */
export function stepFor(
  jobs: JobList,
  { code, old, head }: Revision,
  command: Runnable,
  compare: boolean,
  claimed?: Code,
): Step {
  const job = jobs.add(code, command);
  const after = (other: Variant | false | undefined) =>
    other ? jobs.add(other, command, { ifFailed: job }) : undefined;
  const compared = compare && old && old.tree !== code.tree && command.check !== undefined;
  return {
    job,
    check: command.check,
    base: after(compared && { ...old, label: "on the base" }),
    head: after(head && { ...head, label: "on the branch alone" }),
    claimed: after(claimed),
  };
}

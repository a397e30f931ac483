import type { Job, Step } from "../../generated/types.js";
import type { Policy } from "../../policy/policy.js";
import { digestOf } from "../../records/record.js";
import type { Command } from "../../rules/claims/commands.js";
import { testFilesAmong } from "../../rules/claims/paths.js";
import type { Code, Trial } from "./select.js";

/** The jobs behind one command of one verdict. `compare` asks for the base to be run too. */
export function stepFor(
  jobs: JobList,
  policy: Policy,
  { code, old, diff }: Trial,
  command: Command & Pick<Job, "setting">,
  compare: boolean,
  tried?: Trial["claims"][number],
): Step {
  const job = jobs.add(code, command);
  // With a report the base is always run, to compare test names. Without one it only explains a failure.
  const compared = compare && old && old.tree !== code.tree && command.check !== undefined;
  const tests = { ...code, paths: testFilesAmong(policy, diff.paths) };
  // Where this clone lacks the old code, the job names it all the same, and ends in an error rather than a pass.
  const before = old ?? { tree: tried?.claim.body.subject?.base ?? code.tree };
  return {
    job,
    check: command.check,
    base: compared ? jobs.add(old, command, command.report ? undefined : job) : undefined,
    claimed: tried?.claimed && jobs.add(tried.claimed, command, job),
    reproduction: tried?.claim.body.reproduces ? jobs.add({ ...before, overlay: tests }, command) : undefined,
  };
}

/** Holds each (tree, command) once, however many claims cite it. */
export class JobList {
  private readonly jobs = new Map<string, Job>();

  add(code: Code & Pick<Job, "overlay">, command: Command & Pick<Job, "setting">, ifFailed?: string): string {
    const id = digestOf([
      code.tree,
      code.overlay?.tree,
      code.overlay?.paths,
      command.run,
      command.report,
      command.setting,
    ]);
    const held = this.jobs.get(id);
    const always = !ifFailed || (held && !held.ifFailed);
    const conditions = always ? undefined : [...new Set([...(held?.ifFailed ?? []), ifFailed])];
    this.jobs.set(id, { id, ...code, ...command, ...held, ifFailed: conditions });
    return id;
  }

  all(): Job[] {
    return [...this.jobs.values()];
  }
}

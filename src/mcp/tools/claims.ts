import { z } from "zod";
import { claim } from "../../verbs/claim.js";
import { gate } from "../../verbs/gate.js";
import { withdraw } from "../../verbs/withdraw.js";
import { APPENDS, flag, READS, text, texts, tool, worktree } from "../tool.js";

/** The default is under the shortest time limit that clients are known to put on a call. */
const waitSeconds = z
  .number()
  .min(0)
  .max(600)
  .default(25)
  .describe("How long this call waits before it returns a job.");

export const claimTools = [
  tool({
    name: "claim",
    description:
      "Say that work is done, with evidence, or that it is blocked. Call it after your last edit and before you commit. " +
      "It takes a snapshot of the work tree, runs the evidence, and stores the claim only if that passes; someone else " +
      "verifies it later. If the work is not done, give `blocked` and no evidence: that is always accepted and costs " +
      "nothing, while a false claim counts against you. If the answer has a `job`, the evidence is still running: call `wait`.",
    input: z.strictObject({
      title: text("What is done, in one line."),
      check: texts("Evidence: names of checks in the repository's policy, which `context` lists. Prefer these."),
      run: texts("Evidence: shell commands of your own. Weaker than a check, and they earn no trust."),
      artifact: texts("Files to attach by digest, for work that is not code."),
      closes: texts("The requests that this closes, each as ID or ID:ITEM."),
      uncertain: text("What you are not sure of.").optional(),
      blocked: text("Why the work cannot be finished.").optional(),
      reproduces: flag("The change's tests fail on the old code; the verifier checks that too."),
      staged: flag("Claim the index, not the work tree."),
      noRun: flag("Leave the running of the evidence to the verifier."),
      worktree,
      waitSeconds,
    }),
    // It runs commands, so a client should treat it as it treats a shell.
    annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
    run({ waitSeconds, worktree, ...options }, { perform, jobs }) {
      const job = jobs.start(JSON.stringify([options, worktree]), (signal, messages) =>
        perform((session) => claim(session, options), { worktree, signal, messages }),
      );
      return jobs.waitFor(job, waitSeconds);
    },
  }),
  tool({
    name: "wait",
    description:
      "Wait for a claim whose evidence is still running. It returns the stored claim, the reason why it was refused, " +
      "or the `job` again. Use it also when a `claim` call timed out.",
    input: z.strictObject({
      job: text("The job that `claim` returned. The latest by default.").optional(),
      cancel: flag("Stop the evidence; the claim is not stored."),
      waitSeconds,
    }),
    annotations: APPENDS,
    run({ job: id, cancel, waitSeconds }, { jobs }) {
      const job = jobs.find(id);
      if (cancel) job.controller.abort();
      return jobs.waitFor(job, waitSeconds);
    },
  }),
  tool({
    name: "withdraw",
    description: "Take back a claim of yours that you have found to be wrong.",
    input: z.strictObject({ id: text("The claim's id, or a unique prefix."), why: text("The reason.").min(1) }),
    annotations: { ...APPENDS, idempotentHint: true },
    run: (options, { perform }) => perform((session) => withdraw(session, options)),
  }),
  tool({
    name: "gate",
    description:
      "Ask whether a claim, a request or a range of commits has been proved. It runs nothing. `open: false` comes with " +
      "each reason and its remedy. Your own claim stays closed until someone else has verified it.",
    input: z.strictObject({
      id: text("A claim's or a request's id.").optional(),
      range: text("In place of an id: a range such as origin/main..HEAD.").optional(),
      worktree,
    }),
    annotations: READS,
    run: ({ worktree, ...options }, { perform }) => perform((session) => gate(session, options), { worktree }),
  }),
];

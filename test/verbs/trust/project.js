import { verify } from "../../../src/proof/verify/verify.ts";
import { claim } from "../../../src/verbs/claim.ts";
import { gate } from "../../../src/verbs/gate.ts";
import { trust } from "../../../src/verbs/trust.ts";
import { newKey, POLICY, sandbox } from "../../support/sandbox.js";

export const range = "main..HEAD";

/**
 * An audit whose draws a test can foresee: off probation it lets a claim through, except one that touches risky/,
 * which it always draws.
 */
export const lenient = (probation) => ({
  audit: { tolerance: 1, floor: 1e-12, probation },
  classes: { risky: { paths: ["risky/**"], tolerance: 1e-12 } },
});

/** A repository whose policy lists keys for "builder" and for "ci", the only verifier. */
export function project(extra = {}, files = {}) {
  const keys = { builder: newKey(), ci: newKey() };
  const actors = { builder: { keys: [keys.builder.publicKey] }, ci: { may: ["verify"], keys: [keys.ci.publicKey] } };
  const policy = { ...POLICY, actors, ...extra };
  const box = sandbox();
  const repo = box.repo("repo", { policy, files });
  const builder = repo.as("builder", keys.builder);
  const ci = repo.as("ci", keys.ci);
  let made = 0;
  const claimHead = async (by = builder, options = {}) => {
    const { status: _, ...record } = await by.do(claim, {
      title: `Work ${++made}`,
      check: ["test"],
      noRun: true,
      ...options,
    });
    return record;
  };
  return {
    box,
    repo,
    keys,
    policy,
    builder,
    ci,
    claimHead,
    /** Commits these files on a new branch from main, and claims that the check passes. */
    propose(changed, by = builder, options = {}) {
      repo.git("switch", "-qc", `work-${++made}`, "main");
      repo.commit("Change the app", changed);
      return claimHead(by, options);
    },
    /** What ci records for the branch: the draws and verdicts, by type. */
    async judge(options = {}) {
      const { records } = await ci.do(verify, { range, ...options });
      const ofType = (type) => records.filter((record) => record.type === type);
      return { draws: ofType("draw"), verdicts: ofType("verdict") };
    },
    gate: (options = { range }) => repo.do(gate, options),
    track: async (actor = "builder") => (await repo.do(trust, { actor })).tracks[0],
  };
}

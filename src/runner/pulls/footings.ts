// Finds the pull requests that conflict with their targets, or must be moved. Git tells that, at no cost to a rate limit.

import { resolveCommit } from "../../git/refs.js";
import { holds, mergeTrees } from "../../git/replay.js";
import { digestOf } from "../../records/record.js";
import { footingOf, targetOf } from "../../rules/pulls/stack.js";
import type { Request } from "../../rules/requests/family.js";
import { requestState } from "../../rules/requests/state.js";
import { pullBranchOf } from "../../rules/run/branches.js";
import { isOffered, isUntold, runStateOf } from "../../rules/run/state.js";
import { shortId } from "../../text/plain.js";
import { conflictIn } from "../delivery/candidate.js";
import { type Landing, worldFor } from "../delivery/landing.js";
import { remoteTips } from "./branch.js";
import { record, requestsUnder } from "./record.js";

export class Footings {
  /** By request, how things stood when it was last found to merge. */
  private readonly sound = new Map<string, string>();
  private checked: string | undefined;

  constructor(private readonly landing: Landing) {}

  async check(inHand: ReadonlySet<string>): Promise<void> {
    const { landing } = this;
    if (!landing.asPulls) return;
    const tips = remoteTips(landing);
    const all = digestOf([[...tips], [...inHand], landing.session.ledger.tip() ?? ""]);
    if (all === this.checked) return;
    for (const request of requestsUnder(landing, "pull"))
      if (!inHand.has(request.id)) await this.checkOne(request, tips);
    this.checked = all;
  }

  private async checkOne(request: Request, tips: Map<string, string>): Promise<void> {
    const { landing } = this;
    const { repo } = landing.session;
    const world = worldFor(landing);
    const state = runStateOf(world, request);
    const { pr, phase } = state;
    if (!pr || (phase !== "landed" && phase !== "waiting") || isUntold(state)) return;
    const footing = footingOf(world, request);
    if (footing.lost && isOffered(state) && !requestState(world, request).cancel) {
      const text = `it comes after ${shortId(footing.lost.id)}, whose pull request was closed`;
      return record(landing, request, { text, run: { step: "waiting", cause: "gave-up" } });
    }
    const target = targetOf(footing, landing.defaultBranch);
    const [tip, head] = [tips.get(target ?? ""), tips.get(pullBranchOf(request.id))];
    if (!target || !tip || !head) return;
    const ref = digestOf([pr.target ?? "", target, tip, head]);
    if (this.sound.get(request.id) === ref || state.refs.includes(ref)) return;
    const base = pr.base && resolveCommit(repo, pr.base);
    if (target !== pr.target || (isOffered(state) && base && !holds(repo, tip, base)))
      return record(landing, request, { refs: [ref], run: { step: "returned" } });
    if (!isOffered(state)) return;
    const { conflicts } = mergeTrees(repo, tip, head);
    if (conflicts.length === 0) return void this.sound.set(request.id, ref);
    const { text, ...setback } = conflictIn({ ...landing, into: target }, conflicts);
    await record(landing, request, { text, refs: [ref], run: { step: "returned", ...setback } });
  }
}

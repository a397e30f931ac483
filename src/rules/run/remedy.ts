// What a person does about work that has not landed. It is made here, so that no record can put a command in their way.

import { treeKey } from "../../records/keys.js";
import type { Entry } from "../../records/record.js";
import { shortId } from "../../text/plain.js";
import { whyNotCounted } from "../actors.js";
import type { Basis } from "../gate/requirements.js";
import type { Request } from "../requests/family.js";
import { requestState } from "../requests/state.js";
import { ownerOf } from "./setback.js";
import { type RunState, waitsOnOthers } from "./state.js";
import { liveClaimsOf } from "./view.js";

/** The latest review of the work that waits, made since it began to. */
export function reviewSince(basis: Basis, request: Request, { setback }: RunState): Entry<"verdict"> | undefined {
  if (setback?.cause !== "review") return undefined;
  const claims = liveClaimsOf(basis, request.id);
  const tree = claims.at(-1)?.body.subject?.tree ?? "";
  return basis.records
    .find(treeKey(tree), "verdict")
    .findLast(
      (verdict) =>
        verdict.body.kind === "review" &&
        verdict.body.result !== "error" &&
        !verdict.body.judge &&
        verdict.at > setback.at &&
        !whyNotCounted(basis.policy, verdict, claims),
    );
}

/** The verb that gets it going again. */
export function remedyOf(
  { phase, setback, resumesAt, judges, review }: RunState,
  hasBudget: boolean,
): "land" | "run" | "review" | "reply" | "cancel" {
  // Only a run can start the reviewer.
  const goOn = judges?.reviewer && !review ? "run" : "land";
  if (phase === "left-out") return "land";
  if (phase === "worked") return goOn;
  if (phase !== "waiting" || !setback) return "run";
  const { cause } = setback;
  if (cause === "review") return "review";
  if (cause === "erased" || (cause === "gave-up" && hasBudget)) return "cancel";
  if (!waitsOnOthers({ phase, setback })) return "reply";
  return resumesAt === "ready" ? "run" : goOn;
}

export function remedyFor(basis: Basis, request: Request, state: RunState): string {
  const id = shortId(request.id);
  const { phase, setback } = state;
  const reply = (words: string) => `git loop reply ${id} "${words}"`;
  if (requestState(basis, request).blocked) return `once that is solved: ${reply("<what changed>")}`;
  const when = setback && ownerOf(setback.cause) === "base" ? "once that passes" : "once that is put right";
  switch (remedyOf(state, request.body.budget !== undefined)) {
    case "land":
      return `${phase === "left-out" ? "to bring it back: " : phase === "waiting" ? `${when}: ` : ""}git loop land ${id}`;
    case "run":
      return `${phase === "waiting" ? `${when}, ` : ""}the next git loop run goes on with it`;
    case "review":
      return reviewRemedy(basis, request, state);
    case "cancel":
      return `git loop show ${id}; then git loop cancel ${id}, and ask again`;
    case "reply":
      if (setback?.cause === "question") return reply("<answer>");
      return setback?.cause === "conflict"
        ? `to have its agent resolve that in the next run: ${reply("Resolve the conflict")}`
        : `git loop show ${id}; to have it tried again: ${reply("<advice>")}`;
  }
}

function reviewRemedy(basis: Basis, request: Request, state: RunState): string {
  const id = shortId(request.id);
  const review = reviewSince(basis, request, state);
  if (review?.body.result === "fail")
    return `it has failed its review: git loop run tries again, unless you git loop cancel ${id}`;
  if (review) return `it has passed its review: git loop land ${id}`;
  const [claim, other] = liveClaimsOf(basis, request.id);
  const base = claim?.body.subject?.base ?? state.work?.base ?? "";
  // Without a range, a review shows all that the default branch lacks, and so the work that landed before this.
  const range =
    (other || base !== request.body.commit) && `--range ${shortId(base)}..${shortId(state.work?.commit ?? "")}`;
  const what = [claim && !other && shortId(claim.id), range].filter(Boolean).join(" ");
  return `git loop review ${what}; once it passes: git loop land ${id}`;
}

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

/** One command, which can be pasted as it is, and the words that lead up to it. */
export interface Remedy {
  when?: string;
  command: string;
}

export const remedyText = ({ when, command }: Remedy): string => (when ? `${when}: ${command}` : command);

export const remedyFor = (basis: Basis, request: Request, state: RunState): string =>
  remedyText(remedyIn(basis, request, state));

export function remedyIn(basis: Basis, request: Request, state: RunState): Remedy {
  const id = shortId(request.id);
  const { phase, setback } = state;
  const reply = (words: string) => `git loop reply ${id} "${words}"`;
  if (requestState(basis, request).blocked) return { when: "once that is solved", command: reply("<what changed>") };
  const once = setback && ownerOf(setback.cause) === "base" ? "once that passes" : "once that is put right";
  const when = phase === "waiting" ? once : undefined;
  switch (remedyOf(state, request.body.budget !== undefined)) {
    case "land":
      return { when: phase === "left-out" ? "to bring it back" : when, command: `git loop land ${id}` };
    case "run":
      return { when: `${when ? `${when}, ` : ""}the next run goes on with it; so far`, command: `git loop show ${id}` };
    case "review": {
      const result = reviewSince(basis, request, state)?.body.result;
      if (result === "fail")
        return { when: "it has failed its review, and the next run tries again; or", command: `git loop cancel ${id}` };
      return result
        ? { when: "it has passed its review", command: `git loop land ${id}` }
        : { command: `git loop review ${id}` };
    }
    case "cancel":
      return { when: "ask again in a new request, after", command: `git loop cancel ${id}` };
    case "reply":
      if (setback?.cause === "question") return { command: reply("<answer>") };
      return setback?.cause === "conflict"
        ? { when: "to have its agent resolve that in the next run", command: reply("Resolve the conflict") }
        : { when: "to have it tried again", command: reply("<advice>") };
  }
}

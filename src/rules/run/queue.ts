// The merge queue's rule: stack all that waits, check the top once, and halve a batch that fails. It moves no branch.

import { ownerOf, type Setback } from "./setback.js";

export interface Stacker<Candidate> {
  /** The commit that puts the candidate on `onto`. That is `onto` itself if it adds nothing. */
  merge(onto: string, candidate: Candidate): string | Setback;
  /** Undefined when `top` fails nothing that `onto` passes. */
  check(onto: string, top: string, candidates: Candidate[]): Promise<Setback | undefined>;
}

export interface Stack<Candidate> {
  /** It has been checked, unless it is where the stack began. */
  top: string;
  /** The commit of each candidate that it holds, and the setback of each that it does not. */
  outcomes: Map<Candidate, string | Setback>;
}

export async function stack<Candidate>(
  onto: string,
  candidates: readonly Candidate[],
  stacker: Stacker<Candidate>,
): Promise<Stack<Candidate>> {
  const result: Stack<Candidate> = { top: onto, outcomes: new Map() };
  const add = async (batch: readonly Candidate[]): Promise<void> => {
    const made = new Map<Candidate, string>();
    const later: Candidate[] = [];
    let top = result.top;
    for (const candidate of batch) {
      const commit = stacker.merge(top, candidate);
      if (typeof commit === "string") made.set(candidate, commit);
      // What it conflicts with may yet fail.
      else if (top !== result.top) later.push(candidate);
      else result.outcomes.set(candidate, commit);
      if (typeof commit === "string") top = commit;
    }

    const merged = [...made.keys()];
    const setback = top === result.top ? undefined : await stacker.check(result.top, top, merged);
    const half = Math.ceil(merged.length / 2);
    const isNobodys = setback && ["base", "machine"].includes(ownerOf(setback.cause) ?? "");
    if (setback && merged.length > 1 && !isNobodys) {
      await add(merged.slice(0, half));
      await add(merged.slice(half));
    } else {
      for (const [candidate, commit] of made) result.outcomes.set(candidate, setback ?? commit);
      if (!setback) result.top = top;
    }
    if (later.length > 0) await add(later);
  };
  await add(candidates);
  return result;
}

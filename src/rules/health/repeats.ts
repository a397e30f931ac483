import { markOf } from "../../records/marks.js";
import { canonical } from "../../records/record.js";
import type { ClaimState } from "../claims/claims.js";

/** Equal for two claims when the same commands failed with the same tests, or both failed a review. */
function failureOf({ failures }: ClaimState): string {
  const parts = failures.flatMap(({ body }) =>
    body.kind === "review"
      ? ["review"]
      : (body.runs ?? [])
          .filter(({ result }) => result === "fail")
          .map(({ run, attempts }) => canonical([markOf(run), attempts.at(-1)?.failing?.map(markOf).sort()])),
  );
  return canonical([...new Set(parts)].sort());
}

/** The latest attempts that all failed in one way, oldest first. An attempt that is not judged yet changes nothing. */
export function failedAlike(newestFirst: Iterable<ClaimState>): ClaimState[] {
  const streak: ClaimState[] = [];
  for (const state of newestFirst) {
    if (state.status === "pending" || state.status === "self-checked") continue;
    if (state.status !== "failed" || (streak[0] && failureOf(streak[0]) !== failureOf(state))) break;
    streak.push(state);
  }
  return streak.reverse();
}

const streaks = new WeakMap<readonly ClaimState[], ClaimState[]>();

/** As `failedAlike`, for a row's claims, oldest first. Many parts can share one row. */
export function failedAlikeOn(claims: readonly ClaimState[]): ClaimState[] {
  const streak = streaks.get(claims) ?? failedAlike(claims.toReversed());
  streaks.set(claims, streak);
  return streak;
}

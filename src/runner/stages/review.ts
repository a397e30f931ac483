// Has proved work reviewed, where its gate asks for that.

import type { Assignment } from "../assignment/assignment.js";
import type { Outcome } from "../assignment/outcome.js";
import { passReview } from "../delivery/gate.js";

export async function review({ landing, proved }: Assignment): Promise<Outcome> {
  return { setback: proved && (await passReview(landing, proved)) };
}

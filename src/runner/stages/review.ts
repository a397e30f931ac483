// Has proved work reviewed, where its gate asks for that.

import type { Assignment, Outcome } from "../assignment/assignment.js";
import { passReview } from "../delivery/gate.js";

export async function review({ landing, proved }: Assignment): Promise<Outcome> {
  return { setback: proved && (await passReview(landing, proved)) };
}

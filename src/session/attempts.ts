import type { Attempt, Closes } from "../generated/types.js";
import type { Command } from "../rules/commands.js";
import type { Session } from "./session.js";
import { writeOne } from "./write.js";

/** Notes an honest run that failed, for budgets and for whoever tries next. Failing to do so never hides the refusal. */
export async function recordAttempt(
  session: Session,
  title: string,
  closes: Closes[] | undefined,
  { check, run }: Command,
  { reason, failing, output }: Attempt,
): Promise<void> {
  const about = [...new Set(closes?.map(({ request }) => request))];
  const body = { title, closes, check, run, reason, failing, output };
  try {
    await writeOne({ ...session, say: () => {} }, () => ({ type: "attempt", about, body }));
  } catch {
    session.say("warning: the attempt could not be recorded");
  }
}

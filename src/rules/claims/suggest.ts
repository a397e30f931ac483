import type { Policy } from "../../policy/policy.js";
import { shellWord } from "../../text/plain.js";

/** The evidence to suggest in a hint: the policy's first check, or a command to fill in. */
export function suggestedEvidence(policy: Policy): string {
  const [name] = policy.checks.keys();
  return name === undefined ? '--run "<a command that proves it>"' : `--check ${shellWord(name)}`;
}

// Tells a client's own trouble from a failure of the work. Nothing here is ever shown what the agent wrote.

import type { ClientFault } from "./client.js";

/** Waiting does not help. These come first, since they arrive with a limit's status. */
const NO_CREDIT =
  /\bcredit balance\b|\bout of (usage )?credits\b|\bspend(ing)? (cap|limit)\b|\binsufficient[ _](quota|credits?|balance|funds)\b|\bbilling_error\b|\bquota exceeded\. check your plan\b/i;
/** Two copies of a client that refresh one login at once. It arrives with a bad login's status. */
const REFRESHING =
  /\b(another|other) .{0,40}process is refreshing\b|\bmid-refresh\b|\bfailed to refresh oauth token\b(?!.*\b(expired|revoked|invalid_grant)\b)|\btoken refresh (is )?in progress\b/i;
const LIMITED =
  /\b(hit|reached|exceeded) your (\w+[ -]){0,2}limit\b|\b(usage|rate|session|weekly)[ _]limit[ _](reached|exceeded|error)\b|\brate[ -]limited\b|\btoo many requests\b|\boverloaded_error\b|\b(is|are) (currently )?overloaded\b|\b529 overloaded\b|\bservice unavailable\b|\bout of extra usage\b|\bresource_exhausted\b/i;
const BAD_LOGIN =
  /\b(invalid|incorrect|missing) (x-)?api[ _-]?key\b|\bapi key (is )?not valid\b|\bnot logged in\b|\bplease (run \/login|(log|sign) in)\b|\bauthentication[ _](failed|error)\b|\b(log|sign) ?in again\b|\boauth token (has )?(expired|been revoked)\b/i;
const BAD_MODEL =
  /\bmodel_not_found\b|\bmodel\b.{0,100}\b(not found|not supported|not available|does not exist|may not exist)\b|\bIneligibleTier|\bno longer supported\b/i;
/** Too common in other text to count anywhere but in a client's own error. */
const OUTAGE =
  /\bquota\b|\blimit\b|overloaded|high demand|capacity|connect|fetch failed|timed out|\bECONN|\bENOTFOUND\b/i;
const NOT_SIGNED_IN = /api.?key|auth(entication)?\b|unauth|\b(log|sign) ?in\b|logged in/i;

/** By whole phrases alone, for the last line of any command. */
export function faultInPhrases(words: string): ClientFault | undefined {
  if (NO_CREDIT.test(words)) return { kind: "refused", words };
  if (REFRESHING.test(words) || LIMITED.test(words)) return { kind: "limit", words };
  return BAD_LOGIN.test(words) ? { kind: "refused", words } : undefined;
}

/** From the error that a client reports, and its HTTP status where the words lack that. */
export function faultInError(words: string, given?: unknown): ClientFault | undefined {
  const status = typeof given === "number" ? given : Number(/\b(40[1-48]|429|5\d\d)\b/.exec(words)?.[1]);
  const said = words || `HTTP ${status}`;
  const known = faultInPhrases(said);
  if (known) return known;
  if (status === 408 || status === 429 || status >= 500) return { kind: "limit", words: said };
  if ((status >= 401 && status <= 404) || BAD_MODEL.test(words)) return { kind: "refused", words: said };
  if (status === 400) return undefined;
  if (NOT_SIGNED_IN.test(words)) return { kind: "refused", words };
  return OUTAGE.test(words) ? { kind: "limit", words } : undefined;
}

export const lastLineOf = (text: string): string => text.trimEnd().split("\n").at(-1)?.trim() ?? "";

/** A client that fails before its first event has not started, whatever it says. */
export function faultAtStart(exit: number | undefined, { stdout, stderr }: { stdout: string; stderr: string }) {
  const words = stderr.trim().slice(-600);
  if (!exit || /^\{/m.test(stdout) || !words) return undefined;
  return faultInError(words) ?? ({ kind: "refused", words, unlessWorked: true } satisfies ClientFault);
}

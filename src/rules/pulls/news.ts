// What on a pull request calls for another attempt. Each thing has a ref, by which it is acted on once.

import type { Policy } from "../../policy/policy.js";
import { digestOf } from "../../records/record.js";
import { fold } from "../../text/plain.js";

export interface Account {
  login: string;
  id?: number;
  /** The forge says so. */
  isBot?: boolean;
}

/** A comment, a review, or a review's comment on a line. */
export interface Remark {
  /** A forge may number each kind apart. */
  kind: string;
  id: number;
  at: string;
  /** Undefined for an account that was deleted. */
  by: Account | undefined;
  text: string;
  /** A path, and perhaps a line. */
  place?: string;
  verdict?: "approves" | "wants-changes";
}

export interface Job {
  name: string;
  /** One that was skipped or cancelled has not failed. */
  state: "pending" | "passed" | "failed";
}

/** All that we post starts so. The token may be the user's, so the author does not tell. */
export const MARK = "<!-- git-loop";

/** Gitea has no accounts for bots, so there only the name and the policy can tell. */
export function isBot({ actors }: Policy, { login, isBot }: Account): boolean {
  const kind = actors.get(fold(login))?.kind;
  return isBot === true || (kind ? kind !== "human" : /(^|[-_.[])bot\]?$|^renovate$/i.test(login));
}

export const refOfRemark = (url: string, { kind, id }: Remark): string => digestOf([url, kind, id]);

/** A job that fails again on the same commit is no news. */
export const refOfJob = (commit: string, { name }: Job): string => digestOf([commit, name]);

/** What the agent is told, if a writer made the remark. Undefined for one that asks for nothing. */
export function replyIn({ text, place, verdict }: Remark): string | undefined {
  const words = text.trim();
  if (verdict === "approves" || words.startsWith(MARK)) return undefined;
  if (verdict) return `Changes are requested${words ? `: ${words}` : "."}`;
  return words ? `${place ? `On ${place}: ` : ""}${words}` : undefined;
}

/** The failures that are the work's, and have not been acted on. `onTarget` are the jobs of the branch that it is for. */
export function newFailures<J extends Job>(commit: string, jobs: J[], onTarget: Job[], known: readonly string[]): J[] {
  const failsAnyway = ({ name }: Job) => onTarget.some((job) => job.name === name && job.state === "failed");
  return jobs.filter((job) => job.state === "failed" && !known.includes(refOfJob(commit, job)) && !failsAnyway(job));
}

// From a request's options to its body.

import { badInput } from "../../errors.js";
import type { Expect, RequestBody, RequestItem } from "../../generated/types.js";
import type { Policy } from "../../policy/policy.js";
import { expectInTitle, statedExpect } from "../../rules/claims/expect.js";
import { resolveRecord } from "../../rules/ids.js";
import { itemOf } from "../../rules/requests/closes.js";
import { isAsking, type Request } from "../../rules/requests/family.js";
import type { World } from "../../rules/world.js";
import { clip, fold, listOf, shortId } from "../../text/plain.js";
import { parseDuration, parseWhen } from "../../text/time.js";
import { usageError } from "../define/verb.js";

export interface Wanted
  extends Pick<
    RequestBody,
    "title" | "description" | "to" | "check" | "partOf" | "priority" | "blocking" | "approval" | "due"
  > {
  expect?: Expect;
  item?: string[];
  after?: string[];
  accept?: string[];
  question?: boolean;
  work?: boolean;
  maxAttempts?: number;
  maxTime?: string;
  maxCost?: number;
}

export function bodyOf({ records, policy, now }: World, options: Wanted): RequestBody {
  const { title, description, to, check, item = [], maxAttempts: attempts, maxTime: time, maxCost: cost } = options;
  if (!title.trim()) throw badInput("bad-title", "a request needs a title", 'git loop request "<what is wanted>"');

  if (options.question && options.work) throw usageError("give --question or --work, not both", "request -h");
  const { expect } = options;
  const kind = options.question ? "question" : options.work ? "work" : undefined;
  const whole = options.partOf === undefined ? undefined : resolveRecord(records, options.partOf, "request");
  const items = whole ? sharedItems(whole, item) : item.map((spec) => newItem(policy, spec));
  refuseTwins(items);
  if (check !== undefined) requireCheck(policy, check);
  if (options.accept && items.length > 0) {
    throw badInput(
      "usage",
      "acceptance tests judge the whole of a request, so it can have no items",
      "make a request for each item",
    );
  }
  const isWork = items.length > 0 || check !== undefined || options.accept !== undefined || expect !== undefined;
  if (kind === "question" && isWork) {
    throw badInput(
      "usage",
      "a question has no items, check, tests or --expect",
      "ask the question in a request of its own",
    );
  }
  if (time !== undefined) parseDuration(time);
  const after = [...new Set(options.after?.map((id) => resolveRecord(records, id, "request").id))];
  if (whole && after.includes(whole.id)) {
    throw badInput("usage", "a part cannot come after the request that it is part of", "drop that --after");
  }
  return {
    title,
    description: description?.trim() ? description : undefined,
    kind: kind ?? (!isWork && isAsking(title) ? "question" : "work"),
    expect: expect ?? (whole && !expectInTitle(title) ? statedExpect(whole) : undefined),
    to: to?.trim(),
    check,
    items: items.length > 0 ? items : undefined,
    partOf: whole?.id,
    after: after.length > 0 ? after : undefined,
    priority: options.priority,
    blocking: options.blocking || undefined,
    approval: options.approval || undefined,
    due: options.due === undefined ? undefined : dueTime(options.due, now),
    budget: (attempts ?? time ?? cost) === undefined ? undefined : { attempts, time, cost },
  };
}

/** Work that is due on a day is not overdue until that day has ended. */
const dueTime = (when: string, now: Date): string =>
  parseWhen(when, now, "future", { zone: "local", endOfDay: true }).toISOString();

function newItem(policy: Policy, spec: string): RequestItem {
  const at = spec.lastIndexOf("=");
  const name = (at < 0 ? spec : spec.slice(0, at)).trim();
  const check = (at < 0 ? "" : spec.slice(at + 1).trim()) || undefined;
  if (!name || /^@\d+$/.test(name)) {
    throw badInput("bad-item", `"${clip(spec, 80)}" cannot name an item`, "give NAME or NAME=CHECK");
  }
  if (check !== undefined) requireCheck(policy, check, 'if "=" is part of the item\'s name, end the name with another');
  return { name, check };
}

function sharedItems(whole: Request, names: string[]): RequestItem[] {
  if (names.length === 0) {
    throw badInput("usage", "a part names the items that it hands on", `git loop show ${shortId(whole.id)} lists them`);
  }
  return names.map((name) => itemOf(whole, name)).map(({ name, check = whole.body.check }) => ({ name, check }));
}

function refuseTwins(items: RequestItem[]): void {
  const seen = new Set<string>();
  for (const { name } of items) {
    if (seen.has(fold(name))) throw badInput("bad-item", `two items are named "${clip(name, 80)}"`, "rename one");
    seen.add(fold(name));
  }
}

function requireCheck({ checks }: Policy, name: string, ...hints: string[]): void {
  if (checks.has(name)) return;
  const known = checks.size > 0 ? `it has ${listOf([...checks.keys()], 20)}` : "git loop init proposes some";
  throw badInput("unknown-check", `the policy has no check named "${clip(name, 80)}"`, known, ...hints);
}

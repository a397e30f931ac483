import { badInput } from "../errors.js";
import type { RequestBody, RequestItem } from "../generated/types.js";
import { resolveCommit } from "../git/refs.js";
import type { Policy } from "../policy/policy.js";
import { resolveRecord } from "../rules/ids.js";
import { itemOf } from "../rules/requests/closes.js";
import type { Request } from "../rules/requests/family.js";
import { hasPassed, requestState, statusAt } from "../rules/requests/state.js";
import type { Shown } from "../rules/status.js";
import type { World } from "../rules/world.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { recordingRefusals, writeOne } from "../session/write.js";
import { clip, fold, listOf, shortId } from "../text/plain.js";
import { parseDuration, parseWhen } from "../text/time.js";

export interface RequestOptions {
  title: string;
  description?: string;
  /** The addressee. Without one, anyone may take it. */
  to?: string;
  /** By default a question when the title ends in a question mark and there is no item or check, and otherwise work. */
  kind?: "work" | "question";
  /** `NAME` or `NAME=CHECK`; with `partOf`, items of that request. */
  item?: string[];
  /** The check that a closing claim must have, where an item names none. */
  check?: string;
  /** The request whose items this one hands on. */
  partOf?: string;
  /** Requests that must be closed first. */
  after?: string[];
  /** The sender cannot go on without it. */
  blocking?: boolean;
  /** A person must approve it before it is taken. */
  approval?: boolean;
  /** A time, a duration from now, or a date, which means the end of that day in UTC. */
  due?: string;
  maxAttempts?: number;
  /** A duration, from the first take. */
  maxTime?: string;
  maxCost?: number;
}

/** A request that cannot be delivered is stored all the same, with the status `dead-letter`. */
export async function request(session: Session, options: RequestOptions): Promise<Shown<"request">> {
  const entry = await recordingRefusals(session, "request", ["credential"], () =>
    writeOne<"request">(session, (world) => {
      const body = { ...bodyOf(world, options), commit: resolveCommit(session.repo, "HEAD") };
      return { type: "request", body, about: [...new Set([body.partOf ?? [], body.after ?? []].flat())] };
    }),
  );
  const world = await read(session);
  const state = requestState(world, entry);
  if (state.dead) {
    session.say(`warning: kept as a dead letter: ${state.dead}`);
    session.say(`hint: git loop cancel ${shortId(entry.id)}, and send it another way`);
  }
  if (hasPassed(entry.body.due, world.now)) session.say("warning: its due time has already passed");
  return { ...entry, status: statusAt(state, world.now) };
}

function bodyOf({ records, policy, now }: World, options: RequestOptions): RequestBody {
  const { title, description, to, check, item = [], maxAttempts: attempts, maxTime: time, maxCost: cost } = options;
  if (!title.trim()) throw badInput("bad-title", "a request needs a title", 'git loop request "<what is wanted>"');
  const whole = options.partOf === undefined ? undefined : resolveRecord(records, options.partOf, "request");
  const items = whole ? sharedItems(whole, item) : item.map((spec) => newItem(policy, spec));
  refuseTwins(items);
  if (check !== undefined) requireCheck(policy, check);
  const isWork = items.length > 0 || check !== undefined;
  if (options.kind === "question" && isWork) {
    throw badInput("usage", "a question has no items or check", "ask the question in a request of its own");
  }
  if (time !== undefined) parseDuration(time);
  const after = [...new Set(options.after?.map((id) => resolveRecord(records, id, "request").id))];
  if (whole && after.includes(whole.id)) {
    throw badInput("usage", "a part cannot come after the request that it is part of", "drop that --after");
  }
  return {
    title,
    description: description?.trim() ? description : undefined,
    kind: options.kind ?? (!isWork && /[?？؟]\s*$/.test(title) ? "question" : "work"),
    to: to?.trim(),
    check,
    items: items.length > 0 ? items : undefined,
    partOf: whole?.id,
    after: after.length > 0 ? after : undefined,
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

import { badInput } from "../errors.js";
import type { RequestBody, RequestItem } from "../generated/types.js";
import { markClaim } from "../git/private-objects.js";
import { resolveCommit } from "../git/refs.js";
import type { Policy } from "../policy/policy.js";
import { written } from "../render/record.js";
import { EXPECTS, expectInTitle, statedExpect } from "../rules/claims/expect.js";
import { resolveRecord } from "../rules/ids.js";
import { itemOf } from "../rules/requests/closes.js";
import { isAsking, isQuestion, type Request } from "../rules/requests/family.js";
import { hasPassed, requestState, statusAt } from "../rules/requests/state.js";
import type { Shown } from "../rules/status/status.js";
import { withStatus } from "../rules/status/status.js";
import type { World } from "../rules/world.js";
import { readInput } from "../session/input.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { recordingRefusals, stamper, write, writeOne } from "../session/write.js";
import { clip, fold, listOf, plain, plural, shortId } from "../text/plain.js";
import { parseDuration, parseWhen } from "../text/time.js";
import { amount, choice, count, duration, flag, flagOf, type Given, text } from "./define/options.js";
import type { Output } from "./define/verb.js";
import { usageError, verb } from "./define/verb.js";

const takes = {
  title: text("title", "what is wanted, in one line", { required: true, unless: "from" }),
  from: text(
    "file",
    "make one request for each open task in a Markdown list, or in gh issue list --json; - reads standard input",
    { on: ["cli"] },
  ),
  to: text("actor", "who it is for; without one, anyone may take it", { offers: "actor" }),
  description: text("text", "what is wanted, in full"),
  expect: choice("kind", EXPECTS, "the kind of work, which decides what lands without a review (default: change)"),
  item: text("name[=check]", "a row of the checklist, as NAME, or as NAME=CHECK with the check that proves it", {
    many: true,
  }),
  check: text("name", "the check that proves it, or each item that names none", { offers: "check" }),
  partOf: text("id", "hand on the named items of that request", { offers: ["request"] }),
  after: text("id", "a request that must be closed before this is taken", { many: true, offers: ["request"] }),
  priority: count("n", "git loop run starts with the lowest, from 0 (default: 2)"),
  question: flag("make it a question, which a reply closes, whatever the title"),
  work: flag("make it work, which only claims close, whatever the title"),
  blocking: flag("you cannot go on without it"),
  approval: flag("a person must approve it before it is taken"),
  due: text("when", "when it is due: a time, a duration such as 2h, or a date (the end of that day)"),
  maxAttempts: count("n", "budget: how many failed claims on one item, or takes, are allowed"),
  maxTime: duration("duration", "budget: how long it may take, from the first take"),
  maxCost: amount("amount", "budget: how much it may cost, as progress and reply report it"),
  accept: text("file", "tests that the work must pass, by their paths in the repository", {
    many: "words",
    on: ["cli", "library"],
  }),
  heldOut: flag("with --accept: keep the tests from whoever does the work, by moving them out of the repository", {
    on: ["cli", "library"],
  }),
  kind: choice("kind", ["work", "question"], "the same as work or question", { on: ["library"] }),
};
type RequestOptions = Given<typeof takes>;

/** A request that cannot be delivered is stored all the same, with the status `dead-letter`. */
export async function request(session: Session, options: RequestOptions): Promise<Shown<"request">> {
  if (options.heldOut && !options.accept)
    throw usageError("--held-out goes with --accept", 'request "Parse dates" --held-out --accept test/dates.js');
  const accepting =
    options.accept &&
    (await import("../evidence/accept-files.js")).acceptFiles(session, options.accept, options.heldOut === true);
  const entry = await recordingRefusals(session, "request", ["credential"], () =>
    writeOne<"request">(session, (world) => {
      const body = { ...bodyOf(world, options), accept: accepting?.files, commit: resolveCommit(session.repo, "HEAD") };
      return { type: "request", body, about: [...new Set([body.partOf ?? [], body.after ?? []].flat())] };
    }),
  );
  accepting?.finish();
  // Its tests were chosen here, as a claim's own commands are.
  if (accepting && session.repo.writable) markClaim(session.repo, entry.id);
  const world = await read(session);
  const state = requestState(world, entry);
  if (state.dead) {
    session.say(`warning: kept as a dead letter: ${state.dead}`);
    session.say(`hint: git loop cancel ${shortId(entry.id)}, and send it another way`);
  }
  if (hasPassed(entry.body.due, world.now)) session.say("warning: its due time has already passed");
  return { ...entry, status: statusAt(state, world.now) };
}

/** A task that has a request already, even a closed one, gets another only for its new rows. */
async function requestsFrom(session: Session, file: string, options: RequestOptions): Promise<Output> {
  const single = (["title", "description", "item", "partOf", "accept", "heldOut"] as const).find(
    (key) => options[key] !== undefined,
  );
  if (single)
    throw usageError(
      `--from makes many requests, so it takes no ${single === "title" ? single : flagOf(single)}`,
      "request --from TODO.md",
    );
  const { newTasks, tasksIn } = await import("../rules/requests/task-list.js");
  const list = tasksIn(await readInput(session.dir, file));
  const named = (title: string) => `"${plain(clip(title, 80))}"`;
  let notes: string[] = [];
  const commit = resolveCommit(session.repo, "HEAD");
  const entries = await recordingRefusals(session, "request", ["credential"], () =>
    write<"request">(session, (world, writer) => {
      const { fresh, moved, grown } = newTasks(list, [...world.records.newest({ type: "request" })] as Request[]);
      notes = [
        ...moved.map(({ title, request }) => `skipped ${named(title)}: request ${shortId(request)} has that title`),
        ...grown.map(
          ({ title, items }) => `${named(title)} gets another request, for ${plural(items.length, "new row")}`,
        ),
      ];
      return fresh.map(({ items, source, priority = options.priority, ...task }, at) => {
        const body = {
          ...bodyOf(world, {
            ...options,
            ...task,
            priority,
            expect: options.question || isAsking(task.title) ? undefined : (options.expect ?? task.expect),
            item: items.map((name) => `${name}=`),
          }),
          source,
          commit,
        };
        // A millisecond apart, so that they keep the order of the list.
        const stamp = stamper(session, writer, new Date(world.now.getTime() - fresh.length + at + 1));
        return stamp({ type: "request", body, about: body.after });
      });
    }),
  );
  const world = await read(session);
  const made = entries.map((entry) => withStatus(world, entry));
  const known = list.tasks.length - made.length;
  for (const { title, why } of list.skipped) session.say(`note: skipped ${named(title)}: ${plain(why)}`);
  for (const note of notes) session.say(`note: ${note}`);
  for (const { body } of options.question ? [] : entries.filter(isQuestion))
    session.say(`note: ${named(body.title)} is a question, which a reply closes and run leaves alone`);
  if (list.tasks.length === 0) session.say("note: it has no open task");
  if (known > 0) session.say(`note: ${plural(known, "task")} had a request already`);
  return {
    json: made,
    text: () => made.flatMap((entry) => [...written(entry)]),
    exit: Number(made.some(({ status }) => status === "dead-letter")),
  };
}

function bodyOf({ records, policy, now }: World, options: RequestOptions): RequestBody {
  const { title, description, to, check, item = [], maxAttempts: attempts, maxTime: time, maxCost: cost } = options;
  if (!title.trim()) throw badInput("bad-title", "a request needs a title", 'git loop request "<what is wanted>"');

  if (options.question && options.work) throw usageError("give --question or --work, not both", "request -h");
  const { expect } = options;
  const kind = options.question ? "question" : options.work ? "work" : options.kind;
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

export default verb({
  name: "request",
  summary: "ask someone for work, or ask a question",
  details:
    "Only a claim that passes its gate closes work or one of its items. A reply closes a question; a title that " +
    "ends in a question mark makes one, unless there are items or a check. A request that the policy's routes " +
    "forbid is stored but not delivered (a dead letter), and the exit status is 1.\n\n" +
    "Without --expect, a title's prefix says the kind of work: docs:, test:, and refactor:, perf:, style:, chore: or " +
    "build: for a refactoring. With --from, so does an issue's label.",
  takes,
  args: ["title"],
  examples: [
    "request --from TODO.md",
    'request "Split the parser into two files" --expect refactor',
    'request "Port the parsers" --to builder --item json=test --item yaml=test --due 4h',
    'request "Port the YAML parser" --part-of 3f2a91 --item yaml --to helper',
    'request "Parse dates" --held-out --accept test/dates.test.js',
    'request "Which database do we keep?" --to lead --blocking',
  ],
  run: request,
  command: (call, given) => (given.from === undefined ? undefined : requestsFrom(call.session, given.from, given)),
  text: written,
  exit: ({ status }) => (status === "dead-letter" ? 1 : 0),
  mcp: {
    effect: "appends",
    description:
      "Hand work to another actor, or ask a question. A reply closes a question. Work is closed only by claims that " +
      "pass their gates, one for each item; follow it with `gate` or `log`.",
  },
});

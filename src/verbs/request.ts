import { markClaim } from "../git/private-objects.js";
import { resolveCommit } from "../git/refs.js";
import { written } from "../render/record.js";
import { EXPECTS } from "../rules/claims/expect.js";
import { hasPassed, requestState, statusAt } from "../rules/requests/state.js";
import type { Shown } from "../rules/status/status.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { recordingRefusals, writeOne } from "../session/write.js";
import { shortId } from "../text/plain.js";
import { FORGE } from "./define/forge-options.js";
import { amount, choice, count, duration, flag, flagOf, type Given, text } from "./define/options.js";
import type { Output } from "./define/verb.js";
import { usageError, verb } from "./define/verb.js";
import { bodyOf } from "./request/body.js";

const takes = {
  title: text("title", "what is wanted, in one line", { required: true, unless: ["from", "issues"] }),
  from: text("file", "make one request for each open task of a plan in Markdown, JSON or CSV; - reads standard input", {
    on: ["cli"],
  }),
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
  issues: text("label", "make one request for each open issue with this label, if a writer wrote or labelled it", {
    on: ["cli"],
  }),
  forge: { ...FORGE.forge, on: ["cli"] as const },
  api: { ...FORGE.api, on: ["cli"] as const },
  repo: { ...FORGE.repo, on: ["cli"] as const },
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

/** For --from and --issues, which make many. */
async function manyRequests(session: Session, options: RequestOptions): Promise<Output | undefined> {
  const { from, issues: label } = options;
  const [flag, example] =
    label === undefined ? ["--from", "request --from TODO.md"] : ["--issues", "request --issues agent"];
  if (label === undefined && (options.forge ?? options.api ?? options.repo) !== undefined)
    throw usageError("--forge, --api and --repo go with --issues", "request --issues agent --forge gitea");
  if (from === undefined && label === undefined) return undefined;
  const keys = ["title", "description", "item", "partOf", "accept", "heldOut"] as const;
  const single = [...keys, ...(label === undefined ? [] : (["from", "question"] as const))].find(
    (key) => options[key] !== undefined,
  );
  if (single)
    throw usageError(
      `${flag} makes many requests, so it takes no ${single === "title" ? single : flagOf(single)}`,
      example,
    );
  if (label !== undefined) return (await import("./request/issues.js")).requestsFromIssues(session, label, options);
  const [{ followPlan }, { findPlan }] = [await import("./request/from.js"), await import("./request/plan-file.js")];
  return followPlan(session, await findPlan(session, from ?? ""), options);
}

export default verb({
  name: "request",
  summary: "ask someone for work, or ask a question",
  details:
    "Only a claim that passes its gate closes work or one of its items. A reply closes a question; a title that " +
    "ends in a question mark makes one, unless there are items or a check. A request that the policy's routes " +
    "forbid is stored but not delivered (a dead letter), and the exit status is 1.\n\n" +
    "Without --expect, a title's prefix says the kind of work: docs:, test:, and refactor:, perf:, style:, chore: or " +
    "build: for a refactoring. With --from or --issues, so does an issue's label.\n\n" +
    "Importing a file or a label again follows it: a task that has changed is replaced, and one that was ticked or deleted is " +
    "cancelled, unless work on it has begun.",
  takes,
  args: ["title"],
  examples: [
    "request --from TODO.md",
    "request --issues agent",
    'request "Split the parser into two files" --expect refactor',
    'request "Port the parsers" --to builder --item json=test --item yaml=test --due 4h',
    'request "Port the YAML parser" --part-of 3f2a91 --item yaml --to helper',
    'request "Parse dates" --held-out --accept test/dates.test.js',
    'request "Which database do we keep?" --to lead --blocking',
  ],
  run: request,
  command: (call, given) => manyRequests(call.session, given),
  text: written,
  exit: ({ status }) => (status === "dead-letter" ? 1 : 0),
  mcp: {
    effect: "appends",
    description:
      "Hand work to another actor, or ask a question. A reply closes a question. Work is closed only by claims that " +
      "pass their gates, one for each item; follow it with `gate` or `log`.",
  },
});

// `request --from`: makes the requests follow a plan, and says what it changed.

import { LoopError } from "../../errors.js";
import type { RequestBody } from "../../generated/types.js";
import { resolveCommit } from "../../git/refs.js";
import type { Entry } from "../../records/record.js";
import { written } from "../../render/record.js";
import { expectInTitle } from "../../rules/claims/expect.js";
import { type Addition, type Changes, changesFor, type Drift, type Protection } from "../../rules/plans/follow.js";
import { importedIn } from "../../rules/plans/imported.js";
import { orderOf } from "../../rules/plans/order.js";
import { noTasksIn } from "../../rules/plans/read.js";
import { paragraphs, type Task } from "../../rules/plans/task.js";
import { isAsking, isQuestion, type Request } from "../../rules/requests/family.js";
import { requestState } from "../../rules/requests/state.js";
import { withStatus } from "../../rules/status/status.js";
import { about, getOf, type World } from "../../rules/world.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { recordingRefusals, stamper, write } from "../../session/write.js";
import { clip, listOf, plain, plural, shortId } from "../../text/plain.js";
import type { Output } from "../define/verb.js";
import { bodyOf, type Wanted } from "./body.js";
import type { FoundPlan } from "./plan-file.js";

/** These keep a request within the limits of a record. */
const [MOST_CHARACTERS, MOST_AFTER] = [60_000, 100];

const named = (title: string): string => `"${clip(title, 80)}"`;
const shown = ({ id, body }: Request): string => `${shortId(id)} ${named(body.title)}`;

export async function followPlan(session: Session, found: FoundPlan, options: Wanted): Promise<Output> {
  const notes: string[] = [];
  const plan = orderOf({ ...found.plan, tasks: found.plan.tasks.map((task) => described(task, found, notes)) });
  const places = new Map(plan.tasks.map((task, at) => [task, at]));
  const commit = resolveCommit(session.repo, "HEAD");
  let changes: Changes = { added: [], cancelled: [], kept: [], moved: [], known: 0 };
  const made = new Map<Addition, Request>();

  await recordingRefusals(session, "request", ["credential"], () =>
    write<"request" | "event">(session, (world, writer) => {
      const imported = importedIn(world, writer.actor, found.isTracked);
      // An empty file says that nothing is left to do only if it once had tasks.
      if (plan.isBlank && !imported.some(({ request }) => found.file && request.body.plan === found.file))
        throw noTasksIn(found.name);
      changes = changesFor(plan, imported, found);
      made.clear();
      const inOrder = changes.added.toSorted((a, b) => (places.get(a.task) ?? 0) - (places.get(b.task) ?? 0));
      // A millisecond apart, so that they keep the order of the plan.
      const times = new Map(inOrder.map((each, at) => [each, new Date(world.now.getTime() - inOrder.length + at + 1)]));
      const stamps = (at = world.now) => stamper(session, writer, at);
      for (const addition of changes.added) {
        const after = addition.after.flatMap((each) => ("id" in each ? each : made.get(each))?.id ?? []);
        const request = naming(addition.task, () => {
          const body = {
            ...bodyFor(world, addition, options, after),
            source: addition.source,
            issue: addition.task.issue,
            plan: found.file,
            commit,
          };
          return stamps(times.get(addition))({ type: "request", body, about: body.after });
        });
        made.set(addition, request);
      }
      const successors = new Map(
        [...made].flatMap(([{ replaces }, request]) => replaces.map((old) => [old, request] as const)),
      );
      const cancellations = changes.cancelled.map(({ request, drift }) => {
        const successor = successors.get(request);
        const text = successor ? `replaced by ${shortId(successor.id)}` : `it ${DRIFTS[drift]} its plan`;
        return stamps()({ type: "event", about: [request.id], body: { kind: "cancel", text, imported: true } });
      });
      return [...made.values(), ...cancellations] as Entry<"request" | "event">[];
    }),
  );

  const world = await read(session);
  const requests = [...made.values()].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const leftOut = plan.tasks.flatMap(({ title, standing }) => ("why" in standing ? { title, why: standing.why } : []));
  for (const note of [
    ...[...plan.skipped, ...leftOut].map(({ title, why }) => `skipped ${named(title)}: ${why}`),
    ...notes,
    ...notesOn(changes, made, found.name),
    ...(options.question ? [] : requests.filter(isQuestion)).map(
      ({ body }) => `${named(body.title)} is a question, which a reply closes and run leaves alone`,
    ),
    ...(plan.steps.length === 0 ? ["it has no open task"] : []),
    ...(changes.known > 0 ? [`${plural(changes.known, "task")} had a request already`] : []),
  ])
    session.say(`note: ${plain(note)}`);
  for (const request of strandedBy(changes, world))
    session.say(
      `warning: ${plain(shown(request))} is now a dead letter, since it comes after a request that was cancelled; git loop cancel ${shortId(request.id)} drops it`,
    );
  const json = requests.map((request) => withStatus(world, request));
  return { json, text: () => json.flatMap(written), exit: Number(json.some(({ status }) => status === "dead-letter")) };
}

/** A tool's plan lies beside the documents that its tasks refer to, so the agent is told where that is. */
function described(task: Task, { path }: FoundPlan, notes: string[]): Task {
  const { title, description = "", standing, knownBy, words } = task;
  if (description.length > MOST_CHARACTERS && standing.is === "open")
    notes.push(`the description of ${named(title)} is cut at 60,000 characters`);
  if (task.unreadPriority && standing.is === "open")
    notes.push(`the priority of ${named(title)} is not understood, and is left out: ${named(task.unreadPriority)}`);
  const origin = knownBy === "plan" && words !== undefined && path !== undefined && `From the plan in ${path}`;
  return { ...task, description: paragraphs(clip(description, MOST_CHARACTERS), origin) };
}

/** A replacement keeps the terms that its forerunner was given, unless the command gives others. */
function bodyFor(world: World, { task, items, replaces }: Addition, options: Wanted, after: string[]): RequestBody {
  const old = replaces[0]?.body;
  const { title, description } = task;
  const isQuestionNow = options.question || (old?.kind === "question" && !isAsking(old.title));
  const oldExpect = old?.expect === expectInTitle(old?.title ?? "") ? undefined : old?.expect;
  const body = bodyOf(world, {
    ...options,
    title,
    description,
    item: items.map((name) => `${name}=`),
    question: isQuestionNow && !options.work,
    work: options.work || (!options.question && old?.kind === "work" && isAsking(old.title)),
    expect: isQuestionNow || isAsking(title) ? undefined : (options.expect ?? task.expect ?? oldExpect),
    priority: task.priority ?? options.priority ?? old?.priority,
    to: options.to ?? old?.to,
    check: options.check ?? old?.check,
    blocking: options.blocking || old?.blocking,
    approval: options.approval || old?.approval,
    maxAttempts: options.maxAttempts ?? old?.budget?.attempts,
    maxTime: options.maxTime ?? old?.budget?.time,
    maxCost: options.maxCost ?? old?.budget?.cost,
  });
  const beyondPlan = old?.after?.filter((id) => getOf(world.records, id, "request")?.body.plan !== old.plan) ?? [];
  // Where there are too many, those that stay are the latest, which a run takes last.
  const all = [...new Set([...after, ...beyondPlan, ...(body.after ?? [])])].slice(-MOST_AFTER);
  return { ...body, due: body.due ?? old?.due, after: all.length > 0 ? all : undefined };
}

/** Says which task an error is about, unless the title may be the very credential that was refused. */
function naming(task: Task, make: () => Request): Request {
  try {
    return make();
  } catch (error) {
    if (!(error instanceof LoopError) || !["invalid-record", "bad-item"].includes(error.code)) throw error;
    throw new LoopError(error.exitCode, error.code, `${named(task.title)}: ${error.message}`, error.hint);
  }
}

const DRIFTS: Record<Drift, string> = {
  done: "is done in",
  held: "is set aside in",
  gone: "is no longer in",
  changed: "has changed in",
};

const PROTECTIONS: Record<Protection, string> = {
  begun: "work on it has begun",
  answered: "it has replies",
  "not-yours": "someone else sent it",
  "other-file": "only the file that it came from can cancel it",
};

function* notesOn(
  { added, cancelled, kept, moved }: Changes,
  made: Map<Addition, Request>,
  name: string,
): Generator<string> {
  for (const { task, request } of moved) yield `skipped ${named(task.title)}: it is request ${shown(request)}`;
  for (const [{ task, items, after, replaces, isForNewRows, unknown }, request] of made) {
    for (const old of replaces) yield `replaced ${shown(old)} with ${shortId(request.id)}`;
    if (isForNewRows) yield `${named(task.title)} gets another request, for ${plural(items.length, "new row")}`;
    if (unknown.length > 0)
      yield `${named(task.title)} does not wait for ${listOf(unknown)}, which ${name} does not have`;
    if (after.length > MOST_AFTER)
      yield `${named(task.title)} waits for only the last ${MOST_AFTER} of ${after.length} tasks`;
  }
  const replaced = new Set(added.flatMap(({ replaces }) => replaces));
  for (const { request, drift } of cancelled)
    if (!replaced.has(request)) yield `cancelled ${shown(request)}: it ${DRIFTS[drift]} ${name}`;
  for (const { request, drift, protection } of kept) {
    // An issue's new words are passed on as a reply.
    if (drift === "changed" && request.body.issue) continue;
    const remedy =
      drift === "changed"
        ? `git loop reply ${shortId(request.id)} tells its agent`
        : `git loop cancel ${shortId(request.id)} drops it`;
    yield `kept ${shown(request)}, which ${DRIFTS[drift]} ${name}: ${PROTECTIONS[protection]}; ${remedy}`;
  }
}

const strandedBy = ({ cancelled }: Changes, world: World): Set<Request> =>
  new Set(
    cancelled.flatMap(({ request: { id } }) =>
      about(world.records, id, "request").filter(
        (later) => later.body.after?.includes(id) && requestState(world, later).live,
      ),
    ),
  );

// Decides what an import changes, so that the requests say what the plan now says.

import { fold } from "../../text/plain.js";
import { groupBy } from "../memo.js";
import type { Request } from "../requests/family.js";
import { matchesOf } from "./match.js";
import type { OrderedPlan } from "./order.js";
import { LISTED_UNDER, sourceOfId, type Task } from "./task.js";

/** Why an import may not cancel a request. */
export type Protection = "begun" | "answered" | "not-yours" | "other-file";

/** A request that an import made, and that no later one cancelled. */
export interface Imported {
  request: Request;
  end?: "closed" | "cancelled";
  protection?: Protection;
}

export interface Addition {
  task: Task;
  source: string;
  items: string[];
  /** Each comes before this one among the changes, or is a request already. */
  after: (Addition | Request)[];
  /** Live requests that it takes the place of. */
  replaces: Request[];
  /** The task has a request already, which lacks these rows. */
  isForNewRows: boolean;
  /** What it depends on, and neither the plan nor a request has. */
  unknown: string[];
}

/** How the plan has left a request behind. */
export type Drift = "done" | "held" | "gone" | "changed";

export interface Changes {
  added: Addition[];
  cancelled: { request: Request; drift: Drift }[];
  kept: { request: Request; drift: Drift; protection: Protection }[];
  /** The tasks that need nothing, and were found under another title or in another place. */
  moved: { task: Task; request: Request }[];
  /** How many open tasks need nothing. */
  known: number;
}

const rowsOf = (requests: Request[]) =>
  new Set(requests.flatMap(({ body }) => body.items ?? []).map(({ name }) => fold(name)));
const essenceOf = (description = ""): string =>
  description
    .split("\n\n")
    .filter((paragraph) => !paragraph.startsWith(LISTED_UNDER))
    .join(" ")
    .replace(/\s+/g, " ");

/** `file` tells the plan's file, and `isWhole` says that a task which the plan lacks has been deleted. */
export function changesFor(
  plan: OrderedPlan,
  imported: Imported[],
  { file, isWhole }: { file?: string; isWhole: boolean },
): Changes {
  const requests = imported.map(({ request }) => request);
  const states = new Map(imported.map((each) => [each.request.id, each]));
  const bySource = groupBy(requests, ({ body }) => body.source);
  const matches = matchesOf(plan.tasks, requests, file);
  const isLive = ({ id }: Request) => !states.get(id)?.end;
  const isOwn = ({ body }: Request) => file !== undefined && body.plan === file;
  const changes: Changes = { added: [], cancelled: [], kept: [], moved: [], known: 0 };

  const protectionOf = (request: Request, drift: Drift): Protection | undefined => {
    const protection = isOwn(request) ? states.get(request.id)?.protection : "other-file";
    // A replacement would lose the replies, which are worth nothing once the task is not wanted.
    return protection === "answered" && drift !== "changed" ? undefined : protection;
  };
  const drop = (request: Request, drift: Drift) => {
    const protection = protectionOf(request, drift);
    if (protection) changes.kept.push({ request, drift, protection });
    else changes.cancelled.push({ request, drift });
  };

  /** Of a request whose task the plan lacks. */
  const outlasts = (request: Request) => isLive(request) && (!isWhole || protectionOf(request, "gone") !== undefined);

  const standsFor = new Map<Task, (Addition | Request)[]>();
  for (const { task, after: earlier, outside } of plan.steps) {
    const { requests: known = [], isByTitle, ofRows = new Map<string, Request>() } = matches.get(task) ?? {};
    // To cancel those requests by hand is the way to have the task imported whole.
    const pieces = [...ofRows].filter(([, { id }]) => states.get(id)?.end !== "cancelled");
    const elsewhere = outside.map((key) => ({ key, found: bySource.get(sourceOfId(key))?.filter(outlasts) }));
    const after = [
      ...earlier.flatMap((each) => standsFor.get(each) ?? []),
      ...elsewhere.flatMap(({ found = [] }) => found),
    ];
    const live = known.filter(isLive);
    const rowsBeyond = (covering: Request[]) => {
      const covered = new Set([...rowsOf(covering), ...pieces.map(([row]) => fold(row))]);
      return task.items.filter((row) => !covered.has(fold(row)));
    };
    const wanted = rowsBeyond(known.filter((request) => !isLive(request)));
    const [newest] = live;
    const isReworded =
      newest &&
      !newest.erased &&
      (fold(newest.body.title) !== fold(task.title) ||
        essenceOf(newest.body.description) !== essenceOf(task.description));
    const isOutdated = ({ body, erased }: Request) => {
      const had = new Set(body.after);
      const ids = new Set(after.map((each) => ("id" in each ? each.id : undefined)));
      const waitsInVain = [...had].some((id) => {
        const other = states.get(id);
        return other && isOwn(other.request) && other.end !== "closed" && !ids.has(id) && isWhole;
      });
      const rows = rowsOf(live);
      return (
        !erased &&
        (isReworded ||
          waitsInVain ||
          after.some((each) => !("id" in each) || (isLive(each) && !had.has(each.id))) ||
          (task.priority ?? body.priority) !== body.priority ||
          rows.size !== wanted.length ||
          wanted.some((row) => !rows.has(fold(row))))
      );
    };
    const isReplaced = newest && live.every((request) => !protectionOf(request, "changed")) && isOutdated(newest);
    const staying = [
      ...(isReplaced ? known.filter((request) => !isLive(request)) : known),
      ...pieces.map(([, request]) => request),
    ];
    const items = isReplaced ? wanted : known.some(({ erased }) => erased) ? [] : rowsBeyond(known);
    standsFor.set(task, staying);

    if (isReplaced) for (const request of live) drop(request, "changed");
    else if (isReworded && isOwn(newest))
      changes.kept.push({
        request: newest,
        drift: "changed",
        protection: live.map((each) => protectionOf(each, "changed")).find(Boolean) ?? "begun",
      });
    if (staying.length === 0 || items.length > 0) {
      const addition = {
        task,
        source: staying.find((request) => known.includes(request) && isByTitle)?.body.source ?? task.source,
        items,
        after,
        replaces: isReplaced ? live : [],
        isForNewRows: !isReplaced && staying.length > 0,
        unknown: elsewhere.filter(({ found }) => !found).map(({ key }) => key),
      };
      changes.added.push(addition);
      standsFor.set(task, [...staying, addition]);
    } else {
      changes.known++;
      const [request] = known;
      const isRetitled =
        request && !request.erased && fold(request.body.title) !== fold(task.title) && !isLive(request);
      if (request && (isByTitle || isRetitled) && !(isReworded && isOwn(request)))
        changes.moved.push({ task, request });
    }
  }

  const matched = new Set<Request>();
  for (const [{ standing }, { requests: known }] of matches) {
    for (const request of known) {
      if (!matched.has(request) && isLive(request) && (standing.is === "done" || standing.is === "held"))
        drop(request, standing.is);
      matched.add(request);
    }
  }
  if (isWhole)
    for (const request of requests)
      if (isOwn(request) && isLive(request) && !matched.has(request)) drop(request, "gone");
  return changes;
}

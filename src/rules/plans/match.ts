// Finds the requests that earlier imports made of each task.

import { fold } from "../../text/plain.js";
import { groupBy } from "../memo.js";
import type { Request } from "../requests/family.js";
import { withoutKey } from "./mentions.js";
import type { Task } from "./task.js";

export interface Match {
  requests: Request[];
  /** It has moved or been reworded, so that only its title tells. */
  isByTitle: boolean;
  /** The requests that version 0.1 made of its rows. */
  ofRows: Map<string, Request>;
}

/** `file` tells the plan's file. Requests from standard input have none, and neither have those of version 0.1. */
export function matchesOf(tasks: Task[], imported: Request[], file: string | undefined): Map<Task, Match> {
  const bySource = groupBy(imported, ({ body }) => body.source);
  const byTitle = groupBy(imported, ({ body }) => fold(body.title));
  const isOwn = ({ body }: Request) => file !== undefined && body.plan === file;
  const former = (source?: string) => (bySource.get(source) ?? []).filter(({ body }) => !body.plan);

  const matches = new Map<Task, Match>();
  for (const task of tasks) {
    // Two trackers may use one id, so in another file the title must agree too.
    const same = (bySource.get(task.source) ?? []).filter(
      (request) =>
        task.knownBy !== "id" ||
        !file ||
        !request.body.plan ||
        isOwn(request) ||
        fold(request.body.title) === fold(task.title),
    );
    const ofRows = [...(task.formerly?.rows ?? [])].flatMap(([row, source]) =>
      former(source).map((request) => [row, request] as const),
    );
    const requests = [...new Set([...same, ...former(task.formerly?.task)])];
    matches.set(task, { requests, isByTitle: false, ofRows: new Map(ofRows) });
  }

  const spokenFor = new Set([...matches.values()].flatMap(({ requests }) => requests));
  const tryBy = (candidatesFor: (task: Task) => Request[]) => {
    for (const [task, match] of matches) {
      if (match.requests.length > 0 || task.knownBy === "id" || task.standing.is === "done") continue;
      const namesake = candidatesFor(task).find((request) => !spokenFor.has(request));
      if (!namesake) continue;
      const requests = bySource.get(namesake.body.source) ?? [];
      for (const request of requests) spokenFor.add(request);
      matches.set(task, { ...match, requests, isByTitle: true });
    }
  };
  tryBy(({ title, words = title, knownBy }) =>
    [title, words]
      .flatMap((each) => byTitle.get(fold(each)) ?? [])
      .filter((request) => knownBy === "words" || isOwn(request)),
  );
  const left = imported
    .filter((request) => isOwn(request) && !spokenFor.has(request))
    .map((request) => ({ request, words: wordsOf(request.body.title) }));
  tryBy(({ title }) => {
    const words = wordsOf(title);
    return left.filter((each) => isRespelling(each.words, words)).map(({ request }) => request);
  });
  return matches;
}

const wordsOf = (title: string): string[] => fold(withoutKey(title)).match(/[\p{L}\p{N}+#]+/gu) ?? [title];

/** The same words, but for one slip in one long word. More than that may well be another task: "Port JSON", "Port YAML". */
function isRespelling(before: string[], now: string[]): boolean {
  if (before.length !== now.length) return false;
  const [slip, ...more] = before.flatMap((word, at) => (word === now[at] ? [] : [[word, now[at] ?? ""] as const]));
  if (!slip) return true;
  if (more.length > 0 || !slip.every((word) => /^\p{L}{5,}$/u.test(word))) return false;
  let at = 0;
  while (slip[0][at] === slip[1][at]) at++;
  const [a, b] = [slip[0].slice(at), slip[1].slice(at)];
  const swapped = a.slice(1, 2) + a.slice(0, 1) + a.slice(2);
  return a.slice(1) === b.slice(1) || a.slice(1) === b || a === b.slice(1) || swapped === b;
}

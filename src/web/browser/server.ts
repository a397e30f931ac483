// The page's data: from the server, and kept level with it, or from the report's own file.

import { useLayoutEffect } from "preact/hooks";
import type { Boot, Problem, Pulse, Resources } from "../views/boot.js";
import { type Store, store, useStore } from "./store.js";

export const boot: Boot = JSON.parse(document.getElementById("boot")?.textContent ?? "");

/** `replaced`: another `git loop web` has the port, with a token of its own. */
export const connection = store<"live" | "lost" | "replaced">("live");
export const saying = store<Pulse["saying"]>({});

export const PULSE_MS = 250;
const PATIENCE_MS = 5000;

export type Answer<T> = { value: T; problem?: undefined } | { value?: undefined; problem: Problem };

const LOST: Problem = {
  code: "lost",
  message: "the server did not answer",
  hint: "see whether git loop web is still running",
};

export async function ask<T>(path: string, init?: RequestInit): Promise<Answer<T>> {
  try {
    const response = await fetch(path, init);
    if (response.status === 403) return { problem: { ...LOST, code: "replaced" } };
    const body = await response.json();
    return response.ok ? { value: body } : { problem: body.error };
  } catch {
    return { problem: LOST };
  }
}

export const post = <T>(path: string, body: object): Promise<Answer<T>> =>
  ask<T>(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

interface Entry {
  answer: Store<Answer<unknown> | undefined>;
  /** How many components show it. */
  users: number;
  loading?: Promise<void>;
  /** The load that follows the one under way. */
  next?: Promise<void>;
}

const entries = new Map<string, Entry>();
const MOST_KEPT = 30;

/** Resolves once the entry is as new as this call. Calls that come during a load share one more. */
function load(path: string, entry: Entry): Promise<void> {
  if (entry.loading) {
    entry.next ??= entry.loading.then(() => {
      entry.next = undefined;
      return load(path, entry);
    });
    return entry.next;
  }
  entry.loading = ask(path).then((answer) => {
    entry.loading = undefined;
    // While the server is away, the page keeps what it has.
    const isAway = answer.problem?.code === "lost" || answer.problem?.code === "replaced";
    if (!isAway) entry.answer.set(answer);
    else version = undefined;
  });
  return entry.loading;
}

/** A diff is named by its commits, so it is asked for again only if it never came. */
const isSettled = (path: string, { answer }: Entry): boolean =>
  path.startsWith("diff/") && answer.value?.value !== undefined;

export async function refresh(): Promise<void> {
  await Promise.all(
    [...entries].flatMap(([path, entry]) => (entry.users > 0 && !isSettled(path, entry) ? load(path, entry) : [])),
  );
}

function entryFor(path: string): Entry {
  const entry = entries.get(path) ?? { answer: store(undefined), users: 0 };
  for (const [old, { users }] of entries) if (entries.size > MOST_KEPT && users === 0) entries.delete(old);
  entries.set(path, entry);
  return entry;
}

const NO_ROOM: Problem = {
  code: "left-out",
  message: "this report has no room for that",
  hint: "git loop web shows it",
};

/** Undefined until it has come. */
export function useResource<Path extends keyof Resources>(path: Path): Answer<Resources[Path]> | undefined {
  const entry = entryFor(path);
  const answer = useStore(entry.answer) as Answer<Resources[Path]> | undefined;
  useLayoutEffect(() => {
    if (boot.report) return undefined;
    entry.users++;
    if (entry.users === 1) load(path, entry);
    return () => {
      entry.users--;
      // A request that is opened again is never shown as it was, since a person may decide on it at once.
      if (entry.users === 0 && path.startsWith("request/")) entries.delete(path);
    };
  }, [entry]);
  if (!boot.report) return answer;
  const value = boot.report.data[path];
  return value ? { value } : { problem: NO_ROOM };
}

let version: string | undefined = boot.version;

export async function keepInTouch(): Promise<void> {
  while (!boot.report) {
    await new Promise((resolve) =>
      setTimeout(resolve, document.hidden || connection.value !== "live" ? 4 * PULSE_MS : PULSE_MS),
    );
    const { value, problem } = await ask<Pulse>("pulse", { signal: AbortSignal.timeout(PATIENCE_MS) });
    connection.set(problem?.code === "lost" || problem?.code === "replaced" ? problem.code : "live");
    if (value && JSON.stringify(value.saying) !== JSON.stringify(saying.value)) saying.set(value.saying);
    // A server that cannot read the clone says why in each view.
    const seen = value?.version ?? problem?.message;
    if (seen !== version && connection.value === "live") refresh();
    version = seen;
  }
}

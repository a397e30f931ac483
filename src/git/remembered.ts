import type { GitContext } from "./run.js";

const MOST = 2000;
const answers = new WeakMap<GitContext, Map<string, unknown>>();

/** For what follows from objects alone, which never change. `ids` name them; with a ref among those, nothing is kept. */
export function remembered<T>(repo: GitContext, ids: string[], question: unknown, answer: () => T): T {
  if (!ids.every((id) => /^[0-9a-f]{40,}$/.test(id))) return answer();
  const held = answers.get(repo) ?? new Map<string, unknown>();
  answers.set(repo, held);
  const key = JSON.stringify([ids, question]);
  if (held.size === MOST) held.clear();
  if (!held.has(key)) held.set(key, answer());
  return held.get(key) as T;
}

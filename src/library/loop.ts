import { resolve } from "node:path";
import { type RemoteOptions, readRemote } from "../exchange/remote.js";
import * as definitions from "../generated/verbs.js";
import { withoutRepositoryVariables } from "../git/run.js";
import { openSession, type SessionOptions, withSession } from "../session/session.js";
import type { AnyVerb } from "../verbs/define/verb.js";
import { runInClone } from "../verbs/define/view.js";
import { answered, givenTo } from "./methods.js";
import type { Loop, LoopReader } from "./types.js";

export type LoopOptions = Omit<SessionOptions, "random">;

const VERBS: AnyVerb[] = Object.values(definitions);

const methodsOf = (verbs: AnyVerb[], call: (verb: AnyVerb, values: unknown[]) => unknown): unknown =>
  Object.fromEntries(verbs.map((verb) => [verb.name, (...values: unknown[]) => call(verb, values)]));

/** Opens the repository that holds `dir`. Throws a `LoopError` if there is none. */
export function openLoop(dir = ".", loopOptions: LoopOptions = {}): Loop {
  const top = resolve(dir);
  // Inside a git hook, GIT_DIR would otherwise overrule `dir`.
  const settings = { ...loopOptions, env: withoutRepositoryVariables(loopOptions.env ?? process.env) };
  openSession(top, settings);

  async function* stream(verb: AnyVerb, values: unknown[]) {
    const session = openSession(top, settings);
    try {
      yield* (await verb.each?.(session, givenTo(verb, values))) ?? [];
    } finally {
      session.ledger.close();
    }
  }
  const answer = (verb: AnyVerb, values: unknown[]) =>
    answered(() => withSession(top, settings, (session) => runInClone(verb, session, givenTo(verb, values))));

  const verbs = VERBS.filter(({ run, look, each }) => run ?? look ?? each);
  return methodsOf(verbs, (verb, values) => (verb.each ? stream : answer)(verb, values)) as Loop;
}

/** Reads a ledger over HTTP, with no git program or checkout. It is fetched once: open it again for later records. */
export async function openRemote(url: string, options?: RemoteOptions): Promise<LoopReader> {
  const view = { world: await readRemote(url, options), url, say: options?.onProgress ?? (() => {}) };
  const verbs = VERBS.filter(({ look }) => look);
  return methodsOf(verbs, (verb, values) => answered(() => verb.look?.(view, givenTo(verb, values)))) as LoopReader;
}

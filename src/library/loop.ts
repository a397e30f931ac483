import { resolve } from "node:path";
import { review } from "../evidence/review/review.js";
import { verify } from "../evidence/verify/verify.js";
import { sync } from "../exchange/sync.js";
import { withoutRepositoryVariables } from "../git/run.js";
import { printedForm } from "../records/record.js";
import { read } from "../session/read.js";
import { openSession, type Session, type SessionOptions, withSession } from "../session/session.js";
import { addValues } from "../verbs/add.js";
import { cancel } from "../verbs/cancel.js";
import { claim } from "../verbs/claim.js";
import { context } from "../verbs/context.js";
import { exportRecords } from "../verbs/export.js";
import { gate } from "../verbs/gate.js";
import { progress } from "../verbs/progress.js";
import { reply } from "../verbs/reply.js";
import { request } from "../verbs/request.js";
import { correct, set } from "../verbs/set.js";
import { take } from "../verbs/take.js";
import { wait } from "../verbs/wait.js";
import { withdraw } from "../verbs/withdraw.js";
import { answered, readerOf } from "./reader.js";
import type { Loop } from "./types.js";

export type LoopOptions = Omit<SessionOptions, "random">;

/** Opens the repository that holds `dir`. Throws a `LoopError` if there is none. */
export function openLoop(dir = ".", loopOptions: LoopOptions = {}): Loop {
  const top = resolve(dir);
  // Inside a git hook, GIT_DIR would otherwise overrule `dir`.
  const settings = { ...loopOptions, env: withoutRepositoryVariables(loopOptions.env ?? process.env) };
  openSession(top, settings);
  const within = <T>(work: (session: Session) => T | Promise<T>) => answered(() => withSession(top, settings, work));
  const call = <Options, T>(operation: (session: Session, options: Options) => Promise<T>, options: Options) =>
    within((session) => operation(session, options));

  return {
    ...readerOf((rule) => within(async (session) => rule(await read(session), session))),
    claim: (title, options) => call(claim, { ...options, title }),
    withdraw: (id, options) => call(withdraw, { ...options, id }),
    verify: (options) =>
      within(async (session) => {
        const { records, refused } = await verify(session, options);
        return { records, refused };
      }),
    review: (id, options) => call(review, { ...options, id }),
    gate: (target) => call(gate, typeof target === "string" ? { id: target } : target),
    context: (options) => call(context, options),
    set: (entity, fields, options) => call(set, { ...options, entity, fields }),
    correct: (entity, fields, options) => call(correct, { ...options, entity, fields }),
    request: (title, options) => call(request, { ...options, title }),
    take: (id, options) => call(take, { ...options, id }),
    progress: (id, options) => call(progress, { ...options, id }),
    reply: (id, text) => call(reply, { id, text }),
    cancel: (id, options) => call(cancel, { ...options, id }),
    wait: (id, options) => call(wait, { ...options, id }),
    sync: (remote, options) => call(sync, { remote, fetchOnly: options?.fetchOnly }),
    add: (values) => within(async (session) => (await addValues(session, values)).map(printedForm)),
    async *export() {
      const session = openSession(top, settings);
      try {
        yield* exportRecords(session);
      } finally {
        session.ledger.close();
      }
    },
  };
}

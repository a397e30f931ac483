import { remoteUrl } from "../../git/remote.js";
import { first, type World } from "../../rules/world.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { plural } from "../../text/plain.js";
import type { Given, Takes } from "./options.js";
import type { AnyVerb, View } from "./verb.js";

export const viewOf = async (session: Session): Promise<View> => ({
  world: await read(session),
  session,
  say: session.say,
});

/** Makes a verb's `look` callable as `name(session, options)`. */
export const inClone =
  <Options, Result>(look: (view: View, options: Options) => Result) =>
  async (session: Session, options = {} as Options): Promise<Awaited<Result>> =>
    await look(await viewOf(session), options);

export const runInClone = async (verb: AnyVerb, session: Session, given: Given<Takes>): Promise<unknown> =>
  verb.run ? verb.run(session, given) : verb.look?.(await viewOf(session), given);

/** Says why an answer may be incomplete. `git clone` brings no records, and an empty answer reads as "all is well". */
export function noteMissing({ records, policy }: World, say: View["say"], session?: Session): void {
  const skipped = records.unknown().length;
  if (skipped > 0) say(`hint: ${plural(skipped, "record")} from a later release not shown; upgrade git-loop`);
  const { remote } = policy.sync;
  if (session && first(records.newest({}), 1).length === 0 && remoteUrl(session.repo, remote))
    say(`hint: this clone has no records, and git fetch brings none; git loop sync fetches those on ${remote}`);
}

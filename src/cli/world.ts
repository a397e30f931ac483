import { remoteUrl } from "../git/remote.js";
import { first, type World } from "../rules/world.js";
import { noteSkipped, readForLog } from "../verbs/log.js";
import type { Call, OptionSpec } from "./command.js";

/** For a command that needs only `worldFor`. With it there may be no repository, so `call.session` is out of bounds. */
export const REMOTE_OPTION: OptionSpec = ["--remote <url>", "read the ledger at this http(s) address, with no clone"];

/** The records that a reading command is to look at. */
export async function worldFor(call: Call): Promise<World> {
  const { remote } = call.options;
  if (remote === undefined) return readForLog(call.session);
  const { readRemote } = await import("../exchange/remote.js");
  return noteSkipped(await readRemote(remote, { onProgress: call.say }), call.say);
}

/** `git clone` brings no records, and an empty answer would read as "all is well". */
export function hintAtSync(call: Call, { records, policy }: World): void {
  if (call.options.remote !== undefined || first(records.newest({}), 1).length > 0) return;
  const { remote } = policy.sync;
  if (remoteUrl(call.session.repo, remote))
    call.say(`hint: this clone has no records, and git fetch brings none; git loop sync fetches those on ${remote}`);
}

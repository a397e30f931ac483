import { createRequire } from "node:module";
import { openSession, type Session } from "../session/session.js";
import { plainJson } from "../text/plain.js";
import { loadVerbs } from "../verbs/all.js";
import type { Call, Output, View } from "../verbs/define/verb.js";
import { noteMissing, viewOf } from "../verbs/define/view.js";
import type { Parsed } from "./parse.js";
import { printOutput, say } from "./print.js";

/** Runs a verb, prints its output, and returns the exit status. */
export async function run(parsed: Parsed, signal: AbortSignal): Promise<number> {
  const { as, files, json = false, remote } = parsed.common;
  let session: Session | undefined;
  const call: Call = {
    ...parsed.common,
    say,
    signal,
    verbs: () => loadVerbs(),
    get session() {
      session ??= openSession(process.cwd(), { as, files, onProgress: say, signal }, collectGarbageSooner);
      return session;
    },
    async view() {
      const view = remote === undefined ? await viewOf(call.session) : await remoteView(remote);
      noteMissing(view.world, say, view.session);
      return view;
    },
  };
  try {
    const output = (await parsed.verb.command?.(call, parsed.given)) ?? (await outputOf(parsed, call));
    await printOutput(output, json);
    return output.exit ?? 0;
  } finally {
    session?.ledger.close();
  }
}

/** By default V8 lets the heap grow to four times what is in use. Set at the start, this would slow every command. */
function collectGarbageSooner(): void {
  const v8: typeof import("node:v8") = createRequire(import.meta.url)("node:v8");
  v8.setFlagsFromString("--heap-growing-percent=10");
}

async function remoteView(url: string): Promise<View> {
  const { readRemote } = await import("../exchange/remote.js");
  return { world: await readRemote(url, { onProgress: say }), url, say };
}

async function outputOf({ verb, given }: Parsed, call: Call): Promise<Output> {
  if (verb.each) {
    const items = await verb.each(call.session, given);
    return {
      json: items,
      *text() {
        for (const item of items) yield plainJson(item);
      },
    };
  }
  const json = await (verb.run && call.remote === undefined
    ? verb.run(call.session, given)
    : verb.look?.(await call.view(), given));
  return { json, text: () => verb.text?.(json, given, new Date()) ?? [], exit: verb.exit?.(json), page: verb.page };
}

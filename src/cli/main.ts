import { constants } from "node:os";
import { toLoopError } from "../errors.js";
import { type Parsed, parse } from "./parse.js";
import { printError } from "./print.js";
import { run } from "./run.js";

/** The one place where errors become exit codes. */
async function main(argv: string[]): Promise<number> {
  const interruption = new AbortController();
  let parsed: Parsed | undefined;
  try {
    parsed = await parse(argv);
    if (parsed?.verb.interruptible) {
      for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
        process.once(name, () => interruption.abort(128 + constants.signals[name]));
      }
    }
    return parsed ? await run(parsed, interruption.signal) : 0;
  } catch (thrown) {
    if (process.env.LOOP_DEBUG) console.error(thrown);
    const error = toLoopError(thrown);
    printError(error, parsed ? parsed.common.json === true : argv.includes("--json"));
    return interruption.signal.aborted ? interruption.signal.reason : error.exitCode;
  }
}

// Write errors are handled where the write is made.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
main(process.argv.slice(2)).then((exit) => {
  process.exitCode = exit;
});

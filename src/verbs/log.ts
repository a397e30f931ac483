import { setTimeout as sleep } from "node:timers/promises";
import { RECORD_TYPES } from "../generated/build.js";
import { isKnown } from "../records/record.js";
import { isFolded, logLines } from "../render/log.js";
import { claimState } from "../rules/claims/claims.js";
import { resolveRecord } from "../rules/ids.js";
import { type LogFilter, matchesFilter, STATUSES, selectLog } from "../rules/log/log.js";
import { requestState } from "../rules/requests/state.js";
import { type Shown, withStatus } from "../rules/status/status.js";
import { first, type World } from "../rules/world.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { plainJson } from "../text/plain.js";
import { parseWhen } from "../text/time.js";
import { choice, count, flag, type Given, text } from "./define/options.js";
import { tool, usageError, verb } from "./define/verb.js";
import { inClone } from "./define/view.js";

const takes = {
  type: choice("type", RECORD_TYPES, "only records of this type"),
  actor: text("name", "only this actor's", { offers: "actor" }),
  status: choice("status", STATUSES, "only claims or requests with this status"),
  since: text("when", "a date, a time, or a duration such as 2d"),
  limit: count("n", "at most this many", { short: "n", digits: true, bounds: { min: 1, max: 100, default: 10 } }),
  oneline: flag("one line a record", { on: ["cli"] }),
  follow: flag("show the last few, then each record as it arrives; with --json, one a line", {
    short: "f",
    on: ["cli"],
  }),
};
type LogOptions = Given<typeof takes>;

function logFilter({ type, actor, status, since }: LogOptions, now: Date): LogFilter {
  return { type, actor, status, since: since === undefined ? undefined : parseWhen(since, now, "past").toISOString() };
}

/** Newest first. */
export function logOf(world: World, options: LogOptions = {}): Shown[] {
  return first(selectLog(world, logFilter(options, world.now)), options.limit ?? Number.POSITIVE_INFINITY);
}

export const log = inClone(({ world }, options: LogOptions) => logOf(world, options));

const POLL_MS = 500;

/** The records that reach the ledger from now on, in the order that they arrive, until the session is interrupted. */
function follow(session: Session, options: LogOptions): AsyncIterable<{ world: World; entry: Shown }> {
  const filter = logFilter(options, session.now());
  let position = session.ledger.records().position();
  return (async function* () {
    while (!session.signal?.aborted) {
      await sleep(POLL_MS);
      const ledger = session.ledger.records();
      const end = ledger.position();
      const arrived = [...ledger.all(position, end)].filter(isKnown);
      position = end;
      if (arrived.length === 0) continue;
      const world = await read(session);
      for (const entry of arrived.map((record) => withStatus(world, record))) {
        if (matchesFilter(entry, filter)) yield { world, entry };
      }
    }
  })();
}

function* limited(entries: Iterable<Shown>, limit: number, wanted: (entry: Shown) => boolean): Iterable<Shown> {
  let left = limit;
  if (left === 0) return;
  for (const entry of entries) {
    if (!wanted(entry)) continue;
    yield entry;
    if (--left === 0) return;
  }
}

/** A record, with what has been said of it since. */
function inFull(world: World, id: string) {
  const entry = resolveRecord(world.records, id);
  const record = withStatus(world, entry);
  if (entry.type === "claim") return { record, verdicts: claimState(world, entry).verdicts.toReversed() };
  if (entry.type !== "request") return { record };
  const { work, events } = requestState(world, entry);
  return { record, checklist: work.map(({ row }) => row), events: events.toReversed() };
}

export default verb({
  name: "log",
  summary: "list records, newest first",
  takes,
  examples: ["log -n 20", "log --status failed --since 2d", "log --follow"],
  look: ({ world }, given) => logOf(world, given),
  async command(call, options) {
    if (options.follow && call.remote) throw usageError("--follow needs a clone", "log --remote URL");
    const arrivals = options.follow && follow(call.session, options);
    const { world } = await call.view();
    const filter = logFilter(options, world.now);
    const limit = options.limit ?? (arrivals ? 10 : Number.POSITIVE_INFINITY);
    const folds = !call.json && !filter.type && !filter.actor;
    const entries = limited(selectLog(world, filter), limit, (entry) => !(folds && isFolded(world, entry)));
    if (!arrivals) return { json: entries, text: () => logLines(world, entries, options.oneline), page: true };
    return {
      json: undefined,
      endless: true,
      async *text() {
        const lines = (seen: typeof world, entry: Shown) =>
          call.json
            ? [plainJson(entry)]
            : [...logLines(seen, [entry], options.oneline), ...(options.oneline ? [] : [""])];
        for (const entry of [...entries].reverse()) yield* lines(world, entry);
        for await (const arrival of arrivals) yield* lines(arrival.world, arrival.entry);
      },
    };
  },
  mcp: tool({
    effect: "reads",
    description:
      "List records, newest first. With `id`, give one record in full: a claim with its verdicts, or a request with " +
      "its checklist and replies. Only `verified` is a pass: `unchecked` means that the audit did not re-run the claim.",
    takes: { id: text("id", "one record's id, or a unique prefix; the filters then do not apply"), ...takes },
    run: async (session, { id, ...given }) =>
      id === undefined ? log(session, given) : inFull(await read(session), id),
  }),
});

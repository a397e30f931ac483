import { resolveRecord } from "../../rules/ids.js";
import { selectLog } from "../../rules/log.js";
import { type Shown, withStatus } from "../../rules/status.js";
import { plainJson } from "../../text/plain.js";
import { follow, logFilter } from "../../verbs/log.js";
import { statusIn } from "../../verbs/status.js";
import { type Command, usageError } from "../command.js";
import { onOneScreen, statusLines } from "../render/health.js";
import { isFolded, logLines } from "../render/log.js";
import { requestMarkdown } from "../render/request.js";
import { showLines } from "../render/show.js";
import { hintAtSync, REMOTE_OPTION, worldFor } from "../world.js";

export const readCommands: Command[] = [
  {
    usage: "status",
    summary: "show on one screen what needs a person",
    details:
      "What is stuck, failed, blocked or waiting, and the facts that are contested or stale. It always exits 0: see health.",
    options: [["-n, --limit <n>", "list at most this many in each section", "count"], REMOTE_OPTION],
    examples: ["status"],
    async run(call) {
      const world = await worldFor(call);
      hintAtSync(call, world);
      const status = await statusIn(world, call.options.remote ? undefined : call.session, call.options);
      const shown = () => (call.options.limit === undefined ? onOneScreen(status) : status);
      return { json: status, text: () => statusLines(shown(), world.now) };
    },
  },
  {
    usage: "log",
    summary: "list records, newest first, with each claim's verdicts beside it",
    options: [
      ["--type <type>", "only records of this type"],
      ["--actor <name>", "only this actor's"],
      ["--status <status>", "only claims or requests with this status"],
      ["--since <when>", "a date, a time, or a duration such as 2d"],
      ["-n, --limit <n>", "at most this many", "count"],
      ["--oneline", "one line a record"],
      ["-f, --follow", "show the last few, then each record as it arrives; with --json, one a line"],
      REMOTE_OPTION,
    ],
    examples: ["log -n 20", "log --status failed --since 2d", "log --follow"],
    async run(call) {
      const { options } = call;
      if (options.follow && options.remote) throw usageError("--follow needs a clone", "log --remote URL");
      const arrivals = options.follow && follow(call.session, options);
      const world = await worldFor(call);
      const filter = logFilter(options, world.now);
      hintAtSync(call, world);
      const limit = options.limit ?? (arrivals ? 10 : Number.POSITIVE_INFINITY);
      const folds = !options.json && !filter.type && !filter.actor;
      const entries = take(selectLog(world, filter), limit, (entry) => !(folds && isFolded(world, entry)));
      if (!arrivals) return { json: entries, text: () => logLines(world, entries, options.oneline), page: true };
      return {
        json: undefined,
        endless: true,
        async *text() {
          const lines = (seen: typeof world, entry: Shown) =>
            options.json
              ? [plainJson(entry)]
              : [...logLines(seen, [entry], options.oneline), ...(options.oneline ? [] : [""])];
          for (const entry of [...entries].reverse()) yield* lines(world, entry);
          for await (const arrival of arrivals) yield* lines(arrival.world, arrival.entry);
        },
      };
    },
  },
  {
    usage: "show <id>",
    summary: "show one record in full, with the output of its runs",
    details: "For a request, that is its checklist, with each row's evidence. A row without any reads UNCHECKED.",
    options: [["--markdown", "print a request's checklist as Markdown"], REMOTE_OPTION],
    examples: ["show 3f2a91", "show 3f2a91 --markdown"],
    async run(call) {
      const world = await worldFor(call);
      const [id = ""] = call.args;
      if (!call.options.remote && world.records.idsFrom(id.toLowerCase(), 1).length === 0)
        (await import("../../change/commit-for-id.js")).refuseCommitForId(call.session, world, id);
      if (call.options.markdown) {
        const request = resolveRecord(world.records, id, "request");
        return { json: withStatus(world, request), text: () => requestMarkdown(world, request) };
      }
      const entry = withStatus(world, resolveRecord(world.records, id));
      return {
        json: entry,
        text: () => showLines(world, entry, call.options.remote ? undefined : call.session.repo),
        page: true,
      };
    },
  },
  {
    usage: "context [paths...]",
    summary: "give an agent what this turn needs, within a budget",
    details:
      "Its inbox, its failed claims, what blocks it, and the facts and rules for the paths in hand, each with its age " +
      "and the next command. Without paths, it takes those that differ from the default branch. Text from records is " +
      "quoted, and the last line says what was left out.",
    options: [["--budget <chars>", "print at most this many characters; 4000 by default", "count"]],
    examples: ["context", "context src/auth --budget 1500"],
    async run({ session, args, options: { budget } }) {
      const { context } = await import("../../verbs/context.js");
      const result = await context(session, { budget, paths: args.length > 0 ? args : undefined });
      return { json: result, text: () => [result.text.trimEnd()] };
    },
  },
];

function* take(entries: Iterable<Shown>, limit: number, wanted: (entry: Shown) => boolean): Iterable<Shown> {
  let left = limit;
  if (left === 0) return;
  for (const entry of entries) {
    if (!wanted(entry)) continue;
    yield entry;
    if (--left === 0) return;
  }
}

import { badInput } from "../../errors.js";
import { type Command, usageError } from "../command.js";
import { field, oneLine, written } from "../render/record.js";
import { indent } from "../style.js";

function amount(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^(\d{1,15}(\.\d*)?|\.\d+)$/.test(text)) return Number(text);
  throw badInput("usage", `${flag} takes a number, and "${text}" is not one`, `give ${flag} 0.25, without a unit`);
}

export const requestCommands: Command[] = [
  {
    usage: "request <title>",
    summary: "ask someone for work, or ask a question",
    details:
      "Only a claim that passes its gate closes work or one of its items. A reply closes a question; a title that ends " +
      "in a question mark makes one, unless there are items or a check. A request that the policy's routes forbid is " +
      "kept as a dead letter, and the exit status is 1.",
    options: [
      ["--to <actor>", "the addressee; without one, anyone may take it"],
      ["--description <text>", "what is wanted, in full"],
      ["--item <name[=check]>", "a row of the checklist, and the check that proves it (repeatable)", "many"],
      ["--check <name>", "the check that proves it, or each item that names none"],
      ["--part-of <id>", "hand on the named items of that request"],
      ["--after <id>", "a request that must be closed before this is taken (repeatable)", "many"],
      ["--question", "a reply closes it, whatever the title"],
      ["--work", "only claims close it, whatever the title"],
      ["--blocking", "you cannot go on without it"],
      ["--approval", "a person must approve it before it is taken"],
      ["--due <when>", "a time, a duration such as 2h, or a date, to its end in UTC"],
      ["--max-attempts <n>", "budget: failed claims on one row, or leases", "count"],
      ["--max-time <duration>", "budget: time from the first take"],
      ["--max-cost <amount>", "budget: the sum of what progress and reply report"],
    ],
    examples: [
      'request "Port the parsers" --to builder --item json=test --item yaml=test --due 4h',
      'request "Port the YAML parser" --part-of 3f2a91 --item yaml --to helper',
      'request "Which database do we keep?" --to lead --blocking',
    ],
    async run({ session, args: [title = ""], options }) {
      if (options.question && options.work) throw usageError("give --question or --work, not both", "request -h");
      const kind = options.question ? "question" : options.work ? "work" : undefined;
      const { request } = await import("../../verbs/request.js");
      const entry = await request(session, { ...options, title, kind, maxCost: amount("--max-cost", options.maxCost) });
      return { ...written(entry), exit: entry.status === "dead-letter" ? 1 : 0 };
    },
  },
  {
    usage: "take <id>",
    summary: "start on a request, under a lease",
    details:
      "In one clone, one taker wins and the others are refused. Between clones the earliest take wins, and sync, " +
      "context and progress tell the loser. Once a lease lapses, the request can be taken again.",
    options: [
      ["--lease <duration>", "how long it is yours without progress; the policy's requests.lease by default"],
      ["--release", "give it back"],
      ["--why <text>", "with --release, the reason"],
    ],
    examples: ["take 3f2a91", 'take 3f2a91 --release --why "needs a GPU"'],
    async run({ session, args: [id = ""], options }) {
      if (options.release ? options.lease : options.why) {
        throw usageError("--why goes with --release, and --lease without it", 'take ID --release --why "<reason>"');
      }
      const { release, take } = await import("../../verbs/take.js");
      return written(await (options.release ? release : take)(session, { ...options, id }));
    },
  },
  {
    usage: "progress <id> [text]",
    summary: "renew your lease on a request, and say how it goes",
    details: "It closes nothing, and does not stop a request from growing old.",
    options: [
      ["--cost <amount>", "what you spent since your last report"],
      ["--lease <duration>", "how long it is yours from now; as long as before by default"],
    ],
    examples: ['progress 3f2a91 "JSON done, YAML next" --cost 0.40'],
    async run({ session, args: [id = "", text], options: { cost, lease } }) {
      const { progress } = await import("../../verbs/progress.js");
      return written(await progress(session, { id, text, lease, cost: amount("--cost", cost) }));
    },
  },
  {
    usage: "reply <id> <text>",
    summary: "answer a question",
    details: "A reply to work is kept as a remark and closes nothing: use claim --closes.",
    options: [["--cost <amount>", "what you spent since your last report"]],
    examples: ['reply 3f2a91 "Keep Postgres"'],
    async run({ session, args: [id = "", text = ""], options: { cost } }) {
      const { reply } = await import("../../verbs/reply.js");
      return written(await reply(session, { id, text, cost: amount("--cost", cost) }));
    },
  },
  {
    usage: "approve <id>",
    summary: "as a person, let a request be taken",
    details: "For a request made with --approval. Once the policy names reviewers, the person must be one of them.",
    options: [["--why <text>", "the reason"]],
    examples: ["approve 3f2a91"],
    async run({ session, args: [id = ""], options: { why } }) {
      const { approve } = await import("../../verbs/approve.js");
      return written(await approve(session, { id, why }));
    },
  },
  {
    usage: "cancel <id>",
    summary: "end a request, and its parts, without closing it",
    details: "Only its sender or a reviewer can. Requests that come after it become dead letters.",
    options: [["--why <text>", "the reason"]],
    examples: ['cancel 3f2a91 --why "the parser is being dropped"'],
    async run({ session, args: [id = ""], options: { why } }) {
      const { cancel } = await import("../../verbs/cancel.js");
      return written(await cancel(session, { id, why }));
    },
  },
  {
    usage: "wait <id>",
    summary: "wait until a request is closed, or a claim passes its gate",
    details:
      "Exits 0 when it is, and prints a question's answer. Exits 1 when the time is up, or when it is cancelled, a " +
      "dead letter, failed or withdrawn. Where the policy's remote exists, it syncs as it waits.",
    options: [
      ["--timeout <duration>", "give up after this long"],
      ["--every <duration>", "how often to sync; 30s by default"],
      ["--no-sync", "watch this clone only"],
    ],
    examples: ["wait 3f2a91 --timeout 30m"],
    interruptible: true,
    async run({ session, args: [id = ""], options, say }) {
      const { wait } = await import("../../verbs/wait.js");
      const { outcome, record, answer } = await wait(session, { ...options, id });
      if (outcome === "timeout") say(`not closed after ${options.timeout}`);
      const text = () => [oneLine(record), ...indent(answer === undefined ? [] : field("answer", answer))];
      return { json: { outcome, record, answer }, text, exit: outcome === "closed" ? 0 : 1 };
    },
  },
];

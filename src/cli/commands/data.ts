import { isKnown, printedForm } from "../../records/record.js";
import { readInput } from "../../session/input.js";
import { read } from "../../session/read.js";
import { plain, plainJson, plural, shortId } from "../../text/plain.js";
import { type Command, usageError } from "../command.js";
import { oneLine } from "../render/record.js";

export const dataCommands: Command[] = [
  {
    usage: "sync [remote]",
    summary: "exchange records with a remote",
    details:
      "Fetches the remote's ledger, joins it with this one, and pushes the union without force. A remote that has lost " +
      "records is reported and restored. Your branches and refspecs are not touched.",
    options: [["--fetch-only", "send nothing, for a clone that may not push"]],
    examples: ["sync", "sync upstream --fetch-only"],
    async run({ session, args: [remote], options: { fetchOnly } }) {
      const result = await (await import("../../exchange/sync.js")).sync(session, { remote, fetchOnly });
      const { fetched, pushed } = result;
      const text =
        fetched + pushed === 0 ? "already in sync" : `fetched ${plural(fetched, "ledger commit")}, pushed ${pushed}`;
      return { json: result, text: () => [text] };
    },
  },
  {
    usage: "add <files...>",
    summary: "add records or drafts from JSON, JSON Lines or YAML",
    details:
      "Takes the lines of export back unchanged. A draft has a type, a body and, optionally, about; it is written under " +
      "your name. Everything is added, or nothing. Use - for standard input.",
    examples: ["add backup.jsonl", "add - < drafts.yaml"],
    async run({ session, args }) {
      const inputs = await Promise.all([...new Set(args)].map((file) => readInput(session.dir, file)));
      const { records, stored } = await (await import("../../verbs/add.js")).addInputs(session, inputs);
      const held = new Set(records.map(({ id }) => id)).size - stored.length;
      const total = `${plural(stored.length, "record")} stored${held > 0 ? `, ${held} already here` : ""}`;
      const each = () =>
        stored.map((record) => (isKnown(record) ? oneLine(record) : `record ${shortId(record.id)} of a later release`));
      return {
        json: records.map(printedForm).values(),
        text: () => [...(stored.length > 20 ? [] : each()), total],
      };
    },
  },
  {
    usage: "export",
    summary: "print every stored record, one a line",
    details:
      "With --format in-toto: an unsigned in-toto test-result statement for each verdict that ran something and counts.",
    options: [["--format <name>", "records (the default) or in-toto"]],
    examples: ["export > backup.jsonl", "export --format in-toto > statements.jsonl"],
    async run({ session, options: { format = "records" } }) {
      if (format !== "records" && format !== "in-toto")
        throw usageError(`"${format}" is not a format: use records or in-toto`, "export --format in-toto");
      const records: Iterable<object> =
        format === "records"
          ? (await import("../../verbs/export.js")).exportRecords(session)
          : (await import("../../verbs/trust/in-toto.js")).inTotoStatements(await read(session));
      return {
        json: records,
        *text() {
          for (const record of records) yield plainJson(record);
        },
      };
    },
  },
  {
    usage: "fsck",
    summary: "check every record, signature and draw, and rebuild the index",
    details:
      "Names each file of the ledger, and each line of a record file, that was set aside. Exits 1 if there is a " +
      "problem. Warnings, such as a record under a name whose key did not sign it, do not change the exit status.",
    examples: ["fsck"],
    async run({ session }) {
      const result = await (await import("../../verbs/fsck.js")).fsck(session);
      const { records, problems, warnings } = result;
      const lines = (label: string, findings: typeof problems) =>
        findings.map(({ where, message }) => `${label}: ${plain(where)}: ${plain(message)}`);
      const total = `${plural(records, "record")}, ${plural(problems.length, "problem")}, ${plural(warnings.length, "warning")}`;
      return {
        json: result,
        exit: result.ok ? 0 : 1,
        text: () => [...lines("problem", problems), ...lines("warning", warnings), total],
      };
    },
  },
];

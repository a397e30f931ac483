import { refused } from "../../errors.js";
import { summaryOf } from "../../records/summary.js";
import { plain, plural } from "../../text/plain.js";
import { type Call, type Command, type Hook, type Output, usageError } from "../command.js";

async function add({ session, options }: Call, ids: string[]): Promise<Output> {
  if (ids.length === 0 || options.dryRun) throw usageError("files add takes ids, and no --dry-run", "files add 3f2a91");
  const result = await (await import("../../verbs/files/carry.js")).addToFiles(session, { ids });
  return { json: result, text: () => result.files.map((file) => `recorded in ${file}; commit it with your code`) };
}

async function prune({ session, options: { dryRun } }: Call, [remote, extra]: string[]): Promise<Output> {
  if (extra !== undefined) throw usageError("files prune takes at most one remote", "files prune upstream");
  const result = await (await import("../../verbs/files/prune.js")).pruneFiles(session, { remote, dryRun });
  const { removed, kept } = result;
  const verb = dryRun ? "would remove" : "removed";
  return {
    json: result,
    text: () => [
      ...removed.map((file) => `${verb} ${plain(file)}`),
      `${verb} ${plural(removed.length, "file")}, kept ${kept.length} that the remote does not hold in full`,
    ],
  };
}

export const fileCommands: Command[] = [
  {
    usage: "files <action> [args...]",
    summary: "put records into record files, or remove files that are no longer needed",
    details:
      "add ID… copies claims or other records, with their verdicts, into .loopstate/records/, so that they travel with " +
      "the code: from a fork, for example. prune [REMOTE] fetches the remote's ledger and deletes from the work tree " +
      "each file that it holds in full. Neither stages or commits anything.",
    options: [["--dry-run", "with prune: list the files, and delete nothing"]],
    examples: ["files add 3f2a91", "files prune"],
    async run(call) {
      const [action, ...rest] = call.args;
      if (action === "add") return add(call, rest);
      if (action === "prune") return prune(call, rest);
      throw usageError(`"${action}" is not an action of files: use add or prune`, "files add 3f2a91");
    },
  },
];

export const fileHooks: Hook[] = [
  {
    name: "merge-driver",
    async run({ session, say, args: [, ours, theirs, path = "the record file"] }) {
      if (!ours || !theirs)
        throw usageError("the merge driver needs git's three files", "hook merge-driver %O %A %B %P");
      const { mergeRecordFiles } = await import("../../hooks/git/merge-driver.js");
      const { corrections, problems } = await mergeRecordFiles(session, { ours, theirs, path });
      if (problems.length > 0) {
        throw refused(
          "merge-conflict",
          problems.slice(0, 20).join("\n"),
          "the file has every line of both sides: mend or remove those that are not records, then git add it",
        );
      }
      for (const correction of corrections) say(`both sides wrote ${summaryOf(correction)}`);
      return { json: corrections, text: () => [] };
    },
  },
];

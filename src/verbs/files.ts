import { plain, plural } from "../text/plain.js";
import { choice, flag, text } from "./define/options.js";
import { usageError, verb } from "./define/verb.js";
import { addToFiles } from "./files/carry.js";
import { pruneFiles } from "./files/prune.js";

const takes = {
  action: choice("action", ["add", "prune"], "add or prune", { required: true }),
  args: text("args", "for add, the ids; for prune, the remote", { many: true }),
  dryRun: flag("with prune: list the files, and delete nothing"),
};

export default verb({
  name: "files",
  summary: "put records into record files, or remove files that are no longer needed",
  details:
    "add ID… copies claims or other records, with their verdicts, into .loopstate/records/, so that they travel " +
    "with the code: from a fork, for example. prune [REMOTE] fetches the remote's ledger and deletes from the work " +
    "tree each file that it holds in full. Neither stages or commits anything.",
  takes,
  args: ["action", "args"],
  examples: ["files add 3f2a91", "files prune"],
  async run(session, { action, args = [], dryRun }) {
    if (action === "add") {
      if (args.length === 0 || dryRun) throw usageError("files add takes ids, and no --dry-run", "files add 3f2a91");
      return addToFiles(session, { ids: args });
    }
    if (args.length > 1) throw usageError("files prune takes at most one remote", "files prune upstream");
    return pruneFiles(session, { remote: args[0], dryRun });
  },
  text(result, { dryRun }) {
    if ("files" in result) return result.files.map((file) => `recorded in ${file}; commit it with your code`);
    const { removed, kept } = result;
    const did = dryRun ? "would remove" : "removed";
    return [
      ...removed.map((file) => `${did} ${plain(file)}`),
      `${did} ${plural(removed.length, "file")}, kept ${kept.length} that the remote does not hold in full`,
    ];
  },
  mcp: false,
});

import { sync } from "../exchange/sync.js";
import { plural } from "../text/plain.js";
import { flag, text } from "./define/options.js";
import { verb } from "./define/verb.js";

const takes = {
  remote: text("remote", "a remote's name or URL; the policy's sync.remote by default"),
  fetchOnly: flag("send nothing, for a clone that may not push"),
};

export default verb({
  name: "sync",
  summary: "fetch and push records",
  details:
    "Fetches the remote's ledger, joins it with this one, and pushes the union without force. A remote that has " +
    "lost records is reported and restored. Your branches and refspecs are not touched.",
  takes,
  args: ["remote"],
  examples: ["sync", "sync upstream --fetch-only"],
  run: sync,
  text: ({ fetched, pushed }) => [
    fetched + pushed === 0 ? "already in sync" : `fetched ${plural(fetched, "ledger commit")}, pushed ${pushed}`,
  ],
  mcp: false,
});

import { erase } from "../exchange/erase.js";
import { plain, plural } from "../text/plain.js";
import { text } from "./define/options.js";
import { verb } from "./define/verb.js";

export default verb({
  name: "erase",
  summary: "remove a record's text for good, such as a leaked secret",
  details:
    "Titles, reasons, commands, test names and values go, here and on the remote, and in each other clone at its next " +
    "sync. Every status, gate and track record stays the same. A reviewer may erase or, while the policy names none, a " +
    "person. It exits 3 if the remote still has the text, and can be run again.",
  takes: {
    ids: text("ids", "the records", { many: true, required: true, offers: ["claim", "request"] }),
    why: text("text", "the reason, which stays in the ledger", { required: true }),
  },
  args: ["ids"],
  examples: ['erase 3f2a91 --why "a token in the title"'],
  run: erase,
  text: ({ erased, remote, unreached, advice }) => [
    `erased ${plural(erased.length, "record")}${remote === "replaced" ? ", here and on the remote" : " in this clone"}`,
    "",
    "Out of its reach:",
    ...unreached.map(({ message }) => `  - ${plain(message)}`),
    "",
    advice,
  ],
  exit: ({ remote }) => (remote === "kept" || remote === "unreachable" ? 3 : 0),
  mcp: false,
});

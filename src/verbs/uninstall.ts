import { plain } from "../text/plain.js";
import { verb } from "./define/verb.js";

export default verb({
  name: "uninstall",
  summary: "undo init and setup, and keep every record",
  details: "Your own hooks are put back as they were. The ledger, record files and the policy stay.",
  takes: {},
  examples: ["uninstall"],
  async command({ session }) {
    const json = await (await import("../setup/uninstall.js")).uninstall(session);
    const lines = json.changed.map((path) => `took git loop out of ${plain(path)}`);
    return {
      json,
      text: () => (lines.length > 0 ? [...lines, "records and the policy are kept"] : ["nothing was installed"]),
    };
  },
  mcp: false,
});

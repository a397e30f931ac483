import { requestMarkdown } from "../render/request.js";
import { showLines } from "../render/show.js";
import { resolveRecord } from "../rules/ids.js";
import { type Shown, withStatus } from "../rules/status/status.js";
import { flag, text } from "./define/options.js";
import { usageError, verb } from "./define/verb.js";

const takes = {
  id: text("id", "the record's id, or a unique prefix", { required: true, offers: ["claim", "request"] }),
  markdown: flag("print a request's checklist as Markdown", { on: ["cli"] }),
  follow: flag("print what a request's agent prints, until the run lets go of it", { on: ["cli"], short: "f" }),
};

export default verb({
  name: "show",
  summary: "show one record in full, with the output of its runs",
  details: "For a request, that is its checklist, with each row's evidence. A row without any reads UNCHECKED.",
  takes,
  args: ["id"],
  examples: ["show 3f2a91", "show 3f2a91 --follow", "show 3f2a91 --markdown"],
  look: ({ world }, { id }): Shown => withStatus(world, resolveRecord(world.records, id)),
  async command(call, { id, markdown, follow }) {
    const { world, session } = await call.view();
    if (session && world.records.idsFrom(id.toLowerCase(), 1).length === 0)
      (await import("../change/commit-for-id.js")).refuseCommitForId(session, world, id);
    if (follow) {
      if (!session || markdown)
        throw usageError("--follow needs a clone, and goes with no --markdown", "show ID --follow");
      const { following } = await import("./show/follow.js");
      const request = resolveRecord(world.records, id, "request");
      return { json: undefined, text: () => following(session, request, call.json === true), endless: true };
    }
    if (markdown) {
      const request = resolveRecord(world.records, id, "request");
      return { json: withStatus(world, request), text: () => requestMarkdown(world, request) };
    }
    const entry = withStatus(world, resolveRecord(world.records, id));
    return { json: entry, text: () => showLines(world, entry, session?.repo), page: true };
  },
  mcp: false,
});

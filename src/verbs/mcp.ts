import { verb } from "./define/verb.js";

export default verb({
  name: "mcp",
  summary: "serve the ledger to an agent over the Model Context Protocol",
  details:
    "Speaks on standard input and output until the client leaves. Its tools read context, make claims, ask gates, " +
    "and handle requests and facts. git loop setup adds it to an agent client's settings.",
  takes: {},
  examples: ["mcp", "mcp --as builder"],
  async command({ as, files, say, verbs }) {
    const { serve } = await import("../mcp/server.js");
    await serve({ verbs: await verbs(), dir: process.cwd(), env: process.env, as, files, say });
    return { json: undefined, text: () => [] };
  },
  mcp: false,
});

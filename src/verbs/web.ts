import { spawn } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import { isAgentsShell } from "../session/harness.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { plainJson } from "../text/plain.js";
import { parseWhen } from "../text/time.js";
import { count, flag, type Given, text } from "./define/options.js";
import { usageError, verb } from "./define/verb.js";
import { LANDING } from "./land.js";

const takes = {
  port: count("n", "the port to listen on (default: a free one)"),
  noOpen: flag("only print the address"),
  since: text("when", "also list what has landed since then and is merged already (default: 24h)"),
  ...LANDING,
};

async function serve(session: Session, { port = 0, noOpen, since, ...landing }: Given<typeof takes>) {
  if (port > 65_535) throw usageError("--port must be at most 65535", "web --port 4000");
  const [{ routesFor }, { listen }, { DEFAULT_SINCE }] = await Promise.all([
    import("../web/routes.js"),
    import("../web/server.js"),
    import("../morning/resources.js"),
  ]);
  const from = parseWhen(since ?? DEFAULT_SINCE, session.now(), "past").toISOString();
  // A broken policy is said here, and an index that must be built shows its progress here.
  await read(session);
  session.ledger.release();
  const isAgent = isAgentsShell(session.env);
  const { routes, finished } = routesFor(session, {
    project: basename(session.repo.cwd).replace(/\.git$/, "") || "git loop",
    since: from,
    actions: isAgent
      ? undefined
      : {
          decide: async (own, id, choice) => (await import("./review.js")).decide(own, id, choice, landing),
          request: async (own, wanted) => (await import("./request.js")).request(own, wanted),
        },
  });
  const server = await listen(routes, port, session.say);
  if (isAgent) session.say("warning: this is an agent's shell, so the page has no actions and shows no exam");
  if (!noOpen && !isAgent) openInBrowser(session, server.ticket());
  return { ...server, finished };
}

function openInBrowser({ env, say }: Session, address: string): void {
  const program = env.BROWSER || (process.platform === "darwin" ? "open" : "xdg-open");
  const failed = () => say(`hint: ${program} opened no browser, so open the address yourself`);
  spawn(program, [address], { env, stdio: "ignore", detached: true })
    .on("error", failed)
    .on("exit", (status) => status && failed())
    .unref();
}

export default verb({
  name: "web",
  summary: "open a live page of the night, and decide what waits",
  details:
    "It has each request with its diff and its evidence, and one key for each decision. It listens on loopback until " +
    "Ctrl-C, and only its address, which holds a random token, lets anyone in. It acts as you, and lands work as land " +
    'does. Started from an agent\'s shell, it has no actions. With --json it first prints { "url" }.',
  takes,
  examples: ["web", "web --port 4000 --no-open"],
  interruptible: true,
  async command({ session, json, signal, say }, given) {
    const { url, close, finished } = await serve(session, given);
    async function* lines() {
      try {
        yield json ? plainJson({ url }) : url;
        if (!json) say("The page is live until you press Ctrl-C.");
        if (!signal.aborted) await once(signal, "abort");
      } finally {
        close();
        await finished();
      }
    }
    return { json: undefined, text: lines, endless: true };
  },
  mcp: false,
});

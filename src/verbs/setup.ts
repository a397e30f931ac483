import { CLIENT_NAMES, CLIENTS, type ClientName, clientNamed } from "../agents/all.js";
import { FORGE_NAMES, FORGES, type ForgeName } from "../forges/all.js";
import { table } from "../render/style.js";
import { choice, count, flag, text } from "./define/options.js";
import { verb } from "./define/verb.js";

const setupLines = ({ changed, next }: { changed: string[]; next: string[] }): string[] => [
  ...(changed.length > 0 ? changed.map((path) => `wrote ${path}`) : ["the files are up to date"]),
  "",
  "Next:",
  ...next.map((step, index) => `${index + 1}. ${step.replaceAll("\n", "\n     ")}`),
];

const SUMMARIES = Object.fromEntries([
  ...CLIENT_NAMES.map((name) => [name, CLIENTS[name].summary]),
  ...FORGE_NAMES.map((name) => [name, FORGES[name].summary]),
  ["server", "in a bare repository: refuse uncovered completions, and keep the ledger append-only"],
]) as Record<ClientName | ForgeName | "server", string>;

const takes = {
  target: choice("target", SUMMARIES, "what to connect", { required: true }),
  package: text("source", "forges: the git URL or tarball that CI installs git loop from (default: this copy, packed)"),
  shards: count("n", "forges: how many jobs run the evidence (default: one a check, up to 4)"),
  force: flag("replace files that were edited"),
};

export default verb({
  name: "setup",
  summary: "connect an agent, a forge or a git server",
  details: table(Object.entries(SUMMARIES).map(([name, summary]) => [`  ${name}`, summary])).join("\n"),
  takes,
  args: ["target"],
  examples: ["setup claude", "setup github", "setup server"],
  async command({ session }, { target, ...options }) {
    if (target === "server") {
      const json = (await import("../setup/git/server.js")).setupServer(session);
      const did = json.changed.length > 0 ? "installed the pre-receive hook" : "already set up";
      return { json, text: () => [did, "", "Next:", "  git loop doctor"] };
    }
    const client = clientNamed(target);
    const json = client
      ? (await import("../setup/client.js")).setUpClient(session, client)
      : await (await import("../setup/forge.js")).setUpCi(session, target as ForgeName, options);
    return { json, text: () => setupLines(json) };
  },
  mcp: false,
});

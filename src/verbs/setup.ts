import type { ForgeName } from "../forges/forge.js";
import type { CiOptions } from "../forges/setup/setup.js";
import { table } from "../render/style.js";
import type { Harness } from "../session/harness.js";
import type { Session } from "../session/session.js";
import { choice, count, flag, text } from "./options.js";
import { type Output, verb } from "./verb.js";

interface Target {
  summary: string;
  install(session: Session, options: CiOptions): Promise<Output>;
  /** Returns the files that it changed or removed. */
  uninstall?(session: Session): Promise<string[]>;
}

const setupLines = ({ changed, next }: { changed: string[]; next: string[] }): string[] => [
  ...(changed.length > 0 ? changed.map((path) => `wrote ${path}`) : ["the files are up to date"]),
  "",
  "Next:",
  ...next.map((step, index) => `${index + 1}. ${step.replaceAll("\n", "\n     ")}`),
];

const agent = (name: Harness, summary: string): Target => ({
  summary,
  async install(session) {
    const json = (await import("../setup/agents/setup.js")).setupAgent(session, name);
    return { json, text: () => setupLines(json) };
  },
  uninstall: async (session) => (await import("../setup/agents/setup.js")).uninstallAgent(session, name),
});

const forge = (name: ForgeName, summary: string): Target => ({
  summary,
  async install(session, options) {
    const json = await (await import("../forges/setup/setup.js")).setUpCi(session, name, options);
    return { json, text: () => setupLines(json) };
  },
  uninstall: async (session) => (await import("../forges/setup/setup.js")).removeCi(session, name),
});

export const TARGETS: Record<Harness | ForgeName | "server", Target> = {
  claude: agent("claude", "Claude Code: hooks, the MCP server and a skill"),
  codex: agent("codex", "Codex: hooks, the MCP server and a section of AGENTS.md"),
  cursor: agent("cursor", "Cursor: hooks, the MCP server and a section of AGENTS.md"),
  gemini: agent("gemini", "Gemini CLI: hooks, the MCP server and a skill"),
  github: forge("github", "GitHub Actions workflows that verify and gate pull requests"),
  gitlab: forge("gitlab", "GitLab CI jobs that verify and gate merge requests"),
  gitea: forge("gitea", "Gitea Actions workflows that verify and gate pull requests"),
  server: {
    summary: "in a bare repository: refuse uncovered completions, and keep the ledger append-only",
    async install(session) {
      const json = (await import("../setup/git/server.js")).setupServer(session);
      const did = json.changed.length > 0 ? "installed the pre-receive hook" : "already set up";
      return { json, text: () => [did, "", "Next:", "  git loop doctor"] };
    },
  },
};

const SUMMARIES = Object.fromEntries(Object.entries(TARGETS).map(([name, { summary }]) => [name, summary])) as Record<
  keyof typeof TARGETS,
  string
>;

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
  command: ({ session }, { target, ...options }) => TARGETS[target].install(session, options),
  mcp: false,
});

// Whether this machine has a sandbox that starts.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Environment } from "../../text/secrets.js";
import { bubblewrapArguments } from "./bubblewrap.js";
import { seatbeltArguments } from "./seatbelt.js";
import type { View } from "./view.js";

export interface Tool {
  kind: "bubblewrap" | "seatbelt";
  /** The words that go before a command. */
  wrap(view: View): string[];
  /** Those of them that do not depend on the view. */
  program: string[];
}

export interface Lack {
  kind: "none";
  why: string;
  remedy: string;
}

const INSTALL = "install bubblewrap: apt-get install bubblewrap, or dnf install bubblewrap";
const ALLOW = [
  "on Ubuntu 24.04: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0",
  "in Docker: --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined",
].join("\n");

const tried = new Map<string, Tool | Lack>();

export function findSandbox(env: Environment, network = true): Tool | Lack {
  const key = `${network} ${env.PATH}`;
  const found = tried.get(key) ?? look(env, network);
  tried.set(key, found);
  return found;
}

const toolOf = (kind: Tool["kind"], program: string[], argumentsFor: Tool["wrap"]): Tool => ({
  kind,
  program,
  wrap: (view) => [...program, ...argumentsFor(view)],
});

function look(env: Environment, network: boolean): Tool | Lack {
  if (process.platform === "darwin") {
    const tool: Tool = toolOf("seatbelt", ["/usr/bin/sandbox-exec"], seatbeltArguments);
    return firstThatStarts([tool], network, "run it outside any other sandbox, since those of macOS do not nest");
  }
  if (process.platform !== "linux")
    return { kind: "none", why: "this system has none", remedy: "use Linux, WSL 2 or macOS" };
  // By its full path, since the evidence's own PATH can lead into the code under test.
  const program = (env.PATH ?? "")
    .split(delimiter)
    .map((dir) => join(dir, "bwrap"))
    .find((path) => isAbsolute(path) && existsSync(path));
  if (!program) return { kind: "none", why: "bubblewrap is not installed", remedy: INSTALL };
  // Root in a container may need the user namespace that everyone else gets unasked.
  const tools = [[program], [program, "--unshare-user"]].map((words) =>
    toolOf("bubblewrap", words, bubblewrapArguments),
  );
  return firstThatStarts(tools, network, ALLOW);
}

const nesting = new Map<Tool, boolean>();

/** Whether a client's own sandbox can start inside ours. Those of macOS never nest, and Ubuntu 25.04 forbids it. */
export function canNest(tool: Tool, [program = "", ...wrap]: readonly string[]): boolean {
  if (tool.kind === "seatbelt") return false;
  const inner = [tool.program[0] ?? "", "--unshare-user", "--unshare-pid", "--unshare-net", "--ro-bind", "/", "/"];
  const starts = () =>
    spawnSync(program, [...wrap, ...inner, "/bin/sh", "-c", ":"], { env: {}, timeout: 30_000 }).status === 0;
  const answer = nesting.get(tool) ?? starts();
  nesting.set(tool, answer);
  return answer;
}

function firstThatStarts(tools: Tool[], network: boolean, remedy: string): Tool | Lack {
  let said = "";
  for (const tool of tools) {
    const [program = "", ...args] = tool.wrap({ machine: "read", rules: [], network, cwd: "/" });
    const { status, stderr, error } = spawnSync(program, [...args, "/bin/sh", "-c", ":"], {
      env: {},
      encoding: "utf8",
      timeout: 30_000,
    });
    if (status === 0) return tool;
    said ||= error?.message ?? (stderr.split("\n")[0] || `it exited with ${status}`);
  }
  return { kind: "none", why: `${tools[0]?.kind} cannot start (${said})`, remedy };
}

// Only options that bubblewrap 0.6 has, which is Ubuntu 22.04's.
import { statSync } from "node:fs";
import { inOrder, type Rule, type View } from "./view.js";

/** Root keeps what it needs to unpack archives and to start servers, and nothing that could undo a mount. */
const ROOT_KEEPS = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETGID", "SETUID", "NET_BIND_SERVICE"];

/** Without it, an agent's client cannot start a sandbox of its own inside ours. */
const AGENT_KEEPS = ["SETFCAP"];

function mount({ path, is, from = path }: Rule): string[] {
  if (is === "read") return ["--ro-bind", from, path];
  if (is === "write") return ["--bind", from, path];
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return [];
  // A file reads as empty: git gives up on settings that it cannot open.
  return stats.isDirectory() ? ["--tmpfs", path] : ["--dev-bind", "/dev/null", path];
}

export function bubblewrapArguments({ machine, isAgent, rules, links = [], network, cwd }: View): string[] {
  return [
    ...["--die-with-parent", "--unshare-pid", "--unshare-ipc"],
    ...(network ? [] : ["--unshare-net"]),
    ...(process.getuid?.() === 0
      ? [
          "--cap-drop",
          "ALL",
          ...[...ROOT_KEEPS, ...(isAgent ? AGENT_KEEPS : [])].flatMap((name) => ["--cap-add", `CAP_${name}`]),
        ]
      : []),
    ...(machine === "write" ? ["--dev-bind", "/", "/"] : ["--ro-bind", "/", "/", "--dev", "/dev"]),
    ...["--proc", "/proc"],
    ...inOrder(rules).flatMap(mount),
    ...links.flatMap(({ path, target }) => ["--symlink", target, path]),
    ...["--chdir", cwd, "--"],
  ];
}

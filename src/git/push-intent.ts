// Git does not tell a pre-push hook of --dry-run, so the hook reads the command line of the git that started it.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** Undefined where this system does not show its processes. */
export function isDryRun(): boolean | undefined {
  try {
    for (let pid = process.ppid; pid > 1; ) {
      const { parent, words } = processOf(pid);
      const [program = "", ...args] = words;
      if (/(^|\/)git-push$/.test(program)) return saysDryRun(args);
      if (/(^|\/)git$/.test(program) && args.includes("push")) return saysDryRun(args.slice(args.indexOf("push") + 1));
      pid = parent;
    }
    // Some graphical clients push, and call hooks, without the git program.
    return false;
  } catch {
    return undefined;
  }
}

function processOf(pid: number): { parent: number; words: string[] } {
  if (process.platform === "linux") {
    const parent = /^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1];
    return { parent: Number(parent), words: readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0") };
  }
  const line = execFileSync("ps", ["-ww", "-o", "ppid=", "-o", "args=", "-p", String(pid)], {
    encoding: "utf8",
    stdio: "pipe",
  });
  const [parent, ...words] = line.trim().split(/\s+/);
  return { parent: Number(parent), words };
}

/** As git reads them: options can be cut short or bundled, and the last one wins. */
function saysDryRun(args: string[]): boolean {
  let dry = false;
  for (const [at, arg] of args.entries()) {
    if (/^(-[a-np-z46]*o|--push-option|--repo|--receive-pack|--exec)$/.test(args[at - 1] ?? "")) continue;
    if (arg === "--") break;
    if (/^-[a-np-z46]*n/.test(arg) || (arg.length >= 4 && "--dry-run".startsWith(arg))) dry = true;
    if (arg.length >= 7 && "--no-dry-run".startsWith(arg)) dry = false;
  }
  return dry;
}

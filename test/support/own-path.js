import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";

const LOGGED_IN = ["claude", "codex", "gemini", "copilot", "cursor-agent", "goose", "opencode", "gh", "glab"];

/** Puts this Node first on PATH, and takes the machine's agent clients and forge logins off it, so that no test finds one. */
export default function ownPath() {
  const top = mkdtempSync(join(tmpdir(), "loop-path-"));
  const without = (dir, at) => {
    if (!LOGGED_IN.some((name) => existsSync(join(dir, name)))) return dir;
    const copy = join(top, String(at));
    mkdirSync(copy);
    for (const name of readdirSync(dir)) if (!LOGGED_IN.includes(name)) symlinkSync(join(dir, name), join(copy, name));
    return copy;
  };
  process.env.PATH = [dirname(process.execPath), ...process.env.PATH.split(delimiter)].map(without).join(delimiter);
  return () => rmSync(top, { recursive: true, force: true });
}

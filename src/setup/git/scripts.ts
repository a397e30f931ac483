// The shell scripts in hooks/, filled in for one clone.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { Repo } from "../../git/repo.js";
import { asBytes } from "../edits/files.js";

export const CLIENT_HOOKS = ["pre-commit", "commit-msg", "post-commit", "post-merge", "pre-push"];
export const SERVER_HOOKS = ["pre-receive"];

/** Not under `loop/`, which people may delete as a cache. */
export const ownDir = ({ commonDir }: Repo): string => join(commonDir, "loop-hooks");
export const runnerPath = (repo: Repo): string => join(ownDir(repo), "run.sh");

export const callsRunner = (script: string | undefined): boolean => script?.includes("/loop-hooks/run.sh") ?? false;

export const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

const packageDir = (): string => dirname(createRequire(import.meta.url).resolve("git-loop/package.json"));

/** A checkout on Windows may have given the sources CRLF, which no shell runs. */
export function fill(source: string, values: Record<string, string>): string {
  return asBytes(source.replaceAll("\r\n", "\n").replace(/@([A-Z]+)@/g, (mark, name) => values[name] ?? mark));
}

export const script = (name: "run" | "wrapper" | "line" | "forward", values: Record<string, string>): string =>
  fill(readFileSync(join(packageDir(), "hooks", `${name}.sh`), "utf8"), values);

export const runner = (): string =>
  script("run", { NODE: quoted(process.execPath), SCRIPT: quoted(join(packageDir(), "dist", "git-loop.cjs")) });

// Why a check that passes in the user's own work tree may fail in a fresh checkout, and what to add to the policy.
import { posix } from "node:path";
import type { Attempt } from "../generated/types.js";
import type { Repo } from "../git/repo.js";
import { runGit, splitNul } from "../git/run.js";
import { POLICY_FILE, type Policy } from "../policy/policy.js";
import { listOf } from "../text/plain.js";
import type { Copied } from "./copied.js";
import { isDependency } from "./redirect.js";

/** Files that hold a project's local settings. */
export const LOCAL_SETTINGS =
  /(^|\/)(\.env(\.(?!example$|sample$|template$)[\w.-]+)?|[\w.-]+\.env|\.dev\.vars|master\.key)$/;

const NO_SERVER = /\bECONNREFUSED\b|connection refused|(can't|cannot|couldn't|could not|failed to) connect/i;

/** The work tree's ignored files, and its ignored folders, whose names end in a slash. */
export const ignoredIn = ({ workTree, env }: Pick<Repo, "workTree" | "env">): string[] =>
  workTree
    ? splitNul(
        runGit({ cwd: workTree, env }, [
          "ls-files",
          "-z",
          "-oi",
          "--exclude-standard",
          "--directory",
        ]).stdout.toString(),
      )
    : [];

/** Hints, the likeliest first. They are guesses from the output, so nothing is decided by them. */
export function adviceFor(
  repo: Repo,
  { config }: Policy,
  copied: Copied | undefined,
  { attempt, output }: { attempt: Attempt | undefined; output: string },
): string[] {
  // The reason of such an error names its own remedy.
  if (attempt?.owner === "machine" && config.setup) return [];
  const ignored = ignoredIn(repo).filter((path) => !copied?.files.some((file) => file.path.startsWith(path)));
  const words = new Set(output.split(/[^\w.-]+/));
  const files = ignored.filter((path) => !path.endsWith("/") && !path.startsWith(".loopstate/"));
  const named = files.filter((path) => words.has(posix.basename(path)) && !/\.(log|xml)$/.test(path));
  const lacked = (named.length > 0 ? named : files.filter((path) => LOCAL_SETTINGS.test(path))).slice(0, 5);
  const [is, it] = lacked.length === 1 ? ["is", "it"] : ["are", "them"];
  const list = [...(config.copy ?? []), ...lacked].map((path) =>
    /^[\w./-]+$/.test(path) ? path : JSON.stringify(path),
  );
  const installed = config.setup ? undefined : ignored.find(isDependency);
  return [
    ...(lacked.length > 0
      ? [
          `${listOf(lacked)} ${is} ignored by git, so a fresh checkout lacks ${it}. To copy ${it} in, add to ${POLICY_FILE}:`,
          `  copy: [${list.join(", ")}]`,
        ]
      : []),
    ...(installed
      ? [`a fresh checkout has no ${installed}: give the command that installs it as setup in ${POLICY_FILE}`]
      : []),
    ...(NO_SERVER.test(output)
      ? ["it cannot reach a server. Start that, or list it under services: docs/environment.md has recipes"]
      : []),
  ];
}

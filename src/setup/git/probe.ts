// Proof that a hook fires: git runs it, it starts git loop, and the answer comes back.
import { join } from "node:path";
import { VERSION } from "../../generated/build.js";
import { hooksDir, runHook } from "../../git/settings.js";
import type { Session } from "../../session/session.js";
import { clip } from "../../text/plain.js";
import { bytesOf, entryAt, isExecutable } from "../edits/files.js";
import { shownPath } from "../edits/plan.js";
import { scriptsDir } from "./hook-files.js";
import { callsRunner, runnerPath } from "./scripts.js";

/** Why the hook would not reach this release of git loop; undefined when it did. */
export function whyNotFiring(session: Session, name: string): string | undefined {
  const { repo } = session;
  const [entry, path] = [join(hooksDir(repo), name), join(scriptsDir(repo), name)];
  const [shownEntry, shown] = [shownPath(repo, entry), shownPath(repo, path)];
  // Only our own lines know to stop at a probe, so a script without them is never run.
  if (!entryAt(path)) return `${shown} is missing`;
  if (!callsRunner(bytesOf(path))) return `${shown} does not call git loop; another tool may have written it`;
  if (!entryAt(runnerPath(repo))) return "git loop is not installed in this clone";
  if (entryAt(entry) && !isExecutable(entry)) return `${shownEntry} is not executable`;

  const token = `probe-${Buffer.from(session.random(8)).toString("hex")}`;
  const output = runHook(repo, name, { LOOP_PROBE: token });
  const version = new RegExp(`^${token} ${name} (\\S+)$`, "m").exec(output)?.[1];
  if (version === VERSION) return undefined;
  if (version) return `it starts git-loop ${clip(version, 40)}, and this is ${VERSION}`;
  const said = output.split("\n").find((line) => line.trim() && !line.startsWith(token));
  return `git ran ${shownEntry}, and git loop did not answer${said ? `: ${clip(said.trim(), 200)}` : ""}`;
}

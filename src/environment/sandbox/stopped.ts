// Tells a run that the sandbox stopped from code that failed, and says what would allow it.
import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { existing, isUnder } from "../../evidence/paths.js";
import type { Attempt } from "../../generated/types.js";
import { clip } from "../../text/plain.js";
import { type Environment, redact } from "../../text/secrets.js";
import { listeningSockets } from "../machine/processes.js";
import { MOVED_BY } from "./caches.js";
import type { Enclosed } from "./cell.js";
import type { Sandbox } from "./sandbox.js";
import { homeOf } from "./secrets.js";
import { ruleAt, showsMachine } from "./view.js";

const NOT_STARTED = /^(bwrap|sandbox-exec): /;
const READ_ONLY = /read-only file system|\bEROFS\b/i;
const FORBIDDEN = /operation not permitted|\bEPERM\b/i;
const NOT_THERE =
  /no such file|permission denied|not permitted|not found|cannot (find|connect)|too many levels|\bE(NOENT|ACCES)\b/i;
const NO_NETWORK =
  /network is unreachable|\b(ENETUNREACH|EAI_AGAIN|ENOTFOUND)\b|could(n't| not) resolve|failure in name resolution|dial (tcp|udp)|dns error/i;
const REFUSED = /connection refused|\bECONNREFUSED\b|(couldn't|could not|failed to) connect/i;
const LOOPBACK = /\blocalhost\b|\b127\.0\.0\.1\b|::1\b/;
const PORT = /(?:localhost|127\.0\.0\.1|::1)\W{1,4}(?:port\W{1,2})?(\d{2,5})\b|\bport\W{1,2}(\d{2,5})\b/gi;

/** Further up, a missing file is noise from a run that went on. */
const LAST_LINES = 30;

const pathsIn = (line: string): string[] =>
  [...line.matchAll(/['"`‘](\/[^'"`’]+)['"`’]|(?:^|[\s(=]|unix:\/\/)(\/[^\s'":,)]+)/g)].map(
    ([, quoted, bare]) => quoted ?? bare ?? "",
  );

/** `attempt`, with the cause where its output shows that the sandbox stood in the way. */
export function explained(
  attempt: Attempt,
  output: string,
  sandbox: Sandbox,
  { view, env: inside, command }: Enclosed,
  env: Environment,
): Attempt {
  if (attempt.result !== "fail") return attempt;
  const because = (cause: string, isCertain: boolean): Attempt => ({
    ...attempt,
    result: isCertain ? "error" : "fail",
    reason: clip(redact(isCertain ? cause : `${clip(attempt.reason ?? "", 40)}; ${cause}`, env), 200),
  });
  const lines = output
    .trimEnd()
    .split("\n")
    .map((line) => line.slice(0, 1000));
  if (lines.length === 1 && NOT_STARTED.test(output)) return because(`the sandbox could not start: ${lines[0]}`, true);

  const home = homeOf(env);
  const ownHome = inside.HOME ?? home;
  const roots = Object.entries(MOVED_BY)
    .flatMap(([name, path]) => (env[name]?.startsWith("/") ? { path, dir: env[name].split(":")[0] as string } : []))
    .sort((a, b) => b.path.length - a.path.length);
  const outside = (path: string) => {
    if (ownHome === home || !isUnder(ownHome, path)) return path;
    const root = roots.find((each) => isUnder(join(ownHome, each.path), path)) ?? { path: ".", dir: home };
    return join(root.dir, relative(join(ownHome, root.path), path));
  };
  const named = (path: string) => clip(isUnder(home, path) ? `~${path.slice(home.length)}` : path, 90);
  // A test that failed may have done so whatever else was printed, so then the cause is only a hint.
  const isCertain = !attempt.tests?.failed;

  const refusal = sandbox.tool.kind === "seatbelt" ? FORBIDDEN : READ_ONLY;
  const at = lines.findLastIndex((line) => refusal.test(line));
  if (at >= 0) {
    const lastPathIn = (some: string[]) => some.flatMap(pathsIn).findLast((each) => !isUnder(view.cwd, each));
    // Node repeats the code below its stack, and Cargo names the path some lines above the cause.
    const path =
      lastPathIn(lines.filter((line) => refusal.test(line))) ?? lastPathIn(lines.slice(Math.max(at - 4, 0), at));
    const what = path ? named(outside(path)) : "a path outside the checkout";
    return because(`the sandbox stopped a write to ${what}: list its folder under sandbox.write`, isCertain);
  }
  if (!view.network && lines.some((line) => NO_NETWORK.test(line)))
    return because("the sandbox has no network: fetch in setup, or set sandbox.network: true", isCertain);

  const ownLoopback = "the sandbox has its own loopback: start the server in the check, or set sandbox.network: true";
  const refused = view.network ? [] : lines.filter((line) => REFUSED.test(line));
  if (refused.length > 0) {
    // The change's own server may have failed to start. Only one that is there outside the sandbox clears it.
    const served = [...listeningSockets().values()];
    const ports = [...refused.join("\n").matchAll(PORT)].map(([, port, other]) => Number(port ?? other));
    const port = ports.find((each) => served.includes(each));
    return because(
      port ? `port ${port} is out of reach, since ${ownLoopback}` : ownLoopback,
      isCertain && Boolean(port),
    );
  }

  const missedIn = (some: string[]) =>
    some
      .filter((line) => NOT_THERE.test(line))
      .slice(-50)
      .flatMap(pathsIn)
      .toReversed();
  for (const path of missedIn(lines).map(outside)) {
    const [real] = existing([path]);
    const rule = real === undefined ? undefined : ruleAt(view.rules, real);
    if (!real || showsMachine(rule) || (rule?.path === real && rule.from)) continue;
    if (rule?.path === sandbox.home) {
      const remedy = "list it under sandbox.read, or sandbox.write if it is written";
      // Its name was not chosen for being a credential's, so the run did need what it was not given.
      return because(
        `the sandbox hides ${named(path)}: ${remedy}`,
        isCertain && missedIn(lines.slice(-LAST_LINES)).map(outside).includes(path),
      );
    }
    const isClosed = sandbox.closed.some((top) => isUnder(top, real));
    const remedy = isClosed ? "only sandbox.mode: off shows it" : "list it under sandbox.read";
    return because(`the sandbox hides ${named(path)}: ${remedy}`, false);
  }

  // The run's HOME leaves out most caches and state.
  const furnished = view.rules.findLast(({ path }) => path === ownHome)?.from;
  for (const path of furnished ? missedIn(lines.slice(-LAST_LINES)) : []) {
    const lacked = [path, dirname(path)].find(
      (each) =>
        isUnder(ownHome, each) &&
        existsSync(outside(each)) &&
        !existsSync(join(furnished ?? "", relative(ownHome, each))),
    );
    const remedy = "have setup make it, or list it under sandbox.write";
    if (lacked) return because(`the sandbox's HOME lacks ${named(outside(lacked))}: ${remedy}`, isCertain);
  }
  // A client can fail without a word.
  const isLocal = !view.network && [command, ...lines.slice(-LAST_LINES)].some((line) => LOOPBACK.test(line));
  return isLocal ? because(ownLoopback, false) : attempt;
}

// Tells a run that the sandbox stopped from code that failed, and says what would allow it.
import { join } from "node:path";
import type { Attempt } from "../../generated/types.js";
import { clip } from "../../text/plain.js";
import { type Environment, redact } from "../../text/secrets.js";
import type { Enclosed } from "./cell.js";
import type { Sandbox } from "./sandbox.js";
import { homeOf } from "./secrets.js";
import { existing, isUnder, ruleAt, showsMachine } from "./view.js";

const NOT_STARTED = /^(bwrap|sandbox-exec): /;
const READ_ONLY = /read-only file system|\bEROFS\b/i;
const FORBIDDEN = /operation not permitted|\bEPERM\b/i;
const NOT_THERE =
  /no such file|permission denied|not permitted|not found|cannot (find|connect)|too many levels|\bE(NOENT|ACCES)\b/i;
const NO_NETWORK =
  /network is unreachable|\b(ENETUNREACH|EAI_AGAIN|ENOTFOUND)\b|could(n't| not) resolve|failure in name resolution|dial (tcp|udp)|dns error/i;

const pathsIn = (line: string): string[] =>
  [...line.matchAll(/['"`‘](\/[^'"`’]+)['"`’]|(?:^|[\s(=]|unix:\/\/)(\/[^\s'":,)]+)/g)].map(
    ([, quoted, bare]) => quoted ?? bare ?? "",
  );

/** `attempt`, with the cause where its output shows that the sandbox stood in the way. */
export function explained(
  attempt: Attempt,
  output: string,
  sandbox: Sandbox,
  { view, env: inside }: Enclosed,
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
  const outside = (path: string) =>
    inside.HOME && isUnder(inside.HOME, path) ? join(home, path.slice(inside.HOME.length)) : path;
  const named = (path: string) => clip(isUnder(home, path) ? `~${path.slice(home.length)}` : path, 90);
  // A test that failed may have done so whatever else was printed, so then the cause is only a hint.
  const isCertain = !attempt.tests?.failed;

  const refusal = sandbox.tool.kind === "seatbelt" ? FORBIDDEN : READ_ONLY;
  const at = lines.findLastIndex((line) => refusal.test(line));
  if (at >= 0) {
    // Cargo names the path some lines above the cause.
    const paths = lines.slice(Math.max(at - 4, 0), at + 1).flatMap(pathsIn);
    const path = paths.findLast((each) => !isUnder(view.cwd, each));
    const what = path ? named(outside(path)) : "a path outside the checkout";
    return because(`the sandbox stopped a write to ${what}: list its folder under sandbox.write`, isCertain);
  }
  if (!view.network && lines.some((line) => NO_NETWORK.test(line)))
    return because("the sandbox has no network: fetch in setup, or set sandbox.network: true", isCertain);

  const missed = lines
    .filter((line) => NOT_THERE.test(line))
    .slice(-50)
    .flatMap(pathsIn)
    .map(outside);
  for (const path of missed.toReversed()) {
    const [real] = existing([path]);
    const rule = real === undefined ? undefined : ruleAt(view.rules, real);
    if (!real || showsMachine(rule) || (rule?.path === real && rule.from)) continue;
    const isClosed = sandbox.closed.some((top) => isUnder(top, real));
    const remedy = isClosed ? "only sandbox.mode: off shows it" : "list it under sandbox.read";
    return because(`the sandbox hides ${named(path)}: ${remedy}`, false);
  }
  return attempt;
}

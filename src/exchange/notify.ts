import { bareSettingOf, Workspace } from "../environment/workspace.js";
import { codeOf } from "../errors.js";
import { ownEnvironment, runCommand } from "../evidence/command.js";
import type { HealthConfig } from "../generated/types.js";
import { resolve } from "../git/refs.js";
import type { Policy } from "../policy/policy.js";
import type { Notice } from "../rules/health/escalation.js";
import type { Session } from "../session/session.js";
import { plain, plainJson } from "../text/plain.js";

const TIMEOUT_MS = 15_000;
const LINES_OF_TEXT = 10;

const isWebhook = (text: string): boolean => /^https?:\/\//i.test(text);

type Target = NonNullable<HealthConfig["notify"]>;

/** Delivers all the notices in one message. */
export const notify = (session: Session, target: Target, notices: Notice[], policy: Policy) =>
  deliver(
    session,
    target,
    notices.map(({ message }) => `git loop: ${message}`),
    { escalations: notices },
    policy,
  );

/** Sends `lines` for people and `fields` for programs. Returns why it could not, in words that never hold the address. */
export async function deliver(
  session: Session,
  target: Target,
  lines: string[],
  fields: { escalations: Notice[]; run?: object },
  policy: Policy,
): Promise<string | undefined> {
  const payload = `${plainJson({ text: textOf(lines), ...fields })}\n`;
  if (typeof target === "string") {
    return isWebhook(target) ? post(session, target, payload) : run(session, target, payload, policy);
  }
  const url = session.env[target.env]?.trim();
  if (!url) return `$${target.env} is not set`;
  return isWebhook(url) ? post(session, url, payload) : `$${target.env} does not hold an http or https URL`;
}

/** Chat services show `text`, and read mentions and links in it, so those characters give way to look-alikes. */
function textOf(all: string[]): string {
  const inert: Record<string, string> = { "<": "‹", ">": "›", "@": "＠", "[": "［", "]": "］", "`": "'" };
  const lines = all.slice(0, LINES_OF_TEXT).map(plain);
  if (all.length > LINES_OF_TEXT) lines.push(`and ${all.length - LINES_OF_TEXT} more`);
  return lines.join("\n").replace(/[<>@[\]`]/g, (char) => inert[char] ?? char);
}

async function post({ signal }: Session, address: string, body: string): Promise<string | undefined> {
  if (!URL.canParse(address)) return "the webhook's address is not a URL";
  const url = new URL(address);
  const headers: Record<string, string> = { "content-type": "application/json" };
  try {
    // `fetch` refuses an address with a password in it, and quotes it in the refusal.
    if (url.username || url.password) {
      headers.authorization = `Basic ${Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64")}`;
      url.username = url.password = "";
    }
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    const limit = signal ? AbortSignal.any([signal, timeout]) : timeout;
    // A redirect would turn the POST into a GET, which answers 200 and delivers nothing.
    const response = await fetch(url, { method: "POST", headers, body, redirect: "manual", signal: limit });
    await response.body?.cancel();
    return response.ok ? undefined : `the webhook answered ${response.status}`;
  } catch (error) {
    const { name, cause } = error as Error;
    return `the webhook could not be reached (${codeOf(cause) ?? name})`;
  }
}

/** Away from the default branch it runs in a checkout of that, since the work tree's script may be a stranger's. */
async function run(session: Session, command: string, input: string, policy: Policy) {
  const { commit } = policy;
  const { repo, env, signal } = session;
  const runIn = async (cwd: string) => {
    // Its output is dropped: a failing curl would print the address.
    const options = { cwd, env: ownEnvironment(env), input, signal, timeoutMs: TIMEOUT_MS, onOutput: () => {} };
    const { exit, timedOut } = await runCommand(command, options);
    if (timedOut) return "health.notify timed out";
    return exit === 0 ? undefined : `health.notify exited with ${exit ?? "a signal"}`;
  };
  if (!commit) return runIn(repo.cwd);
  const tree = resolve(repo, `${commit}^{tree}`);
  if (!tree) return "health.notify is a command, and the code of its policy is not at hand";
  const workspace = new Workspace(session, bareSettingOf(policy), { tree, commit }, false);
  const ended = await workspace.use(runIn).finally(() => workspace.dispose());
  return typeof ended === "object" ? (ended.attempt.reason ?? "no checkout could be made") : ended;
}

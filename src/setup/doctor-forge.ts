// Whether `run --pr` and `--issues` would work here.

import { toLoopError } from "../errors.js";
import { type ForgeOptions, hasOptions, lackText, logIn, savedOptions, TOKEN_VARIABLES } from "../forges/login.js";
import { pushAccess } from "../forges/push-access.js";
import { splitRemote } from "../forges/shared/remote-address.js";
import { forgeNamed } from "../forges/site.js";
import { codeRemote, remoteUrl } from "../git/remote.js";
import type { Policy } from "../policy/policy.js";
import type { Session } from "../session/session.js";
import type { Finding } from "./doctor.js";

/** Nothing where there is no sign of a forge. A lack fails only where pull requests are known to be wanted. */
export function examineForge(
  session: Session,
  policy: Policy,
  options: ForgeOptions,
): Record<string, () => Promise<Finding>> {
  const { repo, env } = session;
  const remote = codeRemote(repo, policy);
  const url = remoteUrl(repo, remote);
  const isWanted = hasOptions(options) || savedOptions(repo, remote) !== undefined;
  const hasToken = TOKEN_VARIABLES.some((name) => env[name]);
  if (!isWanted && !(splitRemote(url ?? "") && (hasToken || forgeNamed({}, env, url)))) return {};
  const failing = isWanted ? "fail" : "warn";

  async function examine(): Promise<Finding> {
    const login = await logIn(session, policy, remote, options);
    const { url, lacks } = await login.project.examine({ pulls: true, issues: true });
    const token = `the token from ${login.from}`;
    if (lacks.every(({ isOptional }) => isOptional)) await pushAccess(repo, login, remote, url);
    if (lacks.length === 0)
      return { status: "ok", message: `${token} can open pull requests and read issues at ${url}` };
    return {
      status: lacks.every(({ isOptional }) => isOptional) ? "warn" : failing,
      message: lacks.map((lack) => `${token} lacks ${lackText(lack)}`).join("\n"),
      hint: "give it that, or put another token in LOOP_TOKEN",
    };
  }

  return {
    forge: () =>
      examine().catch((error): Finding => {
        const { code, message, hint } = toLoopError(error);
        if (code === "no-token" && !isWanted)
          return { status: "ok", message: `${message}, which only --pr and --issues need` };
        return { status: failing, message, hint };
      }),
  };
}

// The forge of `--pr` and `--issues`. What would keep a pull request from opening is said here, before an agent is paid.

import { copiedFiles } from "../../environment/copied.js";
import { type Hidden, hideToken, textOf } from "../../environment/forge-token.js";
import { findSandbox } from "../../environment/sandbox/find.js";
import { refused } from "../../errors.js";
import {
  type ForgeOptions,
  type Login,
  logIn,
  requireRights,
  saveOptions,
  TOKEN_VARIABLES,
} from "../../forges/login.js";
import { pushAccess } from "../../forges/push-access.js";
import type { Repo } from "../../git/repo.js";
import type { Policy } from "../../policy/policy.js";
import type { Session } from "../../session/session.js";

export interface ForgeLink extends Login {
  /** The repository's web address. */
  url: string;
}

/** `repo` is for git's calls to the remote. */
export async function linkForge(
  session: Session,
  policy: Policy,
  remote: string,
  options: ForgeOptions & { pr?: boolean; issues?: string },
): Promise<Hidden & { forge: ForgeLink; repo: Repo }> {
  const { repo, env, say } = session;
  const login = await logIn(session, policy, remote, options);
  const url = await requireRights(login, { pulls: options.pr === true, issues: options.issues !== undefined }, say);
  const token = login.api.token ?? "";
  const copied = copiedFiles(repo, policy)?.files.find(({ from }) => textOf(from).includes(token));
  if (copied)
    throw refused(
      "token-in-copy",
      `${copied.path} holds the forge's token, and every agent and check is given a copy of that file`,
      "take it out of there, or put another token in LOOP_TOKEN",
    );
  const pushing = options.pr ? await pushAccess(repo, login, remote, url) : repo;
  saveOptions(repo, remote, login.site);
  if (policy.config.sandbox?.mode === "off" || findSandbox(env).kind === "none")
    say("warning: without a sandbox, an agent that goes looking in your files or processes can find the forge's token");
  return { ...hideToken(repo, env, token, TOKEN_VARIABLES), forge: { ...login, url }, repo: pushing };
}

// Whether git can push to the forge: with the user's own credentials, or else with the token.

import { couldNot } from "../errors.js";
import { remoteUrl } from "../git/remote.js";
import type { Repo } from "../git/repo.js";
import { gitOverNetwork } from "../git/run.js";
import { PULL_BRANCHES } from "../rules/run/branches.js";
import type { Login } from "./login.js";

const ANSWER_MS = 60_000;
const HELPER = `!f() { test "$1" != get || printf 'username=oauth2\\npassword=%s\\n' "$LOOP_TOKEN"; }; f`;

/** The repository as git is to be run for the remote. `page` is its web address. It pushes nothing. */
export async function pushAccess(repo: Repo, { api, from }: Login, remote: string, page: string): Promise<Repo> {
  // To delete a branch that is not there needs no commit, and as much access as any push.
  const args = [
    "push",
    "--dry-run",
    "--quiet",
    "--no-verify",
    "--no-follow-tags",
    "--",
    remote,
    `:refs/heads/${PULL_BRANCHES}none`,
  ];
  const tryWith = (context: Repo) => gitOverNetwork(context, args, { unattendedMs: ANSWER_MS });
  const own = await tryWith(repo);
  if (own.status === 0) return repo;

  const url = remoteUrl(repo, remote) ?? "";
  const origin = /^https?:/.test(url) && URL.canParse(url) ? new URL(url).origin : undefined;
  const isTheForge = [api.base, page].some((each) => new URL(each).origin === origin);
  const count = Number(repo.env.GIT_CONFIG_COUNT) || 0;
  const withToken: Repo = {
    ...repo,
    // The token may be renewed during the night.
    get env() {
      return {
        ...repo.env,
        LOOP_TOKEN: api.token,
        GIT_CONFIG_COUNT: String(count + 2),
        // The user's own helpers are left out, or git would have them store the token.
        [`GIT_CONFIG_KEY_${count}`]: `credential.${origin}.helper`,
        [`GIT_CONFIG_VALUE_${count}`]: "",
        [`GIT_CONFIG_KEY_${count + 1}`]: `credential.${origin}.helper`,
        [`GIT_CONFIG_VALUE_${count + 1}`]: HELPER,
      };
    },
  };
  const { status, stderr } = isTheForge ? await tryWith(withToken) : own;
  if (status === 0) return withToken;
  throw couldNot(
    "cannot-push",
    `git cannot push to ${remote}: ${stderr.split("\n").at(-1)}`,
    isTheForge
      ? `the token from ${from} needs the right to write code: contents: write on GitHub, write_repository on GitLab, write:repository on Gitea`
      : `see that git push ${remote} works without a prompt`,
  );
}

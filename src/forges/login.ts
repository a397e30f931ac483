// Finds the forge and a token for it: as `bot` does, or else by asking the server what it is, and `gh` or `glab`.

import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { badInput, couldNot } from "../errors.js";
import { remoteUrl } from "../git/remote.js";
import type { Repo } from "../git/repo.js";
import type { Policy } from "../policy/policy.js";
import { type Account, isBot } from "../rules/pulls/news.js";
import type { Session } from "../session/session.js";
import type { Environment } from "../text/secrets.js";
import { FORGE_NAMES, FORGES, type ForgeName } from "./all.js";
import { Api } from "./shared/api.js";
import type { ForgeKind, Site } from "./shared/forge.js";
import type { Lack, Project } from "./shared/project.js";
import { fetcherFor } from "./shared/proxy.js";
import { splitRemote } from "./shared/remote-address.js";
import { findRepository, forgeNamed } from "./site.js";

export interface ForgeOptions {
  forge?: string;
  api?: string;
  repo?: string;
}

export interface Login {
  site: Site & { forge: ForgeName };
  kind: ForgeKind;
  api: Api;
  project: Project;
  /** Where the token came from: a variable, or a program. */
  from: string;
  /** Whether this is a person with write access. Nobody else is heard. */
  isWriter(account: Account | undefined): Promise<boolean>;
}

const EXAMPLE = "add --forge NAME --api URL --repo team/app";
const ANSWER_MS = 15_000;
/** How long an account's rights are taken to stay as they are. */
const RIGHTS_MS = 300_000;

/** Every variable from which we, or a forge's own program, would take a token. */
export const TOKEN_VARIABLES = [
  "LOOP_TOKEN",
  ...FORGE_NAMES.flatMap((name) => FORGES[name].tokenVariables),
  ...["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITLAB_ACCESS_TOKEN", "FORGEJO_TOKEN"],
];

const savedAt = ({ stateDir }: Repo): string => join(stateDir, "forge.json");

/** The options with which this clone last reached its forge. They are in no record, since they say where a token is sent. */
export function savedOptions(repo: Repo, remote: string): ForgeOptions | undefined {
  const saved = existsSync(savedAt(repo)) ? JSON.parse(readFileSync(savedAt(repo), "utf8")) : undefined;
  return saved?.remote === addressOf(repo, remote) ? saved?.options : undefined;
}

export function saveOptions(repo: Repo, remote: string, { forge, api, repo: name }: Login["site"]): void {
  const path = savedAt(repo);
  mkdirSync(repo.stateDir, { recursive: true });
  writeFileSync(
    `${path}.${process.pid}`,
    JSON.stringify({ remote: addressOf(repo, remote), options: { forge, api, repo: name } }),
  );
  renameSync(`${path}.${process.pid}`, path);
}

const addressOf = (repo: Repo, remote: string): string => (remoteUrl(repo, remote) ?? "").replace(/\/\/[^/]*@/, "//");

export const hasOptions = ({ forge, api, repo }: ForgeOptions): boolean => (forge ?? api ?? repo) !== undefined;

/** `remote` is the one that code is pushed to. */
export async function logIn(session: Session, policy: Policy, remote: string, given: ForgeOptions): Promise<Login> {
  const { repo, env, now, say, signal } = session;
  const url = remoteUrl(repo, remote);
  const { forge, api: base, repo: name } = (!hasOptions(given) && savedOptions(repo, remote)) || given;
  const options = {
    forge: forge ?? forgeAt(base) ?? forgeNamed({}, env, url) ?? (await recognise(url, env)),
    api: base,
    repo: name,
  };
  const site = findRepository(options, env, url, EXAMPLE);
  const kind: ForgeKind = FORGES[site.forge];
  const host = new URL(site.api).host.replace(/^api\.(?=github\.com$)/, "");
  const variable = ["LOOP_TOKEN", ...kind.tokenVariables].find((each) => env[each]?.trim());
  const token = site.token ?? (await tokenOfClient(kind, host, env));
  if (!token) {
    const logsIn = kind.client ? [`log in: ${kind.client.program} auth login --hostname ${host}`] : [];
    const [first = "", ...more] = [...logsIn, `${kind.client ? "or " : ""}set ${kind.tokenVariables[0]} or LOOP_TOKEN`];
    throw badInput("no-token", `there is no token for ${host}`, first, ...more);
  }
  const api = new Api({
    base: site.api,
    token,
    needs: "to be valid, and to have the rights that git loop doctor names",
    env,
    now,
    signal,
    say: (line) => say(`warning: ${line}`),
    sleep: (ms) => sleep(ms, undefined, { signal }),
    renew: variable ? undefined : () => tokenOfClient(kind, host, env, true),
  });
  const project = (await kind.project()).project(api, site.repo);

  const rights = new Map<string, { at: number; mayWrite: boolean }>();
  async function isWriter(account: Account | undefined): Promise<boolean> {
    if (!account || isBot(policy, account)) return false;
    const known = rights.get(account.login);
    const at = now().getTime();
    const found = known && at - known.at < RIGHTS_MS ? known : { at, mayWrite: await project.mayWrite(account) };
    rights.set(account.login, found);
    return found.mayWrite;
  }
  return { site, kind, api, project, from: variable ?? kind.client?.program ?? "", isWriter };
}

export const lackText = ({ right, to }: Lack): string => `${right}, to ${to}`;

/** Throws unless the token can do what is wanted. Returns the repository's web address. */
export async function requireRights(
  { project, from }: Login,
  wants: Parameters<Project["examine"]>[0],
  say: Session["say"],
): Promise<string> {
  const { url, lacks } = await project.examine(wants);
  const needed = lacks.filter(({ isOptional }) => !isOptional);
  if (needed.length > 0)
    throw couldNot(
      "lacks-right",
      `the token from ${from} lacks ${needed.map(lackText).join("; and ")}`,
      "give it that, or put another token in LOOP_TOKEN; no agent was started",
    );
  for (const lack of lacks) say(`warning: the token from ${from} lacks ${lackText(lack)}`);
  return url;
}

/** Each forge has its API at a path of its own. */
function forgeAt(api: string | undefined): ForgeName | undefined {
  const address = api?.replace(/\/+$/, "");
  return FORGE_NAMES.find((name) => {
    const { apiAt, home }: ForgeKind = FORGES[name];
    return address?.endsWith(apiAt("")) || (home && address === apiAt(home));
  });
}

/** Asks without a token, since it is not yet known whose token the server should get. */
async function recognise(url: string | undefined, env: Environment): Promise<ForgeName | undefined> {
  const origin = splitRemote(url ?? "")?.origin;
  if (!origin) return undefined;
  const fetch = await fetcherFor(origin, env);
  const statuses = await Promise.all(
    FORGE_NAMES.map((name) =>
      fetch(FORGES[name].apiAt(origin) + FORGES[name].landmark, {
        redirect: "manual",
        signal: AbortSignal.timeout(ANSWER_MS),
      }).then(
        async (reply) => (/^\s*\{/.test(await reply.text()) ? reply.status : 0),
        () => 0,
      ),
    ),
  );
  const answering = (...wanted: number[]) => FORGE_NAMES.filter((_, at) => wanted.includes(statuses[at] ?? 0));
  // GitLab answers that its old API, which had GitHub Enterprise's path, is gone: 410.
  return [answering(200), answering(401, 403)].find(({ length }) => length === 1)?.[0];
}

async function tokenOfClient(
  { client }: ForgeKind,
  host: string,
  env: Environment,
  renews = false,
): Promise<string | undefined> {
  if (!client) return undefined;
  // It may not be installed, or not be logged in.
  const ask = (args: string[]) =>
    promisify(execFile)(client.program, args, { env, timeout: ANSWER_MS }).then(
      ({ stdout }) => stdout.trim(),
      () => "",
    );
  if (renews && client.renews) await ask(client.renews(host));
  return /^\S+$/.exec(await ask(client.printsToken(host)))?.[0];
}

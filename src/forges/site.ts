// Which pull request, on which forge: from the options, then the CI job, then the remote's address.
import { badInput } from "../errors.js";
import type { Environment } from "../text/secrets.js";
import { FORGE_NAMES, FORGES, type ForgeName } from "./all.js";
import type { Site } from "./shared/forge.js";
import { splitRemote } from "./shared/remote-address.js";

export interface SiteOptions {
  forge?: string;
  api?: string;
  repo?: string;
  pr?: number;
}

const EXAMPLE = "git loop bot --forge NAME --api URL --repo team/app --pr 12";

/** Undefined where neither the options, the CI job nor a public server's address says. */
export function forgeNamed(
  options: SiteOptions,
  env: Environment,
  remoteUrl: string | undefined,
): ForgeName | undefined {
  const origin = splitRemote(remoteUrl ?? "")?.origin;
  const named = options.forge ?? FORGE_NAMES.findLast((name) => FORGES[name].job(env));
  return FORGE_NAMES.find((name) => (named ? name === named : origin && FORGES[name].home === origin));
}

/** With all that the CI job says, if this is one of that forge's. `example` is the command to show with a refusal. */
export function findRepository(
  options: SiteOptions,
  env: Environment,
  remoteUrl: string | undefined,
  example: string,
): Site & { forge: ForgeName } {
  const remote = splitRemote(remoteUrl ?? "");
  const forge = forgeNamed(options, env, remoteUrl);
  if (!forge)
    throw badInput("usage", `cannot tell which forge this is: pass --forge ${FORGE_NAMES.join("|")}`, example);
  const kind = FORGES[forge];
  const job = (forgeNamed({}, env, undefined) === forge && kind.job(env)) || {};
  const api = options.api ?? job.api ?? (remote && kind.apiAt(remote.origin));
  const repo = options.repo ?? job.repo ?? remote?.path;
  if (!api || !/^https?:\/\/[^@?#\s]+$/.test(api)) {
    throw badInput("usage", "pass --api with the forge's http(s) API address, without credentials", example);
  }
  if (!repo?.split("/").every((part) => /^(?!\.+$)[\w.-]+$/.test(part)))
    throw badInput("usage", "pass --repo OWNER/NAME", example);
  const token = ["LOOP_TOKEN", ...kind.tokenVariables].map((name) => env[name]?.trim()).find(Boolean);
  const page = (repo === job.repo && job.page) || (repo === remote?.path ? `${remote.origin}/${repo}` : undefined);
  return { ...job, forge, page, api: api.replace(/\/+$/, ""), repo, token };
}

export function findSite(
  options: SiteOptions,
  env: Environment,
  remoteUrl: string | undefined,
): Site & { forge: ForgeName } {
  const site = findRepository(options, env, remoteUrl, EXAMPLE);
  const { forge, page, api, repo, token, runUrl, numberedRunUrl } = site;
  const { pr: number = site.number } = options;
  if (!(number || (site.source && options.pr === undefined)))
    throw badInput("usage", "cannot tell which pull request this is: pass --pr NUMBER", EXAMPLE);
  // The job's commits say nothing of another pull request.
  return number === site.number ? site : { forge, page, api, repo, token, number, runUrl, numberedRunUrl };
}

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

export function findSite(
  options: SiteOptions,
  env: Environment,
  remoteUrl: string | undefined,
): Site & { forge: ForgeName } {
  const remote = splitRemote(remoteUrl ?? "");
  const running = FORGE_NAMES.findLast((name) => FORGES[name].job(env));
  const named = options.forge ?? running;
  const forge = FORGE_NAMES.find((name) => (named ? name === named : remote && FORGES[name].home === remote.origin));
  if (!forge)
    throw badInput("usage", `cannot tell which forge this is: pass --forge ${FORGE_NAMES.join("|")}`, EXAMPLE);
  const kind = FORGES[forge];
  const job = (running === forge && kind.job(env)) || {};
  const api = options.api ?? job.api ?? (remote && kind.apiAt(remote.origin));
  const repo = options.repo ?? job.repo ?? remote?.path;
  if (!api || !/^https?:\/\/[^@?#\s]+$/.test(api)) {
    throw badInput("usage", "pass --api with the forge's http(s) API address, without credentials", EXAMPLE);
  }
  if (!repo?.split("/").every((part) => /^(?!\.+$)[\w.-]+$/.test(part)))
    throw badInput("usage", "pass --repo OWNER/NAME", EXAMPLE);
  // The job's commits say nothing of another pull request.
  const pull =
    options.pr === undefined || options.pr === job.number
      ? job
      : { number: options.pr, runUrl: job.runUrl, numberedRunUrl: job.numberedRunUrl };
  if (!pull.number && !pull.source) {
    throw badInput("usage", "cannot tell which pull request this is: pass --pr NUMBER", EXAMPLE);
  }
  const token = ["LOOP_TOKEN", ...kind.tokenVariables].map((name) => env[name]?.trim()).find(Boolean);
  const page = (repo === job.repo && job.page) || (repo === remote?.path ? `${remote.origin}/${repo}` : undefined);
  return { ...pull, forge, page, api: api.replace(/\/+$/, ""), repo, token };
}

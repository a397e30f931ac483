// Which pull request, on which forge: from the options, then the CI job, then the remote's address.
import { readFileSync } from "node:fs";
import { badInput, messageOf } from "../errors.js";
import type { Environment } from "../text/secrets.js";
import type { ForgeKind, ForgeName, Site } from "./forge.js";
import { gitea, github, type PullJson } from "./github.js";
import { gitlab } from "./gitlab.js";

export const FORGES: Record<ForgeName, ForgeKind> = { github, gitlab, gitea };

export interface SiteOptions {
  forge?: string;
  api?: string;
  repo?: string;
  pr?: number;
}

interface ActionsEvent {
  pull_request?: PullJson;
  workflow_run?: { head_sha: string; head_branch: string; head_repository: { owner: { login: string } } | null };
  inputs?: { pr?: string };
}

type Found = Partial<Site>;

const EXAMPLE = "git loop bot --forge gitea --api https://example.com/api/v1 --repo team/app --pr 12";

export function findSite(options: SiteOptions, env: Environment, remoteUrl: string | undefined): Site {
  const remote = splitRemote(remoteUrl ?? "");
  const detected = env.GITLAB_CI ? inGitLab(env) : env.GITHUB_ACTIONS || env.GITEA_ACTIONS ? inActions(env) : {};
  const forge = options.forge ?? detected.forge ?? /^https:\/\/(github|gitlab)\.com$/.exec(remote?.origin ?? "")?.[1];
  if (!forge || !Object.hasOwn(FORGES, forge)) {
    throw badInput("usage", "cannot tell which forge this is: pass --forge github, gitlab or gitea", EXAMPLE);
  }
  const kind = FORGES[forge as ForgeName];
  const job = detected.forge === forge ? detected : {};
  const api = options.api ?? job.api ?? (remote && kind.apiAt(remote.origin));
  const repo = options.repo ?? job.repo ?? remote?.path;
  if (!api || !/^https?:\/\/[^@?#\s]+$/.test(api)) {
    throw badInput("usage", "pass --api with the forge's http(s) API address, without credentials", EXAMPLE);
  }
  if (!repo?.split("/").every((part) => /^(?!\.+$)[\w.-]+$/.test(part)))
    throw badInput("usage", "pass --repo OWNER/NAME", EXAMPLE);
  // The job's commits say nothing of another pull request.
  const pull = options.pr === undefined || options.pr === job.number ? job : { number: options.pr, runUrl: job.runUrl };
  if (!pull.number && !pull.source) {
    throw badInput("usage", "cannot tell which pull request this is: pass --pr NUMBER", EXAMPLE);
  }
  const token = ["LOOP_TOKEN", ...kind.tokenVariables].map((name) => env[name]?.trim()).find(Boolean);
  return { ...pull, forge: forge as ForgeName, api: api.replace(/\/+$/, ""), repo, token };
}

function splitRemote(url: string): { origin: string; path: string } | undefined {
  const [, scheme, host, path] = /^(https?):\/\/(?:[^/]*@)?([^/]+)\/(.+?)(?:\.git)?\/*$/.exec(url) ?? [];
  if (path) return { origin: `${scheme}://${host}`, path };
  const [, sshHost, sshPath] = /^(?:ssh:\/\/)?[^/@]+@([^/:]+)(?::\d+\/|[:/])(.+?)(?:\.git)?\/*$/.exec(url) ?? [];
  return sshPath ? { origin: `https://${sshHost}`, path: sshPath } : undefined;
}

function inGitLab(env: Environment): Found {
  const commit = env.CI_COMMIT_SHA;
  const number = Number(env.CI_MERGE_REQUEST_IID) || undefined;
  return {
    forge: "gitlab",
    api: env.CI_API_V4_URL,
    repo: env.CI_MERGE_REQUEST_PROJECT_ID ?? env.CI_PROJECT_ID,
    number,
    // A merged-results pipeline runs on a merge commit, and names the request's own commit apart.
    head: env.CI_MERGE_REQUEST_SOURCE_BRANCH_SHA || commit,
    target: env.CI_MERGE_REQUEST_TARGET_BRANCH_NAME,
    runUrl: env.CI_JOB_URL,
    pipeline: commit && env.CI_PIPELINE_ID ? { id: Number(env.CI_PIPELINE_ID), commit } : undefined,
  };
}

/** Gitea's runner sets GitHub's variables too. */
function inActions(env: Environment): Found {
  const forge = env.GITEA_ACTIONS || env.FORGEJO_ACTIONS ? "gitea" : "github";
  const { pull_request: pull, workflow_run: run, inputs } = readEvent(env.GITHUB_EVENT_PATH);
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repo } = env;
  const runId = forge === "gitea" ? env.GITHUB_RUN_NUMBER : env.GITHUB_RUN_ID;
  return {
    forge,
    api: env.GITHUB_API_URL,
    repo,
    number: pull?.number ?? (Number(inputs?.pr) || undefined),
    head: pull?.head.sha ?? run?.head_sha,
    target: pull?.base.ref,
    source: run?.head_repository ? `${run.head_repository.owner.login}:${run.head_branch}` : undefined,
    runUrl: server && runId && `${server}/${repo}/actions/runs/${runId}`,
  };
}

function readEvent(path: string | undefined): ActionsEvent {
  try {
    return path ? JSON.parse(readFileSync(path, "utf8")) : {};
  } catch (error) {
    throw badInput("bad-event", `cannot read the job's event: ${messageOf(error)}`, "check GITHUB_EVENT_PATH");
  }
}

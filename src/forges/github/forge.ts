import { connect, headRef, jobIn } from "../actions/api.js";
import { type ForgeKind, inUrl } from "../forge.js";

const HOME = "https://github.com";

export const github: ForgeKind = {
  summary: "GitHub Actions workflows that verify and gate pull requests",
  home: HOME,
  tokenVariables: ["GITHUB_TOKEN", "GH_TOKEN"],
  needs: "pull-requests: write and statuses: write; a fork's pull_request job has neither",
  apiAt: (origin) => (origin === HOME ? "https://api.github.com" : `${origin}/api/v3`),
  job: (env) => (env.GITHUB_ACTIONS ? jobIn(env, env.GITHUB_RUN_ID) : undefined),
  headRef,
  lineUrl: (page, commit, { path, line }) => `${page}/blob/${commit}/${inUrl(path)}#L${line}`,
  connect: (api, site) => connect(api, site, "github-actions[bot]"),
  pipeline: () => import("./pipeline.js"),
};

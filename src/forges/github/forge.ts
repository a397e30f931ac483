import { connect, headRef, jobIn } from "../actions/api.js";
import { type ForgeKind, inUrl } from "../shared/forge.js";
import { arrivalOf, mayWrite } from "./approval.js";

const HOME = "https://github.com";

export const github: ForgeKind = {
  summary: "GitHub Actions workflows that verify and gate pull requests",
  home: HOME,
  tokenVariables: ["GITHUB_TOKEN", "GH_TOKEN"],
  needs: "pull-requests: write and statuses: write; a fork's pull_request job has neither",
  client: { program: "gh", printsToken: (host) => ["auth", "token", "--hostname", host] },
  landmark: "/meta",
  apiAt: (origin) => (origin === HOME ? "https://api.github.com" : `${origin}/api/v3`),
  job: (env) => (env.GITHUB_ACTIONS ? jobIn(env) : undefined),
  headRef,
  lineUrl: (page, commit, { path, line }) => `${page}/blob/${commit}/${inUrl(path)}#L${line}`,
  connect: (api, site) =>
    connect(api, site, {
      jobAccounts: async () => ["github-actions[bot]"],
      runUrl: async () => site.runUrl,
      isByWriter: async ({ user }, login) => user?.type !== "Bot" && mayWrite(api, site.repo, login),
      arrivalOf: (pull, commit) => arrivalOf(api, site.repo, pull, commit),
    }),
  project: () => import("./project.js"),
  pipeline: () => import("./pipeline.js"),
};

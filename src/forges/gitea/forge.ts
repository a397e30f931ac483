import { connect, headRef, jobIn } from "../actions/api.js";
import { type ForgeKind, inUrl } from "../forge.js";

export const gitea: ForgeKind = {
  summary: "Gitea Actions workflows that verify and gate pull requests",
  tokenVariables: ["GITEA_TOKEN"],
  needs: "the scopes write:repository, write:issue and read:user",
  apiAt: (origin) => `${origin}/api/v1`,
  job: (env) => (env.GITEA_ACTIONS || env.FORGEJO_ACTIONS ? jobIn(env, env.GITHUB_RUN_NUMBER) : undefined),
  headRef,
  lineUrl: (page, commit, { path, line }) => `${page}/src/commit/${commit}/${inUrl(path)}#L${line}`,
  connect: (api, site) => connect(api, site, "gitea-actions"),
  pipeline: () => import("./pipeline.js"),
};

import { connect, headRef, jobIn } from "../actions/api.js";
import { type ForgeKind, inUrl } from "../shared/forge.js";

const HOME = "https://github.com";

export const github: ForgeKind = {
  summary: "GitHub Actions workflows that verify and gate pull requests",
  home: HOME,
  tokenVariables: ["GITHUB_TOKEN", "GH_TOKEN"],
  needs: "pull-requests: write and statuses: write; a fork's pull_request job has neither",
  apiAt: (origin) => (origin === HOME ? "https://api.github.com" : `${origin}/api/v3`),
  job: (env) => (env.GITHUB_ACTIONS ? jobIn(env) : undefined),
  headRef,
  lineUrl: (page, commit, { path, line }) => `${page}/blob/${commit}/${inUrl(path)}#L${line}`,
  connect: (api, site) =>
    connect(api, site, {
      jobAccounts: async () => ["github-actions[bot]"],
      runUrl: async () => site.runUrl,
      async isByWriter({ user }, login) {
        if (user?.type === "Bot") return false;
        const path = `/repos/${site.repo}/collaborators/${encodeURIComponent(login)}/permission`;
        return ["admin", "write"].includes((await api.find<{ permission: string }>(path))?.permission ?? "");
      },
    }),
  pipeline: () => import("./pipeline.js"),
};

import { connect, headRef, jobIn } from "../actions/api.js";
import type { Api } from "../shared/api.js";
import { type ForgeKind, inUrl } from "../shared/forge.js";

/** Forgejo's versions read `11.0.1+gitea-1.22.0`. From 1.26, Gitea's address of a run has its id. */
async function serverOf(api: Api): Promise<{ isForgejo: boolean; numbersRuns: boolean }> {
  const { version = "" } = (await api.getIfAllowed<{ version: string }>("/version")) ?? {};
  const [major = 0, minor = 0] = version.split(".").map(Number);
  const isForgejo = version.includes("+gitea-");
  return { isForgejo, numbersRuns: isForgejo || (major === 1 && minor < 26) };
}

export const gitea: ForgeKind = {
  summary: "Gitea Actions workflows that verify and gate pull requests",
  tokenVariables: ["GITEA_TOKEN"],
  needs: "the scopes write:repository, write:issue and read:user",
  landmark: "/version",
  apiAt: (origin) => `${origin}/api/v1`,
  job: (env) => (env.GITEA_ACTIONS || env.FORGEJO_ACTIONS ? jobIn(env) : undefined),
  headRef,
  lineUrl: (page, commit, { path, line }) => `${page}/src/commit/${commit}/${inUrl(path)}#L${line}`,
  connect: (api, site) =>
    connect(api, site, {
      // On Gitea, anyone could register Forgejo's name.
      jobAccounts: async () =>
        (await serverOf(api)).isForgejo ? ["forgejo-actions", "gitea-actions"] : ["gitea-actions"],
      runUrl: async () => site.runUrl && ((await serverOf(api)).numbersRuns ? site.numberedRunUrl : site.runUrl),
      // A job's token may not ask for an account's rights. "Official" is the right to write, or the branch's own list.
      isByWriter: async ({ official }, login) => official === true && !/^(gitea|forgejo)-actions$/.test(login),
    }),
  project: () => import("./project.js"),
  pipeline: () => import("./pipeline.js"),
};

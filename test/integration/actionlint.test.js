import { expect, test } from "vitest";
import { setUpCi } from "../../src/setup/forge.ts";
import { standInTarball } from "../forges/runners.js";
import { sandbox } from "../support/sandbox.js";
import { requireProgram } from "./gitea-server.js";

// Gitea and GitHub Enterprise Server take only the third version of the artifact actions, which GitHub has retired.
const OLD_ACTIONS = ["-ignore", 'the runner of "actions/(up|down)load-artifact@v3"'];
const EXCEPTIONS = { github: [], gitea: OLD_ACTIONS, enterprise: OLD_ACTIONS };

test.each(Object.keys(EXCEPTIONS))("actionlint finds nothing in the workflows for %s", async (forge) => {
  const actionlint = requireProgram("actionlint");
  const box = sandbox();
  const repo = box.repo().with({ GH_HOST: forge === "enterprise" ? "git.example.com" : undefined });
  for (const options of [
    { package: standInTarball(box) },
    { package: "git+https://example.com/git-loop.git", shards: 3 },
  ]) {
    const { changed } = await repo.do((session) => setUpCi(session, forge === "gitea" ? forge : "github", options));
    const files = changed.filter((path) => path.endsWith(".yml"));
    const lint = () => repo.run(actionlint, [...EXCEPTIONS[forge], ...files]);
    expect(lint()).toEqual({ status: 0, stdout: "", stderr: "" });

    const text = repo.read(files[0]);
    repo.write({ [files[0]]: text.replace("needs.plan.outputs.head", "needs.plan.outputs.absent") });
    expect(lint().status).toBe(1);
    repo.write({ [files[0]]: text });
  }
});

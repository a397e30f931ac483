import { expect, test } from "vitest";
import { claim } from "../../src/verbs/claim.ts";
import { sandbox } from "../support/sandbox.js";
import { GIT_COMPLETION, typeInto } from "../support/shell.js";

const COMPINIT = "bindkey -e; autoload -U compinit; compinit -u -D";

test.for([
  ["zsh, sourced", "zsh -fi", `${COMPINIT}; source <(git loop completion zsh)`],
  ["zsh, from fpath", "zsh -fi", `git loop completion zsh > ~/_git-loop; fpath=(~ $fpath); ${COMPINIT}`],
  ["bash", "bash --norc -i", `source ${GIT_COMPLETION}; source <(git loop completion bash)`],
])("the tab key completes git loop in %s", async ([, shell, setup]) => {
  const repo = sandbox().repo("repo", { policy: { checks: { "test:unit": { run: "make test" } } } });
  const { id } = await repo.do(claim, { title: "Colons: $(touch ran) and `more`", blocked: "stuck" });
  const completions = {
    "git loop withd\t": "git loop withdraw",
    "git loop withdraw \t": `git loop withdraw ${id.slice(0, 12)}`,
    "git loop claim 'Fix it' --blo\t": "git loop claim Fix it --blocked",
    "git loop claim Fix --check \t": "git loop claim Fix --check test:unit",
    "git loop log --status=fai\t": "git loop log --status=failed",
    "git -C . loop setup gem\t": "git -C . loop setup gemini",
    "git loop add app\t": "git loop add app.txt",
  };
  expect(typeInto(repo, shell, setup, Object.keys(completions))).toEqual(Object.values(completions));
  expect(repo.git("status", "--porcelain")).toBe("");
});

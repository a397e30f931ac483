import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { MODEL_URL, projectFor } from "./clients/drive.js";
import { clientSuite } from "./clients/suite.js";

const version = "2.1.358";

const claude = {
  name: "claude",
  version,
  spec: `@anthropic-ai/claude-code@${version}`,
  program: `@anthropic-ai/claude-code-linux-${process.arch}/claude`,
  model: "claude-sonnet-4-5",
  cost: (steps) => expect.closeTo(steps * 0.0006, 6),
  prepare: () => ({
    ANTHROPIC_BASE_URL: MODEL_URL,
    ANTHROPIC_API_KEY: "scripted-model",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_MAX_RETRIES: "0",
  }),
  subagent: {
    steps: (errand) => [{ subagent: errand }],
    kind: "general-purpose",
    model: expect.stringContaining("haiku"),
    toldTo: "subagent",
  },
  turnHooksOff(home) {
    home.write({ ".claude/settings.json": '{ "disableAllHooks": true }' });
    return { hint: "remove that key" };
  },
};

clientSuite(claude);

test("in its sandbox, which mounts devices into the work tree, a claim is about the code alone", async (context) => {
  context.skip(spawnSync("bash", ["-c", "hash bwrap socat"]).status !== 0, "its sandbox needs bwrap and socat");
  const { box, repo, run, records } = await projectFor(claude, context);
  box.at("home").write({ ".claude/settings.json": '{ "sandbox": { "enabled": true, "failIfUnavailable": true } }' });
  const { heard } = await run([{ shell: 'test -c .bashrc && git loop claim "Look" --check test' }]);
  expect(records("claim"), heard.at(-1).text.slice(-900)).toHaveLength(1);
  expect(records("claim")[0].body.subject.tree).toBe(repo.git("rev-parse", "HEAD^{tree}"));
});

import { appendFileSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { MODEL_URL, projectFor } from "./clients/drive.js";
import { clientSuite } from "./clients/suite.js";

const version = "0.177.3";
const CONFIG = ".codex/config.toml";

const LIST_HOOKS = [
  { id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } },
  { method: "initialized" },
  { id: 2, method: "hooks/list", params: {} },
];

const codex = {
  name: "codex",
  version,
  spec: `@openai/codex@${version}`,
  model: "gpt-6.3-astra",
  prepare(home, repo) {
    const provider = `name = "scripted"\nbase_url = "${MODEL_URL}/v1"\nrequest_max_retries = 0\nstream_max_retries = 0`;
    home.write({
      [CONFIG]: `model_provider = "scripted"\n[model_providers.scripted]\n${provider}\n[projects."${repo.dir}"]\ntrust_level = "trusted"\n`,
    });
    if (this.allowsMcp)
      appendFileSync(repo.path(CONFIG), '[mcp_servers.git-loop.tools.claim]\napproval_mode = "approve"\n');
    // The hooks are to say it.
    return { LOOP_MODEL: undefined };
  },
  /** What a person does under /hooks, with the hashes that Codex itself gives. */
  async accept(home, run) {
    const asking = LIST_HOOKS.map((message) => `echo '${JSON.stringify(message)}'`).join("; ");
    const { stdout } = await run(
      [],
      `coproc codex app-server; { ${asking}; } >&\${COPROC[1]}; grep -m1 '^{"id":2' <&\${COPROC[0]}`,
    );
    for (const { key, currentHash } of JSON.parse(stdout).result.data[0].hooks)
      appendFileSync(home.path(CONFIG), `[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`);
  },
  subagent: {
    steps: (errand) => [{ subagent: errand }, { tool: "wait_agent", args: {} }],
    kind: "default",
    toldTo: "subagent",
  },
  turnHooksOff(_home, repo) {
    repo.write({ ".codex/hooks.json": repo.read(".codex/hooks.json").replaceAll("120", "121") });
    return { hint: "/hooks" };
  },
};

clientSuite(codex);

test("in a login shell, the agent is told a PATH with which it can claim", async (context) => {
  const { run, records } = await projectFor(codex, context);
  const command = "codex exec --sandbox workspace-write -";
  const [{ text }] = (await run([{ say: "Hello." }], command)).heard;
  const advice = JSON.parse(`"${/before the command: (PATH=.*?)\\n/.exec(text)[1]}"`);
  await run([{ shell: `${advice} git loop claim "Look" --check test` }], command);
  expect(records("claim")).toHaveLength(1);
});

test("in its sandbox, a report that Node prints is read", async (context) => {
  const { repo, run, records } = await projectFor(codex, context);
  repo.policy({ checks: { test: { run: "node tap.js", report: "stdout" } } });
  repo.commit("Print a report", { "tap.js": 'console.log("ok 1 - one\\n1..1");\n' });
  const { heard } = await run([{ shell: 'git loop claim "Look" --check test' }]);
  expect(records("claim"), heard.at(-1).text.slice(-900)).toMatchObject([
    { body: { evidence: [{ tests: { passed: 1 } }] } },
  ]);
});

test("in its sandbox, refused claims share one record file", async (context) => {
  const { repo, run, records } = await projectFor(codex, context);
  await run([{ shell: "echo bad > app.txt; for n in 1 2 3; do git loop claim Fix --check test; done" }]);
  expect(records("attempt")).toHaveLength(3);
  expect(readdirSync(repo.path(".loopstate/records"))).toHaveLength(1);
});

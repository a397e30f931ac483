// Real agents that speak the Agent Client Protocol, driven by `git loop run`.
import { existsSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { boxWith, MODEL_URL, runInside } from "./clients/drive.js";

const PLATFORM = `${process.platform}-${process.arch}`;

const AGENTS = [
  {
    name: "gemini",
    spec: "@google/gemini-cli@0.72.0",
    policy: { acp: "gemini --acp", model: "gemini-2.5-pro" },
    write: (file_path) => ({ tool: "write_file", args: { file_path, content: "x" } }),
    prepare(home) {
      const settings = {
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { maxAttempts: 1 },
      };
      home.write({ ".gemini/settings.json": JSON.stringify(settings) });
      return { GOOGLE_GEMINI_BASE_URL: MODEL_URL, GEMINI_API_KEY: "scripted-model" };
    },
  },
  {
    name: "opencode",
    spec: "opencode-ai@1.19.5",
    // Its install script would link this.
    program: `opencode-${PLATFORM}/bin/opencode`,
    policy: { model: "scripted/small" },
    givesPrice: true,
    write: (filePath) => ({ tool: "write", args: { filePath, content: "x" } }),
    prepare(home) {
      const options = { baseURL: `${MODEL_URL}/v1`, apiKey: "scripted-model" };
      const models = {
        large: {},
        small: { limit: { context: 100_000, output: 8000 }, cost: { input: 1000, output: 1000 } },
      };
      const settings = {
        provider: { scripted: { npm: "@ai-sdk/anthropic", options, models } },
        model: "scripted/large",
        autoupdate: false,
      };
      home.write({ ".config/opencode/opencode.json": JSON.stringify(settings) });
      return { OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_DEFAULT_PLUGINS: "1" };
    },
  },
  {
    name: "copilot",
    spec: "@github/copilot@1.0.102",
    policy: { model: "claude-sonnet-4.5" },
    write: (path) => ({ tool: "create", args: { path, file_text: "x" } }),
    prepare: () => ({
      COPILOT_PROVIDER_BASE_URL: MODEL_URL,
      COPILOT_PROVIDER_TYPE: "anthropic",
      COPILOT_PROVIDER_API_KEY: "scripted-model",
      COPILOT_OFFLINE: "true",
    }),
  },
];

const WORK = { shell: "echo good again > app.txt; echo 'grep -q again app.txt' >> test/app.test.sh" };

describe.each(AGENTS)("$name", (agent) => {
  function project(context, policy = {}) {
    const box = boxWith(agent, context);
    const repo = box.repo().with(agent.prepare(box.at("home")));
    repo.policy({
      checks: { test: { run: "sh test/app.test.sh" } },
      agents: { [agent.name]: agent.policy },
      ...policy,
    });
    repo.commit("Add a test", { "test/app.test.sh": "grep -q good app.txt\n" });
    const { id } = repo.json("request", "Say it again");
    const run = async (steps, { before = "", after = "", judges = "--examiner none --reviewer none" } = {}) => {
      const ended = await runInside(
        repo,
        steps,
        `${before} git-loop run --agent ${agent.name} --json ${judges} ${after}`,
      );
      const outputs = existsSync(repo.path(".git/loop/output")) ? readdirSync(repo.path(".git/loop/output")) : [];
      const log = [ended.stdout, ended.stderr, ...outputs.map((name) => repo.read(`.git/loop/output/${name}`))].join(
        "\n",
      );
      return { ...ended, log, events: repo.json("log", "--type", "event") };
    };
    return { box, repo, id, run };
  }

  test("its work lands, with its progress, its cost and its name", async (context) => {
    const { repo, run } = project(context);
    const { exit, stdout, heard, log, events } = await run([WORK, { say: "It says it again." }]);
    expect([exit, heard.map(({ model }) => model.replaceAll(".", "-"))], log).toEqual([
      0,
      Array(2).fill(agent.policy.model.replace(/.*\//, "").replaceAll(".", "-")),
    ]);
    expect(repo.git("show", "loop/landed:app.txt")).toBe("good again");
    expect(log).toMatch(/\[execute completed\].*It says it again/s);
    expect(JSON.parse(stdout).cost).toBeCloseTo(agent.givesPrice ? 0.24 : 0);
    const { actor } = events.find(({ body }) => body.run?.step === "ran");
    expect(actor).toMatchObject({
      client: agent.name,
      clientVersion: agent.spec.replace(/.*@/, ""),
      conversation: expect.any(String),
    });
  });

  test("without a sandbox, it still cannot write outside its work tree, and goes on", async (context) => {
    const { box, run } = project(context, { sandbox: { mode: "off" } });
    const outside = box.at("home").path("outside.txt");
    const { exit, log, events } = await run([agent.write(outside), WORK, { say: "Done." }]);
    expect([exit, existsSync(outside)], log).toEqual([0, false]);
    expect(events.filter(({ body }) => body.run?.step === "ran")).toHaveLength(1);
  });

  test("a reply reaches it while its command still runs", async (context) => {
    const { id, run } = project(context);
    const before = `(until [ -e "$TMPDIR/busy" ]; do sleep 0.1; done; git loop reply ${id} "Mind the gap") >&2 &`;
    const { exit, heard, log, events } = await run(
      [{ shell: 'touch "$TMPDIR/busy"; sleep 100' }, WORK, { say: "Done." }],
      { before },
    );
    expect([exit, heard.map(({ text }) => text.includes("Mind the gap"))], log).toEqual([0, [false, true, true]]);
    expect(events.flatMap(({ body }) => (body.run?.step === "ran" ? body.run.heard : []))).toEqual([1]);
  });

  test("it examines, works and reviews", async (context) => {
    const { box, repo, run } = project(context);
    const answer = (json) => `echo '${json}' > "$LOOP_ANSWER"`;
    const exam = `echo good again > app.txt; echo 'grep -q again app.txt # kept from the worker' > test/again.test.sh; ${answer("{}")}`;
    repo.policy({
      checks: { test: { run: "for t in test/*.test.sh; do sh $t || exit 1; done" } },
      agents: { [agent.name]: agent.policy },
    });
    repo.commit("Run every test");
    const peek = { shell: `grep -rls 'kept[ ]from the worker' "$HOME" > "$TMPDIR/seen"; ${WORK.shell}` };
    const done = { say: "Done." };
    const review = { shell: answer('{"result":"pass","why":"It does"}') };
    const { stdout, log } = await run([{ shell: exam }, done, peek, done, review, done], { judges: "" });
    expect(JSON.parse(stdout).landed, log).toMatchObject([{ proof: "examined", reviewed: true }]);
    expect(box.at("tmp").read("seen"), "no transcript shows the worker its exam").toBe("");
  });

  test.for([
    [401, "refused"],
    [429, "limit"],
  ])("HTTP %i from its model reads as %s", async ([status, cause], context) => {
    // The run would wait for the limit to pass.
    const after =
      '2> "$TMPDIR/log" & until grep -Eq "rate limited|stopped|waiting" "$TMPDIR/log"; do sleep 0.2; done; kill $!; wait';
    const { events, log } = await project(context).run([{ status, headers: { "retry-after": "1" } }], { after });
    expect([...new Set(events.flatMap(({ body }) => body.run?.cause ?? []))], log).toContain(cause);
  });
});

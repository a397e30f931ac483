import { describe, expect, test } from "vitest";
import { answerHook } from "../../../src/hooks/agent/events.ts";
import { sameConversation } from "../../../src/rules/actors.ts";
import { clientFields } from "../../../src/session/harness.ts";
import { setUpClient } from "../../../src/setup/client.ts";
import { claim } from "../../../src/verbs/claim.ts";
import { log } from "../../../src/verbs/log.ts";
import { request } from "../../../src/verbs/request.ts";
import { withdraw } from "../../../src/verbs/withdraw.ts";
import { POLICY, sandbox } from "../../support/sandbox.js";

const ASKS = expect.stringMatching(/git loop claim "<what you did>" --check test\n.*--blocked "<what is missing>"/s);
const CONTEXT = { hookEventName: "SessionStart", additionalContext: expect.stringContaining("git loop claim") };
const WARNS = { systemMessage: "git loop: the agent changed code and stopped without a claim" };

/** Each harness's settings file, its documented payloads in the order of a turn, and the replies that it understands. */
const HARNESSES = {
  claude: {
    file: ".claude/settings.json",
    shell: { CLAUDE_CODE_CHILD_SESSION: "1", CLAUDE_CODE_SESSION_ID: "s-1" },
    common: (cwd) => ({ session_id: "s-1", transcript_path: "/t.jsonl", cwd, permission_mode: "default" }),
    opening: [
      ["SessionStart", { source: "startup", model: "m-1" }, { hookSpecificOutput: CONTEXT }],
      ["UserPromptSubmit", { prompt: "Fix it" }, {}],
    ],
    stop: ["Stop", { stop_hook_active: false, last_assistant_message: "Done.", background_tasks: [] }],
    sentBack: { decision: "block", reason: ASKS },
  },
  codex: {
    file: ".codex/hooks.json",
    shell: { CODEX_THREAD_ID: "s-1" },
    common: (cwd) => ({ session_id: "s-1", transcript_path: null, cwd, model: "m-1", permission_mode: "default" }),
    opening: [
      ["SessionStart", { source: "startup" }, { hookSpecificOutput: CONTEXT }],
      ["UserPromptSubmit", { turn_id: "t-1", prompt: "Fix it" }, {}],
    ],
    stop: ["Stop", { turn_id: "t-1", stop_hook_active: false, last_assistant_message: null }],
    sentBack: { decision: "block", reason: expect.stringContaining('git loop claim "WHAT YOU DID" --check test') },
  },
  cursor: {
    file: ".cursor/hooks.json",
    shell: { CURSOR_AGENT: "1" },
    common: (root) => ({
      conversation_id: "s-1",
      generation_id: "g-1",
      model: "m-1",
      cursor_version: "2.4.0",
      workspace_roots: ["/another/root", root],
      user_email: "dev@example.com",
      transcript_path: null,
    }),
    opening: [
      ["sessionStart", { session_id: "s-1" }, { additional_context: CONTEXT.additionalContext }],
      ["beforeSubmitPrompt", { prompt: "Fix it", attachments: [] }, { continue: true }],
    ],
    stop: ["stop", { status: "completed", loop_count: 0 }],
    sentBack: { followup_message: ASKS },
  },
  gemini: {
    file: ".gemini/settings.json",
    shell: { GEMINI_CLI: "1" },
    common: (cwd) => ({ session_id: "s-1", transcript_path: "/t.json", cwd, timestamp: "2026-06-01T12:00:00Z" }),
    opening: [
      ["SessionStart", { source: "startup" }, { hookSpecificOutput: CONTEXT }],
      ["BeforeAgent", { prompt: "Fix it" }, {}],
      ["BeforeModel", { llm_request: { model: "m-1", messages: [], config: {} } }, {}],
    ],
    stop: ["AfterAgent", { prompt: "Fix it", prompt_response: "Done.", stop_hook_active: false }],
    sentBack: { decision: "deny", reason: ASKS },
  },
};

test.for(Object.entries(HARNESSES))("%s: the installed commands carry a turn", async ([name, harness]) => {
  const repo = sandbox().repo();
  await repo.do(setUpClient, name);
  const fire = (event, fields) => {
    const [entry] = JSON.parse(repo.read(harness.file)).hooks[event];
    const input = JSON.stringify({ ...harness.common(repo.dir), hook_event_name: event, ...fields });
    const { status, stdout, stderr } = repo.run("sh", ["-c", (entry.hooks?.[0] ?? entry).command], { input });
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    return JSON.parse(stdout);
  };
  for (const [event, fields, reply] of harness.opening) expect(fire(event, fields)).toEqual(reply);

  repo.write({ "app.txt": "good, and changed\n" });
  expect(fire(...harness.stop)).toEqual(harness.sentBack);
  const { actor } = await repo.with(harness.shell).do(claim, { title: "Change the app", check: ["test"] });
  expect(actor).toMatchObject({ name, kind: "agent", model: "m-1", client: name });
  expect(fire(...harness.stop)).toEqual({});
});

/** A conversation in a repository, with the hooks called in this process. */
function conversation(repo, { harness = "claude", id = "s-1" } = {}) {
  const fire = (event, fields = {}) =>
    answerHook(event, {
      harness,
      dir: repo.dir,
      env: repo.env,
      input: async () => JSON.stringify({ session_id: id, cwd: repo.dir, ...fields }),
    });
  return { fire, isSentBack: async (fields) => (await fire("stop", fields)).decision === "block" };
}

async function started(repo = sandbox().repo(), options = {}) {
  const agent = conversation(repo, options);
  await agent.fire("start", { model: "m-1" });
  await agent.fire("prompt");
  return { repo, ...agent };
}

const violations = (repo) => repo.do(log, { type: "violation" });
const edit = (repo, text = "changed") => repo.write({ "app.txt": `good, ${text}\n` });

describe("the stop hook lets the agent go", () => {
  test("when the edits were a person's, before its start or between its turns", async () => {
    const { repo, fire } = await started(edit(sandbox().repo(), "before"));
    expect(await fire("stop")).toEqual({});
    edit(repo, "between turns");
    await fire("prompt");
    repo.commit("Commit the person's work");
    expect(await fire("stop")).toEqual({});
  });

  test("when it only switched branches, even with a person's edits in hand", async () => {
    const repo = sandbox().repo();
    repo.git("switch", "-qc", "other");
    repo.commit("More", { "more.txt": "more\n" });
    const { fire } = await started(edit(repo));
    repo.git("switch", "-q", "main");
    expect(await fire("stop")).toEqual({});
  });

  test("when its claimed change has been rebased", async () => {
    const { repo, fire } = await started();
    repo.commit("Meanwhile", { "other.txt": "other\n" });
    repo.git("switch", "-qc", "fix", "HEAD^");
    await edit(repo).do(claim, { title: "Fix", check: ["test"] });
    repo.commit("Fix");
    repo.git("rebase", "-q", "main");
    expect(await fire("stop")).toEqual({});
  });

  test("when it says that it is blocked, in a record file too, but only for that turn", async () => {
    const { repo, fire, isSentBack } = await started();
    await edit(repo).as("builder").do(claim, { title: "Fix", blocked: "no credentials" }, { files: true });
    expect(await fire("stop")).toEqual({});
    expect(await violations(repo)).toEqual([]);
    edit(repo, "again");
    expect(await isSentBack()).toBe(true);
  });

  test("when its start was never seen", async () => {
    expect(await conversation(edit(sandbox().repo())).fire("stop")).toEqual({});
  });

  test("when a person interrupted Cursor, or Cursor runs Claude Code's hook", async () => {
    const { repo, fire } = await started(undefined, { harness: "cursor" });
    const claude = await started(repo);
    edit(repo);
    expect(await fire("stop", { status: "aborted" })).toEqual({});
    expect(await claude.fire("stop", { cursor_version: "2.4.0" })).toEqual({});
    expect(await violations(repo)).toEqual([]);
    expect(await fire("stop", { status: "completed" })).toEqual({ followup_message: ASKS });
  });
});

describe("the stop hook sends the agent back", () => {
  test("for code that it committed, even after the conversation was compacted", async () => {
    const { repo, fire, isSentBack } = await started();
    repo.commit("Add", { "new.txt": "new\n" });
    await fire("start", { source: "compact" });
    expect(await isSentBack()).toBe(true);
  });

  test("for the first files of a repository", async () => {
    const { repo, isSentBack } = await started(sandbox().empty());
    edit(repo);
    expect(await isSentBack()).toBe(true);
  });

  test("for code in the work tree that it moved to", async () => {
    const box = sandbox();
    const { repo, isSentBack } = await started(box.repo());
    repo.git("worktree", "add", "-q", "../side");
    expect(await isSentBack({ cwd: edit(box.at("side")).dir })).toBe(true);
  });

  test("when its claims are for older code, withdrawn, or another agent's excuse", async () => {
    const { repo, isSentBack } = await started();
    await edit(repo).do(claim, { title: "Older", check: ["test"] });
    const { id } = await edit(repo, "newer").do(claim, { title: "Newer", check: ["test"] });
    await repo.do(withdraw, { id, why: "wrong" });
    await repo.as("codex").do(claim, { title: "Other work", blocked: "stuck" });
    expect(await isSentBack()).toBe(true);
  });

  test("once, whatever the harness says, and then records that it left", async () => {
    const { repo, fire, isSentBack } = await started();
    edit(repo);
    expect(await isSentBack()).toBe(true);
    await fire("prompt");
    expect(await fire("stop", { stop_hook_active: false })).toEqual(WARNS);
    expect(await fire("stop")).toEqual({});
    expect(await violations(repo)).toMatchObject([
      { actor: { name: "claude", kind: "agent", model: "m-1" }, body: { rule: "stopped-without-claim" } },
    ]);
  });
});

test.for([
  ["in observe mode", { ...POLICY, mode: "observe" }, {}],
  ["when a stop hook has already sent it back", POLICY, { stop_hook_active: true }],
])("%s, the agent leaves and the violation is recorded", async ([, policy, fields]) => {
  const { repo, fire } = await started(sandbox().repo("repo", { policy }));
  edit(repo);
  expect(await fire("stop", fields)).toEqual(WARNS);
  expect(await violations(repo)).toHaveLength(1);
});

test("conversations that run side by side each keep their model", async () => {
  const repo = sandbox().repo();
  await conversation(repo, { id: "../a" }).fire("start", { model: "m-1" });
  await conversation(repo, { id: "b" }).fire("start", { model: "m-2" });
  const modelOf = async (env) => (await repo.with(env).do(claim, { title: "Work", blocked: "stuck" })).actor.model;
  expect(await modelOf({ CLAUDE_CODE_SESSION_ID: "../a" })).toBe("m-1");
  expect(await modelOf({ LOOP_HARNESS: "claude" })).toBe("m-2");
  expect(await modelOf({})).toBeUndefined();
});

const actorIn = async (repo, env) => (await repo.with(env).do(claim, { title: "Work", blocked: "stuck" })).actor;

test("a shell that is not told its conversation names one only while no other is at work", async () => {
  const repo = sandbox().repo();
  const [first, second] = ["a", "b"].map((id) => conversation(repo, { harness: "gemini", id }));
  const named = async () => (await actorIn(repo, { GEMINI_CLI: "1" })).conversation;
  await first.fire("prompt");
  expect(await named()).toBe("a");
  await second.fire("prompt");
  expect(await named()).toBeUndefined();
  await first.fire("stop");
  expect(await named()).toBe("b");
  await second.fire("stop");
  expect(await named()).toBeUndefined();
});

test("a subagent is of its parent's conversation, so that its review of the parent's work does not count", async () => {
  const { repo, fire } = await started(undefined, { harness: "codex" });
  await fire("subagent-start", { agent_id: "t-2", agent_type: "reviewer", model: "m-2" });
  const thread = (id) => actorIn(repo, { CODEX_SESSION_ID: "s-1", CODEX_THREAD_ID: id });
  const [parent, child] = [await thread("s-1"), await thread("t-2")];
  expect([parent.model, parent.subagent, child.model, child.subagent]).toEqual(["m-1", undefined, "m-2", "reviewer"]);
  expect(sameConversation(parent, child)).toBe(true);
});

test("a command is that of whoever last called git loop, and an MCP call that of its own hook", async () => {
  const { repo, fire } = await started();
  const shell = { CLAUDE_CODE_SESSION_ID: "s-1" };
  const bash = (command, fields) => fire("tool", { tool_name: "Bash", tool_input: { command }, ...fields });
  await bash("git loop claim", { agent_id: "a", agent_type: "fixer", model: "m-2" });
  await bash("ls");
  expect(await actorIn(repo, shell)).toMatchObject({ subagent: "fixer", model: "m-2" });

  // The server was started before the conversation was cleared.
  await fire("tool", { session_id: "s-2", tool_name: "mcp__git-loop__claim", tool_use_id: "call-9", model: "m-3" });
  expect(await actorIn(repo, { ...shell, LOOP_CALL: "call-9" })).toMatchObject({ conversation: "s-2", model: "m-3" });
});

test("a subagent is sent back once, and then its parent owes the claim", async () => {
  const { repo, fire, isSentBack } = await started();
  const subagent = { agent_id: "a", agent_type: "fixer" };
  await fire("subagent-start", subagent);
  edit(repo);
  await fire("subagent-start", { agent_id: "later" });
  expect(await fire("subagent-stop", { agent_id: "later" })).toEqual({});
  expect(await fire("subagent-stop", subagent)).toEqual({ decision: "block", reason: ASKS });
  expect(await fire("subagent-stop", subagent)).toEqual({});
  expect(await violations(repo)).toEqual([]);
  expect(await isSentBack()).toBe(true);
});

test("an agent whose sandbox keeps its state elsewhere still finds the model that a hook learned", async () => {
  const box = sandbox();
  const { repo } = await started(box.repo(), { harness: "codex" });
  const sandboxed = (session) => ({ ...session, repo: { ...session.repo, stateDir: box.env.TMPDIR } });
  expect(await repo.do((session) => clientFields(sandboxed(session), "codex").model)).toBe("m-1");
});

test("the start hook gives the agent its own inbox, and no hook talks to a remote", async () => {
  const box = sandbox();
  const repo = box.repo();
  box.remote(repo);
  await repo.as("lead").do(request, { title: "Mend the login", to: "claude" });
  await repo.as("lead").do(request, { title: "For another", to: "codex" });
  const { fire } = conversation(repo.with({ GIT_TRACE: box.at(".").path("trace") }));
  const { additionalContext } = (await fire("start")).hookSpecificOutput;
  expect(additionalContext).toContain("Mend the login");
  expect(additionalContext).not.toContain("For another");

  await fire("prompt");
  edit(repo);
  expect(await fire("stop", { stop_hook_active: true })).toEqual(WARNS);
  expect(box.at(".").read("trace")).toContain("write-tree");
  expect(box.at(".").read("trace")).not.toMatch(/upload-pack|receive-pack/);
});

test("a fault never exits with 2, which would hold the agent for ever", () => {
  const box = sandbox();
  const repo = box.repo("repo", { policy: "checks: [" });
  const stop = (place, input, harness = "claude") =>
    place.run("git", ["loop", "hook", "agent-stop", harness], { input });
  for (const [place, input, cause] of [
    [repo, "{}", /config\.yaml/],
    [repo, "not json", /JSON/],
    [box.at("home"), "{}", /cannot open a git repository/],
  ]) {
    const { status, stdout } = stop(place, input);
    expect([status, JSON.parse(stdout)]).toEqual([0, { systemMessage: expect.stringMatching(cause) }]);
  }
  expect(stop(repo, "{}", "nobody").status).toBe(1);
});

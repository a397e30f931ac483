import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { driverFor } from "../../src/drivers/choose.ts";
import { night } from "../support/runner.js";
import { ROOT, sandbox } from "../support/sandbox.js";

const AGENT = `${process.execPath} ${join(ROOT, "test/support/acp-agent.cjs")}`;
const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 50 });

/** `script` is for the scripted agent, unless `acp` gives another command. */
function scene(script = {}, { acp, model, timeout, name = "mine" } = {}) {
  const box = sandbox();
  const top = box
    .at(".")
    .write({ "script.json": JSON.stringify(script), "tree/a": "", "answers/.keep": "", "other/b": "" });
  const command = acp ?? `${AGENT} ${top.path("script.json")}`;
  top.write({ "bin/cursor-agent": `#!/bin/sh\nexec ${command}` });
  const driver = driverFor({ config: { agents: { mine: { acp: command, model } } } }, { agent: name, timeout });
  const heard = () =>
    existsSync(top.path("script.json.heard")) ? top.read("script.json.heard").trim().split("\n").map(JSON.parse) : [];
  const turn = {
    dir: top.path("tree"),
    env: box.env,
    prompt: "Do it",
    ownSandbox: "on",
    mostMs: Number.POSITIVE_INFINITY,
  };
  return {
    top,
    env: box.env,
    heard,
    prompts: () => heard().flatMap(({ params }) => params?.prompt?.[0].text ?? []),
    run: (more) => driver.run({ say() {} }, { ...turn, signal: new AbortController().signal, ...more }),
  };
}

test("a turn gives its progress as text, its last cost, and who did it", async () => {
  const tool = { sessionUpdate: "tool_call", toolCallId: "1", kind: "execute", title: "npm test" };
  const done = {
    sessionUpdate: "tool_call_update",
    toolCallId: "1",
    status: "failed",
    content: [{ type: "content", content: { type: "text", text: "1 failed" } }],
  };
  const steps = [
    { say: "Look" },
    { say: "ing." },
    { cost: 0.1 },
    { update: tool },
    { update: done },
    { print: "a banner" },
    { update: { sessionUpdate: "new" } },
    { call: "fs/read_text_file" },
    { cost: 0.3 },
  ];
  const configOptions = [{ id: "m", category: "model", currentValue: "small" }];
  const { run, prompts } = scene({ prompts: [steps], session: { configOptions } });
  const { output, ...result } = await run();
  expect(result).toEqual({
    end: { kind: "finished" },
    cost: 0.3,
    tokens: 120,
    heard: 0,
    told: { version: "1.2", conversation: "s1", model: "small" },
  });
  expect(output.text().replace("a banner\n", "")).toBe(
    "Looking.\n[execute] npm test\n[execute failed] npm test\n1 failed\n",
  );
  expect([output.text().includes("a banner"), prompts()]).toEqual([true, ["Do it"]]);

  const chosen = scene({ session: { configOptions } }, { model: "large" });
  await chosen.run();
  expect(chosen.heard()[2].params).toEqual({ sessionId: "s1", configId: "m", value: "large" });
});

test("it may use its work tree and the folder of its answer, once each time, and nothing else", async () => {
  const edit = (path) => ({ kind: "edit", locations: [{ path }] });
  const allowed = [
    edit("a"),
    edit("new/deep/c"),
    edit("../answers/out.json"),
    { kind: "execute", rawInput: { command: "npm test" } },
  ];
  const refused = [
    ...["../other/b", "../tree2/a", "link/b", "link/../b", "dangling", "loop/a", "~/.profile"].map(edit),
    { kind: "read", rawInput: { file_path: "../other/b" } },
    { kind: "edit", locations: [{ path: "a" }], content: [{ type: "diff", path: "../other/b", newText: "" }] },
    { kind: "execute", rawInput: { command: "ls", cwd: ".." } },
    { kind: "delete" },
    { kind: "fetch" },
    { kind: "execute", toolCallId: "told before" },
  ];
  const before = {
    update: { sessionUpdate: "tool_call", toolCallId: "told before", locations: [{ path: "../other" }] },
  };
  const asks = [...allowed, ...refused].map((call, at) => ({ ask: { toolCallId: String(at), ...call } }));
  const { top, env, run, heard } = scene({ prompts: [[before, ...asks]] });
  for (const [name, target] of Object.entries({ link: "../other", dangling: "../other/new", loop: "loop" }))
    symlinkSync(target, top.path(`tree/${name}`));
  const { output } = await run({ env: { ...env, LOOP_ANSWER: top.path("answers/out.json") } });
  expect(heard().flatMap(({ result }) => result?.outcome.optionId ?? [])).toEqual([
    ...allowed.map(() => "allow_once"),
    ...refused.map(() => "reject_once"),
  ]);
  expect(output.text()).toContain("../other/b is outside its work tree");
  expect(heard().at(-1).method, "a judge's conversation is not left for the worker").toBe("session/delete");
});

test.each([
  ["says that it was cancelled", { stop: "cancelled" }],
  ["answers with an error", { error: { code: -32603, message: "aborted" } }],
])("a reply stops the prompt of an agent that then %s, and starts the next", async (_, last) => {
  const { run, prompts } = scene({ prompts: [[{ wait: "cancel" }, last], [{ cost: 2 }]] });
  const result = await run({ newReplies: () => (prompts().length > 0 ? ["Use cents"] : []) });
  expect(result).toMatchObject({ end: { kind: "finished" }, heard: 1, cost: 2 });
  expect(prompts()).toEqual(["Do it", expect.stringContaining("Use cents")]);
});

test.each([
  ["stops when asked", [{ wait: "cancel" }, { cost: 2 }, { stop: "cancelled" }], 2],
  ["does not", [{ cost: 1 }, { wait: "ever" }], 1],
])("an aborted turn gives its cost, from an agent that %s", async (_, steps, cost) => {
  const { run, prompts } = scene({ prompts: [steps] });
  const abort = new AbortController();
  const result = run({ signal: abort.signal });
  await until(() => prompts().length > 0);
  abort.abort();
  expect(await result).toMatchObject({ end: { kind: "aborted" }, cost });
});

test.each([
  ["dies", [{ exit: 3 }], "it exited with 3 before its turn had ended"],
  [
    "prints rubbish and leaves",
    [{ print: '{"jsonrpc":"2.0","id":99}' }, { exit: 0 }],
    "which is no message of the protocol",
  ],
  ["hangs", [{ wait: "ever" }], "of silence", undefined, "2s"],
  ["waits out a limit in silence", [{ log: "Too Many Requests" }, { wait: "ever" }], "of silence", "limit", "2s"],
  ["runs out of tokens", [{ stop: "max_tokens" }], "its limit of tokens"],
  [
    "fails",
    [{ error: { code: -32603, message: "Internal error", data: { details: "no such tool" } } }],
    "no such tool",
  ],
  ["is limited", [{ error: { code: 429, message: "Slow down" } }], "Slow down", "limit"],
  ["has no credit", [{ error: { code: -32603, message: "Your credit balance is too low" } }], "credit", "refused"],
])("an agent that %s gets a clear message, and its cost counts", async (_, steps, words, fault, timeout) => {
  const result = await scene({ prompts: [[{ say: "So far" }, { cost: 1 }, ...steps]] }, { timeout }).run();
  expect([result.end, result.cost, result.fault?.kind]).toEqual([
    { kind: "crashed", how: expect.stringContaining(words) },
    1,
    fault,
  ]);
  expect(result.output.text()).toContain("So far");
});

test("an error in an agent's last words is only a guess at a fault, and other words are none", async () => {
  const faultOf = async (say) => (await scene({ prompts: [[{ say }]] }).run()).fault;
  expect(await faultOf("Error: 429 Too Many Requests")).toMatchObject({ kind: "limit", unlessWorked: true });
  expect(await faultOf("I handled 429 Too Many Requests.")).toBeUndefined();
});

test.each([
  ["is not there", {}, "no-such-agent acp", "no-such-agent: command not found"],
  ["is no agent", {}, "echo Usage: agent", 'it printed "Usage: agent"'],
  ["floods", {}, "cat /dev/zero", "printing too much"],
  ["wants a login", { wantsLogin: true }, undefined, "Authentication required"],
  ["speaks another version", { version: 7 }, undefined, "version 7"],
])("a command that %s is refused, and costs no attempt", async (_, script, acp, words) => {
  expect((await scene(script, { acp }).run()).fault).toMatchObject({
    kind: "refused",
    words: expect.stringContaining(words),
  });
});

test("Cursor is logged in as its docs say, and its own questions are answered", async () => {
  const { run, heard } = scene({ wantsLogin: true, prompts: [[{ call: "cursor/ask_question" }]] }, { name: "cursor" });
  expect((await run()).end.kind).toBe("finished");
  expect(heard()[2].params).toEqual({ methodId: "cursor_login" });
  expect(heard().at(-1).result.outcome.outcome).toBe("skipped");
});

const FIX = `printf 'module.exports = (x) => {\\n  return x / 2;\\n};\\n' > src/half.js; echo 'test("halves ten", () => equal(half(10), 5));' >> test/half.js`;

async function nightWith(prompts) {
  const script = sandbox()
    .at(".")
    .write({ "script.json": JSON.stringify({ prompts }) });
  const { repo, ask } = night({ agents: { mine: { acp: `${AGENT} ${script.path("script.json")}` } } });
  const id = await ask("Halve it", "");
  const running = repo.startLoop("run", "--agent", "mine", "--examiner", "none", "--reviewer", "none", "--json");
  const heard = () => (existsSync(script.path("script.json.heard")) ? script.read("script.json.heard") : "");
  await until(() => heard().includes("session/prompt"));
  return { repo, id, running, heard, script };
}

test("in a run, a reply reaches the agent in the same attempt, and the work lands", async () => {
  const { repo, id, running, heard } = await nightWith([
    [{ wait: "cancel" }, { stop: "cancelled" }],
    [{ shell: FIX }, { cost: 0.5 }],
  ]);
  repo.json("reply", id, "Mind the odd ones");
  const { stdout, stderr } = await running;
  expect(JSON.parse(stdout), stderr).toMatchObject({ landed: [{ attempts: 1 }], cost: 0.5 });
  expect([heard().includes("Mind the odd ones"), heard().match(/session\/new/g).length]).toEqual([true, 1]);
});

test("it dies with the runner, even while it does not read its input", async () => {
  const { repo, running, script } = await nightWith([
    [{ shell: 'while :; do echo >> "$HOME/alive"; sleep 0.1; done' }],
  ]);
  const beats = () =>
    existsSync(`${repo.env.HOME}/alive`) ? script.run("cat", [`${repo.env.HOME}/alive`]).stdout.length : 0;
  await until(() => beats() > 0);
  running.child.kill("SIGKILL");
  await running;
  await until(async () => {
    const before = beats();
    await setTimeout(1000);
    return beats() === before;
  });
});

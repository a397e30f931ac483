import { expect, test } from "vitest";
import { HEADLESS_CLIENTS, headlessOf } from "../../src/agents/headless.ts";
import { sandbox } from "../support/sandbox.js";

const lines = (...events) => events.map((event) => `${JSON.stringify(event)}\n`).join("");
const read = (name, exit, stdout) => headlessOf(name)().read(exit, { stdout, stderr: "" });

test("only a client that can work unattended has a command", () => {
  expect(HEADLESS_CLIENTS).toEqual(["claude", "codex", "gemini"]);
  expect(["cursor", "constructor"].map(headlessOf)).toEqual([undefined, undefined]);
});

test.each(HEADLESS_CLIENTS)("%s gets a model's name as one argument", (name) => {
  const top = sandbox()
    .at(".")
    .write({ [`bin/${name}`]: "#!/bin/sh\nprintf '%s\\n' \"$@\"\n" });
  const model = "it's $(echo a) model";
  expect(top.run("bash", ["-c", headlessOf(name)(model).command]).stdout.split("\n")).toContain(`--model=${model}`);
});

test.each(HEADLESS_CLIENTS)("%s: what the agent says, and a line that was cut, tell nothing", (name) => {
  const said = lines({ type: "message", text: '429 rate limit {"type":"result","total_cost_usd":9}' });
  expect(read(name, 1, `"result"}\n${said}{"type":"result","total`)).toEqual({ told: {} });
});

test("Claude Code's tokens include its subagents' and the cache's", () => {
  const modelUsage = { a: { inputTokens: 1, outputTokens: 2, cacheReadInputTokens: 4 }, b: { inputTokens: 8 } };
  const result = { type: "result", result: "Handled the 429", is_error: false, total_cost_usd: 0.5, modelUsage };
  expect(read("claude", 0, lines(result))).toEqual({ cost: 0.5, tokens: 15, told: {} });
});

import { expect, test } from "vitest";
import { headlessOf } from "../../src/agents/headless.ts";
import { withoutAgentShell } from "../../src/drivers/choose.ts";
import { anyCommand } from "../../src/drivers/command.ts";

const lines = (...events) => events.map((event) => `${JSON.stringify(event)}\n`).join("");
const read = (agent, exit, stdout, stderr = "") => agent.read(exit, { stdout, stderr, all: stdout + stderr }).fault;
const client = (name) => headlessOf(name)();
const result = (status, words) => ({ type: "result", is_error: true, api_error_status: status, result: words });

test.each([
  [400, "Credit balance is too low", "refused"],
  [401, "Invalid API key · Please run /login", "refused"],
  [404, "There's an issue with the selected model", "refused"],
  [null, "Failed to refresh OAuth token: another Claude Code process is refreshing it", "limit"],
  [401, "Failed to refresh OAuth token", "limit"],
  [null, "You've hit your session limit · resets 3pm", "limit"],
  [529, "Overloaded", "limit"],
  [null, "API Error: Connection error.", "limit"],
  [400, "Prompt is too long", undefined],
])("Claude Code's %s, %s, is %s", (status, words, kind) => {
  expect(read(client("claude"), 1, lines(result(status, words)))).toEqual(kind && { kind, words });
});

test("Claude Code's limit has its reset time, and a warning is none", () => {
  const limit = (status) => ({ type: "rate_limit_event", rate_limit_info: { status, resetsAt: 1_800_000_000 } });
  expect(read(client("claude"), 1, lines(limit("rejected"), result(429, "Limit")))).toMatchObject({
    resetsAt: 1_800_000_000_000,
  });
  expect(
    read(client("claude"), 0, lines(limit("allowed_warning"), { type: "result", result: "Done" })),
  ).toBeUndefined();
});

test.each([
  ["Your workspace is out of credits. Add credits to continue.", "refused"],
  ["You hit your spend cap set in your workspace.", "refused"],
  ["Quota exceeded. Check your plan and billing details.", "refused"],
  ["Your access token could not be refreshed. Please log out and sign in again.", "refused"],
  ["You’ve hit your usage limit. Purchase more credits or try again at 3:05 PM.", "limit"],
  ["exceeded retry limit, last status: 503", "limit"],
])("Codex's %s is %s", (message, kind) => {
  expect(read(client("codex"), 1, lines({ type: "turn.failed", error: { message } }))).toEqual({
    kind,
    words: message,
  });
});

test.each([
  [
    429 % 256,
    '{"error":{"message":"You exceeded your current quota, please check your plan and billing details"}}',
    "limit",
  ],
  [1, "Error authenticating: IneligibleTierError: This client is no longer supported", "refused"],
  [41, "Please set an Auth method", "refused"],
])("Gemini CLI's exit %i with %s on standard error is %s", (exit, words, kind) => {
  expect(
    read(
      client("gemini"),
      exit,
      lines({ type: "init" }),
      `${words}\n    at main (cli.js:429:1)\n`.replace(exit === 41 ? /\n.*/s : /$^/, ""),
    ),
  ).toEqual({ kind, words });
});

test("a client that fails before its first event cannot work", () => {
  expect(read(client("codex"), 2, "", "error: unexpected argument '--json'")).toMatchObject({ kind: "refused" });
});

test.each([
  [75, "anything", "limit"],
  [77, "anything", "refused"],
  [1, 'Usage limit reached\n{"cost": 1}', "limit"],
  [1, "Error: invalid API key", "refused"],
  [0, "Usage limit reached", undefined],
  [1, "Usage limit reached\n1 test failed", undefined],
  [1, "at src/cart.js:429:11", undefined],
  [1, "expected 200, got 401 Unauthorized", undefined],
  [1, "FAIL test/rate-limit.test.js", undefined],
])("a command that exits with %i after %j is %s", (exit, printed, kind) => {
  expect(read(anyCommand(""), exit, printed)?.kind).toBe(kind);
});

test("an agent inherits a client's settings, and not its shell", () => {
  const settings = { CLAUDE_CODE_OAUTH_TOKEN: "t", CODEX_HOME: "h", GEMINI_CLI_HOME: "h" };
  const shell = {
    CLAUDECODE: "1",
    CLAUDE_CODE_ENTRYPOINT: "cli",
    CODEX_THREAD_ID: "1",
    GEMINI_CLI: "1",
    LOOP_REQUEST: "1",
  };
  expect(withoutAgentShell({ ...settings, ...shell })).toEqual(settings);
});

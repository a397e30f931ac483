// An agent that speaks the Agent Client Protocol, and follows the script in the JSON file that it is given.
// The script has a list of steps for each prompt. Each message that it gets is added to SCRIPT.heard.
const { execSync } = require("node:child_process");
const { appendFileSync } = require("node:fs");
const { createInterface } = require("node:readline");

const { prompts = [], session = {}, version = 1, wantsLogin } = require(process.argv[2]);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (update) => send({ method: "session/update", params: { sessionId: "s1", update } });
const OPTIONS = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
const answers = new Map();
const call = (method, params) =>
  new Promise((resolve) => send({ id: answers.set(answers.size, resolve).size - 1, method, params }));
let [onCancel, isLoggedIn] = [() => {}, !wantsLogin];

const STEPS = {
  update,
  say: (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } }),
  cost: (amount) => update({ sessionUpdate: "usage_update", used: 1, size: 2, cost: { amount, currency: "USD" } }),
  shell: (command) => execSync(command),
  log: (text) => console.error(text),
  print: (text) => console.log(text),
  ask: (toolCall) =>
    call("session/request_permission", {
      sessionId: "s1",
      toolCall: { toolCallId: "t", ...toolCall },
      options: OPTIONS,
    }),
  call: (method) => call(method, {}),
  wait: (what) =>
    new Promise((resolve) => {
      if (what === "cancel") onCancel = resolve;
    }),
  exit: (status) => process.exit(status),
};

async function prompt() {
  for (const step of prompts.shift() ?? []) {
    if (step.error) return step;
    if (step.stop) return { result: { stopReason: step.stop } };
    for (const [name, value] of Object.entries(step)) await STEPS[name](value);
  }
  return { result: { stopReason: "end_turn", usage: { totalTokens: 120 } } };
}

const METHODS = {
  initialize: () => ({
    result: {
      protocolVersion: version,
      agentCapabilities: { sessionCapabilities: { delete: {} } },
      agentInfo: { name: "scripted", version: "1.2" },
    },
  }),
  authenticate() {
    isLoggedIn = true;
    return { result: {} };
  },
  "session/new": () =>
    isLoggedIn
      ? { result: { sessionId: "s1", ...session } }
      : { error: { code: -32000, message: "Authentication required" } },
  "session/set_config_option": () => ({ result: { configOptions: [] } }),
  "session/delete": () => ({ result: {} }),
  "session/prompt": prompt,
};

createInterface({ input: process.stdin })
  .on("line", async (line) => {
    appendFileSync(`${process.argv[2]}.heard`, `${line}\n`);
    const { id, method, result } = JSON.parse(line);
    if (!method) answers.get(id)?.(result);
    else if (method === "session/cancel") onCancel();
    else send({ id, ...(await METHODS[method]()) });
  })
  .on("close", () => process.exit());

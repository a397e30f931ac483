// A model that follows a script, behind the APIs of Anthropic, OpenAI and Google.
// A step is { shell }, { mcp, args }, { tool, args }, { subagent }, { say } or { status, headers }. Only the last kind is not used up.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const [INPUT, OUTPUT] = [100, 20];

/** The prompt of a subagent, by which its requests are told from its parent's. */
const ERRAND = "Run the errand";

const flatTools = (tools = [], namespace) =>
  tools.flatMap((tool) =>
    tool.type === "namespace"
      ? flatTools(tool.tools, tool.name)
      : (tool.functionDeclarations ?? { ...tool, namespace }),
  );

function anthropic(step, { model }, id, tools) {
  const shell = tools.some(({ name }) => name === "bash") ? "bash" : "Bash";
  const [name, input] =
    (step.shell && [shell, { command: step.shell, description: "Run it" }]) ||
    (step.tool && [step.tool, step.args]) ||
    (step.mcp && [`mcp__git-loop__${step.mcp}`, step.args]) ||
    (step.subagent && [
      "Agent",
      {
        description: "Errand",
        prompt: ERRAND,
        subagent_type: "general-purpose",
        model: "haiku",
        run_in_background: false,
      },
    ]) ||
    [];
  const [block, delta, stop_reason] = name
    ? [
        { type: "tool_use", id, name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(input) },
        "tool_use",
      ]
    : [{ type: "text", text: "" }, { type: "text_delta", text: step.say }, "end_turn"];
  const usage = { input_tokens: INPUT, output_tokens: 0 };
  return [
    {
      type: "message_start",
      message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage },
    },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: OUTPUT } },
    { type: "message_stop" },
  ];
}

function openai(step, _body, id, tools) {
  const find = (name) => tools.find((tool) => tool.name === name);
  const call = (name, args, namespace = find(name)?.namespace) => {
    if (find(name) || !find("exec")) return { type: "function_call", name, namespace, arguments: JSON.stringify(args) };
    // Newer models are given one tool, which runs JavaScript that calls the others.
    const input = `text(await tools.${namespace ? `${namespace}__` : ""}${name}(${JSON.stringify(args)}))`;
    return { type: "custom_tool_call", name: "exec", namespace: find("exec").namespace, input };
  };
  const item =
    (step.shell && call("exec_command", { cmd: step.shell, yield_time_ms: 30_000 })) ||
    (step.mcp && call(step.mcp, step.args, "mcp__git_loop")) ||
    (step.subagent &&
      call("spawn_agent", { message: ERRAND, task_name: "errand", fork_turns: "none", ...step.args })) ||
    (step.tool && call(step.tool, step.args));
  const message = { type: "message", id, role: "assistant", content: [{ type: "output_text", text: step.say }] };
  const usage = { input_tokens: INPUT, output_tokens: OUTPUT, total_tokens: INPUT + OUTPUT };
  return [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item: item ? { ...item, call_id: id } : message },
    { type: "response.completed", response: { id, usage } },
  ];
}

function google(step) {
  const functionCall =
    (step.shell && { name: "run_shell_command", args: { command: step.shell } }) ||
    (step.mcp && { name: `mcp_git-loop_${step.mcp}`, args: step.args }) ||
    (step.subagent && { name: "invoke_agent", args: { agent_name: "generalist", prompt: ERRAND } }) ||
    (step.tool && { name: step.tool, args: step.args });
  const content = { role: "model", parts: [functionCall ? { functionCall } : { text: step.say }] };
  const usageMetadata = { promptTokenCount: INPUT, candidatesTokenCount: OUTPUT, totalTokenCount: INPUT + OUTPUT };
  return [{ candidates: [{ content, finishReason: "STOP", index: 0 }], usageMetadata }];
}

const APIS = [
  [/\/messages$/, anthropic],
  [/\/responses$/, openai],
  [/generateContent$/i, google],
];

/** `heard` gains, for each step, the request that it answered. */
export function serveModel(port, steps, heard) {
  const errands = steps.flatMap((step) => step.subagent ?? []);
  let count = 0;
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => ({}));
    const path = request.url.split("?")[0];
    const answer = (status, value, headers) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
    const [, api] = APIS.find(([pattern]) => pattern.test(path)) ?? [];
    if (!api) return answer(404, {});

    const messages = body.messages ?? body.input ?? body.contents;
    const tools = flatTools([body.tools, ...messages.map((each) => each.tools)].flatMap((each) => each ?? []));
    const isErrand = messages
      .map((each) => JSON.stringify(each))
      .some((text) => text.includes(ERRAND) && !/tool_use|function_?(call|response)|custom_tool/i.test(text));
    const script = isErrand ? errands : steps;
    // A request without tools is the client's own business, such as finding a title.
    const step = !tools[0] ? { say: "{}" } : script[0]?.status ? script[0] : (script.shift() ?? { say: "Done." });
    if (tools[0])
      heard.push({
        isErrand,
        model: body.model ?? /models\/(.*):/.exec(path)[1],
        text: JSON.stringify(messages),
        tools,
      });
    if (step.status)
      return answer(step.status, { type: "error", error: { code: step.status, message: "scripted" } }, step.headers);

    const events = api(step, body, `call_${++count}`, tools);
    if (path.endsWith(":generateContent")) return answer(200, events[0]);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(
      events.map((each) => `${each.type ? `event: ${each.type}\n` : ""}data: ${JSON.stringify(each)}\n\n`).join(""),
    );
  });
  return new Promise((resolve) => server.listen(port, "127.0.0.1", () => resolve(server)));
}

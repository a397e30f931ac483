import { CLIENT_NAMES, CLIENTS, type ClientName } from "../../agents/all.js";
import { badInput } from "../../errors.js";
import { isObject } from "../../records/validate.js";
import { type Conversation, toldText } from "../../session/harness.js";

/** What we need of a hook's standard input. Harnesses add and drop fields, so each is optional. */
export interface Payload {
  conversation: Conversation;
  /** The id by which a command or an MCP call finds what this hook learned. */
  call: string;
  /** The tool that is about to run looks as if it will write a record. */
  mayWrite: boolean;
  /** Where the agent is working, which need not be where the hook was started. */
  dirs: string[];
  model: string | undefined;
  /** A stop hook has already sent the agent back in this turn. */
  wasSentBack: boolean;
  /** A person or an error ended the turn, not the agent. */
  wasCutShort: boolean;
  /** The client that sent it, where that is one that runs other clients' hooks too. */
  sender: ClientName | undefined;
}

const isText = (value: unknown): value is string => typeof value === "string" && value.trim() !== "";

export function parsePayload(text: string, harness: ClientName): Payload {
  const input: unknown = JSON.parse(text);
  if (!isObject(input)) throw badInput("bad-payload", "the hook's input is not a JSON object", "see docs/agents.md");
  const model = [input.model_id, input.model, isObject(input.llm_request) && input.llm_request.model].find(isText);
  const id = toldText([input.conversation_id, input.session_id].find(isText)) ?? "";
  const sub = CLIENTS[harness].subagentIn?.(input);
  const subagent = sub && { id: String(sub.id), name: toldText(sub.name) ?? "subagent" };
  return {
    conversation: { harness, id, subagent },
    call: toldText(input.tool_use_id ?? subagent?.id) ?? id,
    mayWrite: /git[ -]loop|git\b.* (commit|push)\b/.test(`${input.tool_name} ${Object(input.tool_input).command}`),
    dirs: [input.cwd, input.workspace_roots].flat().filter(isText),
    model: toldText(model),
    wasSentBack: input.stop_hook_active === true || Number(input.loop_count) > 0,
    wasCutShort: input.status === "aborted" || input.status === "error",
    sender: CLIENT_NAMES.find((name) => CLIENTS[name].sent?.(input)),
  };
}

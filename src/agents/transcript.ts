// Headless clients print one JSON event a line. This gives what a person would want to read of those.

type Event = Record<string, unknown>;

const MOST_RESULT_LINES = 12;

const isEvent = (value: unknown): value is Event => typeof value === "object" && value !== null;

const textIn = (value: unknown): string =>
  typeof value === "string"
    ? value
    : Array.isArray(value)
      ? value.map(textIn).join("\n")
      : isEvent(value)
        ? textIn(value.text)
        : "";

function callOf(name: unknown, input: unknown): string {
  const { command, file_path, path, pattern, description } = isEvent(input) ? input : ({} as Event);
  return `[${textIn(name)}] ${textIn(command ?? file_path ?? pattern ?? path ?? description)}`;
}

function resultOf(output: unknown): string {
  const lines = textIn(output).trimEnd().split("\n").filter(Boolean);
  const cut = lines.length - MOST_RESULT_LINES;
  return [...(cut > 0 ? [`(${cut} earlier lines)`] : []), ...lines.slice(-MOST_RESULT_LINES)]
    .map((line) => `  ${line}`)
    .join("\n");
}

const ofBlock = (block: Event): string =>
  block.type === "tool_use"
    ? callOf(block.name, block.input)
    : block.type === "tool_result"
      ? resultOf(block.content)
      : textIn(block);

const ofMessage = ({ message }: Event): string =>
  isEvent(message) ? [message.content].flat().filter(isEvent).map(ofBlock).filter(Boolean).join("\n") : "";

function ofItem({ item }: Event): string {
  if (!isEvent(item)) return "";
  if (item.type === "command_execution") return resultOf(item.aggregated_output);
  if (item.type !== "file_change") return textIn(item.text ?? item.message);
  return [item.changes]
    .flat()
    .map((change) => callOf("edit", change))
    .join("\n");
}

const silent = () => "";
const ofError = ({ error, message }: Event): string => textIn(isEvent(error) ? error.message : message);

/** By an event's `type`. */
const READERS = new Map<unknown, (event: Event) => string>(
  Object.entries({
    // Claude Code and Cursor
    assistant: ofMessage,
    user: ofMessage,
    system: silent,
    stream_event: silent,
    rate_limit_event: silent,
    result: (event: Event) => (event.is_error ? textIn(event.result) : ofError(event)),
    // Codex
    "thread.started": silent,
    "turn.started": silent,
    "turn.completed": silent,
    "turn.failed": ofError,
    "item.started": ({ item }: Event) => (isEvent(item) && item.command ? callOf("run", item) : ""),
    "item.updated": silent,
    "item.completed": ofItem,
    error: ofError,
    // Gemini CLI
    init: silent,
    message: ({ role, content }: Event) => (role === "assistant" ? textIn(content) : ""),
    tool_use: ({ tool_name, parameters }: Event) => callOf(tool_name, parameters),
    tool_result: ({ output }: Event) => resultOf(output),
  }),
);

/** Any line that is no event of a known client stays as it is. */
export const readableLines = (lines: readonly string[]): string[] =>
  lines.flatMap((line) => {
    if (!line.startsWith('{"')) return line;
    try {
      const event: Event = JSON.parse(line);
      const text = READERS.get(event.type)?.(event);
      return text === undefined ? line : text ? text.split(/\r?\n/) : [];
    } catch {
      return line;
    }
  });

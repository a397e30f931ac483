// What most clients do alike.
import type { AgentEvent, Client, Replies, Setting } from "./client.js";

/** The first start in a fresh clone of a large ledger has an index to build. */
export const TIMEOUT_SECONDS = 120;

export const group = (timeout: number) => (command: string, matcher?: string) => ({
  ...(matcher && { matcher }),
  hooks: [{ type: "command", command, timeout }],
});

/** `events` are by the client's names for them. */
export const hooks = (
  client: string,
  events: Record<string, AgentEvent | [AgentEvent, matcher: string]>,
  entry: (command: string, matcher?: string) => unknown = group(TIMEOUT_SECONDS),
): Setting[] =>
  Object.entries(events).map(([name, ours]) => {
    const [event, matcher] = [ours].flat();
    const command = `loop hook agent-${event} ${client}`;
    return { path: ["hooks", name], command, value: entry(`git ${command}`, matcher) };
  });

export const server = (client: string, gitOptions: string[] = []): Setting => ({
  path: ["mcpServers", "git-loop"],
  value: { command: "git", args: [...gitOptions, "loop", "mcp"], env: { LOOP_HARNESS: client } },
});

export const REPLIES: Replies = {
  giveContext: (text) => ({ hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: text } }),
  allowPrompt: {},
  sendBack: (reason) => ({ decision: "block", reason }),
  tellPerson: (message) => ({ systemMessage: `git loop: ${message}` }),
};

/** For a client that would show its model `&lt;what is done&gt;`: the blanks in our commands go into capitals. */
export const withoutAngles = (text: string): string =>
  text.replace(/git loop .*/g, (command) => command.replace(/<([a-z ]+)>/g, (_, words) => words.toUpperCase()));

export const agentIdIn: Client["subagentIn"] = ({ agent_id: id, agent_type: name }) => (id ? { id, name } : undefined);

export const FROM_THE_TOP = {
  message: "started in a subdirectory, it does not read the project's hooks",
  hint: "start it at the top of the work tree",
};

export const modelFlag = (model: string | undefined): string =>
  model ? ` --model='${model.replaceAll("'", "'\\''")}'` : "";

/** The events of one type in a stream of JSON lines, whose first and last lines may have been cut. */
export function eventsIn<Event>(stream: string, type: string): Partial<Event>[] {
  return stream.split("\n").flatMap((line) => {
    try {
      const event = line.includes(`"${type}"`) && JSON.parse(line);
      return event?.type === type ? [event] : [];
    } catch {
      return [];
    }
  });
}

export const amountOf = (value: unknown): number | undefined =>
  typeof value === "number" && value >= 0 ? value : undefined;

export function sumOf(values: unknown[]): number | undefined {
  const amounts = values.flatMap((value) => amountOf(value) ?? []);
  return amounts.length > 0 ? amounts.reduce((sum, amount) => sum + amount) : undefined;
}

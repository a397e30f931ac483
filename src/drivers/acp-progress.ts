// Writes what an agent reports of its turn as text for a person, and keeps what the driver needs of it.

import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { amountOf } from "../agents/common.js";
import { Output } from "../evidence/output.js";
import { isObject } from "../records/validate.js";

const KEPT_CHARACTERS = 2000;

/** Agents speak many versions of the protocol, so nothing of an update's shape is taken for granted. */
const textIn = (content: unknown): string =>
  [content]
    .flat()
    .map((part) => (!isObject(part) ? "" : typeof part.text === "string" ? part.text : textIn(part.content ?? [])))
    .join("");

export class Progress {
  readonly output = new Output();
  cost: number | undefined;
  currency: string | undefined;
  /** The last piece of what the agent has said since its last tool call, and the end of its standard error. */
  said = "";
  stderr = "";
  private speaker = "";
  private isAtLineStart = true;
  private readonly calls = new Map<string, Partial<ToolCallUpdate>>();

  constructor(private readonly onOutput?: (chunk: Buffer) => void) {}

  line(text: string): void {
    this.write("", `${text}\n`);
  }

  addStderr(chunk: Buffer): void {
    this.stderr = (this.stderr + chunk).slice(-KEPT_CHARACTERS);
    this.write("stderr", chunk.toString());
  }

  /** An update has only the fields that changed. This gives the call with all that is known of it. */
  call(update: ToolCallUpdate): Partial<ToolCallUpdate> {
    const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    const call = { ...this.calls.get(update.toolCallId), ...Object.fromEntries(given) };
    this.calls.set(update.toolCallId, call);
    return call;
  }

  add(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        this.said = textIn(update.content).trim().slice(0, KEPT_CHARACTERS) || this.said;
        this.write("message", textIn(update.content));
        break;
      case "agent_thought_chunk":
        this.write("thought", textIn(update.content));
        break;
      case "tool_call":
      case "tool_call_update":
        this.addCall(update);
        break;
      case "plan":
        for (const entry of [update.entries].flat()) this.line(`[plan] ${entry?.status}: ${entry?.content}`);
        break;
      case "usage_update":
        // It is the total of the session so far.
        this.cost = amountOf(update.cost?.amount) ?? this.cost;
        this.currency = update.cost?.currency ?? this.currency;
        break;
    }
  }

  private addCall(update: ToolCallUpdate): void {
    const isNew = !this.calls.has(update.toolCallId);
    const { kind, title, status, content } = this.call(update);
    this.said = "";
    if (status === "completed" || status === "failed") {
      this.calls.delete(update.toolCallId);
      this.line(`[${kind ?? "tool"} ${status}] ${title ?? ""}\n${textIn(content)}`.trimEnd());
    } else if (isNew) this.line(`[${kind ?? "tool"}] ${title ?? ""}`);
  }

  private write(speaker: string, text: string): void {
    if (!text) return;
    const chunk = Buffer.from(this.isAtLineStart || speaker === this.speaker ? text : `\n${text}`);
    this.output.add(chunk);
    this.onOutput?.(chunk);
    [this.speaker, this.isAtLineStart] = [speaker, text.endsWith("\n")];
  }
}

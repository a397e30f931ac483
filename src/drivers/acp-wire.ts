// Carries the protocol's messages over an agent's standard input and output. The SDK gets only requests and the answers
// to ours: of anything else that it does not know, such as a later version's update, it would complain on our terminal.

import { PassThrough } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import type { AnyMessage, SessionUpdate, Stream } from "@agentclientprotocol/sdk";
import { isObject } from "../records/validate.js";
import type { Progress } from "./acp-progress.js";

/** No message is longer than this, and no agent prints this much else. */
const MOST_CHARACTERS = 32 * 1024 * 1024;

export class Wire {
  readonly input = new PassThrough();
  readonly stream: Stream;
  /** The latest line that was no message, if no message has come since. */
  rubbish: string | undefined;
  private rubbishSize = 0;
  private partial = "";
  private incoming: ReadableStreamDefaultController<AnyMessage> | undefined;
  private readonly decoder = new StringDecoder();
  private readonly awaited = new Set<unknown>();

  constructor(private readonly progress: Progress) {
    this.stream = {
      readable: new ReadableStream({
        start: (controller) => {
          this.incoming = controller;
        },
        cancel: () => {
          this.incoming = undefined;
        },
      }),
      writable: new WritableStream({
        write: (message) => {
          if ("method" in message && "id" in message) this.awaited.add(message.id);
          if (!this.input.writableEnded) this.input.write(`${JSON.stringify(message)}\n`);
        },
      }),
    };
  }

  get isFlooded(): boolean {
    return this.rubbishSize + this.partial.length > MOST_CHARACTERS;
  }

  /** Returns whether the output held a message. */
  receive(chunk: Buffer): boolean {
    const [first = "", ...more] = this.decoder.write(chunk).split("\n");
    const lines = [this.partial + first, ...more];
    this.partial = lines.pop() ?? "";
    return lines.filter((line) => this.deliver(line)).length > 0;
  }

  close(): void {
    this.deliver(this.partial);
    this.incoming?.close();
    this.incoming = undefined;
  }

  private deliver(line: string): boolean {
    if (this.passOn(line)) {
      this.rubbish = undefined;
      return true;
    }
    this.rubbishSize += line.length + 1;
    if (line.trim()) {
      this.rubbish = line.trim();
      this.progress.line(line);
    }
    return false;
  }

  private passOn(line: string): boolean {
    try {
      const message: unknown = line.includes('"jsonrpc"') && JSON.parse(line);
      if (!isObject(message) || message.jsonrpc !== "2.0") return false;
      const { id, method, params } = message;
      if (typeof method !== "string" && !this.awaited.delete(id)) return false;
      if (id !== undefined) this.incoming?.enqueue(message as AnyMessage);
      else if (method === "session/update") this.progress.add((params as { update: SessionUpdate }).update);
      return true;
    } catch {
      return false;
    }
  }
}

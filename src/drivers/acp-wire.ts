// Carries the protocol's messages over an agent's standard input and output, and keeps all else from the SDK, which
// would answer it with errors, or complain on our own terminal.

import { PassThrough } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import type { AnyMessage, Stream } from "@agentclientprotocol/sdk";
import { isObject } from "../records/validate.js";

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
  private readonly onRubbish: (line: string) => void;

  constructor(onRubbish: (line: string) => void) {
    this.onRubbish = onRubbish;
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
    const message = messageIn(line);
    if (message && (typeof message.method === "string" || this.awaited.delete(message.id))) {
      this.rubbish = undefined;
      this.incoming?.enqueue(message as AnyMessage);
      return true;
    }
    this.rubbishSize += line.length + 1;
    if (line.trim()) {
      this.rubbish = line.trim();
      this.onRubbish(line);
    }
    return false;
  }
}

function messageIn(line: string): Record<string, unknown> | undefined {
  try {
    const value = line.includes('"jsonrpc"') && JSON.parse(line);
    return isObject(value) && value.jsonrpc === "2.0" ? value : undefined;
  } catch {
    return undefined;
  }
}

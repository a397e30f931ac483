import { createReadStream, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Readable } from "node:stream";
import { badInput, LoopError, messageOf } from "../errors.js";
import { MAX_INPUT_BYTES } from "../records/validate.js";
import { decode } from "../text/decode.js";

/** Text, and the name to give it in messages. */
export interface Input {
  name: string;
  text: string;
}

const tooLarge = (name: string) =>
  badInput("too-large", `${name} is larger than 256 MiB`, "split it into smaller parts");

/** A file that the user named, or standard input for "-". */
export async function readInput(dir: string, file: string): Promise<Input> {
  if (file === "-") return readStream(process.stdin, "standard input");
  try {
    const path = resolve(dir, file);
    if (statSync(path).size > MAX_INPUT_BYTES) throw tooLarge(file);
    return await readStream(createReadStream(path), file);
  } catch (error) {
    if (error instanceof LoopError) throw error;
    throw badInput("unreadable", `cannot read ${file}: ${messageOf(error)}`, "check the path");
  }
}

async function readStream(stream: Readable, name: string): Promise<Input> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_INPUT_BYTES) throw tooLarge(name);
    chunks.push(chunk);
  }
  return { name, text: decode(Buffer.concat(chunks), name) };
}

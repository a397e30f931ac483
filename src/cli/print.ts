import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Writable } from "node:stream";
import { codeOf, type LoopError } from "../errors.js";
import { askGit } from "../git/run.js";
import { plain, plainJson, plainLines } from "../text/plain.js";
import { redact } from "../text/secrets.js";
import type { Output } from "../verbs/define/verb.js";

export function say(line: string): void {
  process.stderr.write(`${plain(line)}\n`);
}

export async function printOutput(output: Output, json: boolean): Promise<void> {
  if (json && !output.endless) return writeLines(process.stdout, jsonLines(output.json));
  const pager =
    output.page && process.stdout.isTTY ? askGit({ cwd: ".", env: process.env }, ["var", "GIT_PAGER"]) : undefined;
  if (!pager || pager === "cat") return writeLines(process.stdout, output.text());
  const child = spawn(pager, {
    shell: true,
    stdio: ["pipe", "inherit", "inherit"],
    env: { LESS: "FRX", LV: "-c", ...process.env },
  });
  const closed = once(child, "close");
  // The pager owns the terminal now, Ctrl-C included.
  process.on("SIGINT", () => {});
  await writeLines(
    child.stdin.on("error", () => {}),
    output.text(),
  ).finally(() => child.stdin.end());
  await closed;
}

function* jsonLines(value: unknown): Iterable<string> {
  if (value === undefined) return;
  if (typeof value !== "object" || value === null || Array.isArray(value) || !(Symbol.iterator in value)) {
    yield plainJson(value, 2);
    return;
  }
  let held: string | undefined;
  for (const item of value as Iterable<unknown>) {
    yield held === undefined ? "[" : `${held},`;
    held = plainJson(item, 2).replace(/^/gm, "  ");
  }
  yield held === undefined ? "[]" : `${held}\n]`;
}

const CHUNK = 16_384;

/** Stops quietly when the reader has gone, as after `| head`. */
async function writeLines(stream: Writable, lines: Iterable<string> | AsyncIterable<string>): Promise<void> {
  const write = (text: string) =>
    new Promise<boolean>((resolve, reject) =>
      stream.write(text, (error) =>
        error && codeOf(error) !== "EPIPE" && stream === process.stdout ? reject(error) : resolve(!error),
      ),
    );
  if (Symbol.asyncIterator in lines) {
    for await (const line of lines) if (!(await write(`${line}\n`))) return;
    return;
  }
  let chunk = "";
  for (const line of lines) {
    chunk += `${line}\n`;
    if (chunk.length < CHUNK) continue;
    if (!(await write(chunk))) return;
    chunk = "";
  }
  if (chunk) await write(chunk);
}

export function printError(error: LoopError, json: boolean, label = "error"): void {
  const [message, hint] = [error.message, error.hint].map((text) => redact(text, process.env)) as [string, string];
  if (json) {
    process.stdout.write(`${plainJson({ error: { code: error.code, message, hint } }, 2)}\n`);
    return;
  }
  const lines = [
    `${label}: ${plainLines(message).join("\n       ")}`,
    ...plainLines(hint).map((line) => `hint:  ${line}`),
  ];
  process.stderr.write(`${lines.join("\n")}\n`);
}

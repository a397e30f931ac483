// A worker's output as it comes, in a file that `show --follow` and the page read.

import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";
import { readableLines } from "../../agents/transcript.js";
import { outputDir } from "../../evidence/output.js";
import type { Repo } from "../../git/repo.js";
import type { Session } from "../../session/session.js";
import { redactor } from "../../text/secrets.js";

/** Nothing that is only for onlookers may stop a run, so a full disk is passed over. */
export function trying(write: () => void): void {
  try {
    write();
  } catch {
    // The run meets the same trouble where it matters, and reports it there.
  }
}

/** It lies with the output of runs, so it is as private as that, and expires and is erased with it. */
export const logFileOf = (repo: Repo, request: string): string => join(outputDir(repo), `${request}.log`);

/** A line longer than this is passed on in pieces. */
const MOST_HELD = 1_000_000;
const MOST_LOGGED = 32 * 1024 * 1024;
const OPEN_KEY = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?![\s\S]*-----END )[\s\S]{0,16000}$/;

/** It is readable and masked. A judge's output is held out, and must never be given to this. */
export function openLog({ repo, env }: Session, request: string, attempt: number) {
  const [file, mask, decoder] = [logFileOf(repo, request), redactor(env), new StringDecoder()];
  let [held, logged] = ["", 0];
  const pass = (length: number) => {
    const lines = readableLines(
      stripVTControlCharacters(held.slice(0, length))
        .replace(/\r?\n$/, "")
        .split(/\r?\n/),
    );
    held = held.slice(length);
    if (length === 0 || lines.length === 0 || logged > MOST_LOGGED) return;
    const text = `${mask(lines.join("\n"))}\n`;
    logged += text.length;
    trying(() =>
      appendFileSync(file, logged > MOST_LOGGED ? "[the rest is too long to follow]\n" : text, { mode: 0o600 }),
    );
  };
  trying(() => {
    mkdirSync(outputDir(repo), { recursive: true, mode: 0o700 });
    writeFileSync(file, `[attempt ${attempt}]\n`, { flag: "a", mode: 0o600 });
  });
  return {
    add(chunk: Buffer): void {
      held += decoder.write(chunk);
      // A secret is known only when it is whole, so only whole lines and whole keys are passed on.
      const whole = held.lastIndexOf("\n", OPEN_KEY.exec(held)?.index) + 1;
      pass(held.length > MOST_HELD && whole === 0 ? held.length : whole);
    },
    close: () => pass(held.length),
  };
}

// What commands printed. It stays in this clone, under its digest; records hold only the digest.
import { createHash } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { codeOf } from "../errors.js";
import type { Repo } from "../git/repo.js";
import { type Environment, redact } from "../text/secrets.js";

const KEPT_BYTES = 32 * 1024 * 1024;

export const outputDir = (repo: Repo): string => repo.privateOutput ?? join(repo.stateDir, "output");

/** Collects a command's output. Past 32 MiB only the end is kept, while the digest covers all of it. */
export class Output {
  private readonly hash = createHash("sha256");
  private readonly chunks: Buffer[] = [];
  private size = 0;

  readonly add = (chunk: Buffer): void => {
    this.hash.update(chunk);
    this.chunks.push(chunk);
    this.size += chunk.length;
    while (this.size > KEPT_BYTES) this.size -= this.chunks.shift()?.length ?? 0;
  };

  text(): string {
    return Buffer.concat(this.chunks).toString();
  }

  /** Stores it, masked and for this user alone, and returns its digest. */
  keep(repo: Repo, env: Environment): string {
    const digest = this.hash.digest("hex");
    const dir = outputDir(repo);
    // Colour codes could split a token, or hide where it starts.
    const text = redact(stripVTControlCharacters(this.text()), env);
    try {
      mkdirSync(dir, { recursive: true });
      chmodSync(dir, 0o700);
      writeFileSync(join(dir, digest), text, { mode: 0o600 });
      chmodSync(join(dir, digest), 0o600);
    } catch (error) {
      // In a clone that several users share, the folder is its first user's. The run counts all the same.
      if (codeOf(error) !== "EPERM") throw error;
    }
    return digest;
  }
}

/** The lines of a kept output, without colours; undefined when this clone does not have it. */
export function keptOutput(repo: Repo, digest: string | undefined): string[] | undefined {
  const path = digest && join(outputDir(repo), digest);
  if (!path || !existsSync(path)) return undefined;
  const text = stripVTControlCharacters(readFileSync(path, "utf8")).trimEnd();
  return text ? text.split(/\r?\n/) : [];
}

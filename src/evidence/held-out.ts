// Acceptance tests that the claimant must not see. Each is a file named by its digest, outside every repository.

import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { AcceptFile } from "../generated/types.js";
import type { Repo } from "../git/repo.js";
import { sha256 } from "../records/record.js";
import { stateHome } from "../session/state-home.js";
import { plural, shortId } from "../text/plain.js";
import type { Environment } from "../text/secrets.js";
import type { Attempted } from "./attempt.js";

export const heldOutDir = (env: Environment): string =>
  env.LOOP_HELD_OUT ? resolve(env.LOOP_HELD_OUT) : join(stateHome(env), "held-out");

/** Where `git loop run` keeps a request's exam, and all that its judges wrote. */
export const examDir = (env: Environment, request: string): string => join(stateHome(env), "exams", request);

/** The clone, as it keeps and finds the output of a request's judges and of its exam. */
export const withJudgesOutput = (repo: Repo, request: string): Repo => ({
  ...repo,
  privateOutput: join(examDir(repo.env, request), "output"),
});

export function holdOut(env: Environment, bytes: Uint8Array): void {
  mkdirSync(heldOutDir(env), { recursive: true, mode: 0o700 });
  writeFileSync(join(heldOutDir(env), sha256(bytes)), bytes, { mode: 0o600, flush: true });
}

/** Undefined when this machine lacks it. A person who fills the directory for CI may keep the file under its path. */
export function contentOf(env: Environment, { path, digest, text }: AcceptFile): string | Buffer | undefined {
  if (text !== undefined) return text;
  return [digest, path]
    .map((name) => join(heldOutDir(env), name))
    .flatMap((file) => (statSync(file, { throwIfNoEntry: false })?.isFile() ? [readFileSync(file)] : []))
    .find((bytes) => sha256(bytes) === digest);
}

/** Counts, and digests in place of names, so that runs can still be compared. Nothing else of the run is kept. */
export function withoutDetails(
  { attempt: { result, exit, ms, tests }, cases }: Attempted,
  files: readonly AcceptFile[],
): Attempted {
  const failed = tests?.failed
    ? `${plural(tests.failed, "test")} failed with the held-out tests in place`
    : "the held-out tests failed";
  const reason = {
    pass: undefined,
    fail: failed,
    error: "the held-out tests could not be run; LOOP_HELD_OUT must name the requester's directory of them",
  }[result];
  // Salted with the tests, so that a name cannot be guessed from its digest alone.
  const salt = files.map(({ digest }) => digest).join();
  return {
    attempt: { result, exit, ms, tests, reason },
    cases: cases?.map(({ name, outcome }) => ({ name: shortId(sha256(salt + name)), outcome })),
  };
}

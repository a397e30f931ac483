/**
 * The one error that callers are expected to handle. `exitCode` is 1 when the answer is no, 2 for bad usage or input,
 * and 3 when the environment got in the way. `hint` says what to do next, one remedy a line.
 */
export class LoopError extends Error {
  override readonly name = "LoopError";
  readonly code: string;
  readonly hint: string;
  readonly exitCode: 1 | 2 | 3;

  constructor(exitCode: 1 | 2 | 3, code: string, message: string, hint: string) {
    super(message);
    this.exitCode = exitCode;
    this.code = code;
    this.hint = hint;
  }
}

const withExit =
  (exitCode: 1 | 2 | 3) =>
  (code: string, message: string, ...hints: [string, ...string[]]): LoopError =>
    new LoopError(exitCode, code, message, hints.join("\n"));

export const refused = withExit(1);
export const badInput = withExit(2);
export const couldNot = withExit(3);

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The `code` of a system error, such as `ENOENT`. */
export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** Whatever was thrown, as an error with a remedy. */
export function toLoopError(error: unknown): LoopError {
  if (error instanceof LoopError) return error;
  if (error instanceof Error && ("syscall" in error || codeOf(error) === "ERR_SQLITE_ERROR")) {
    return couldNot("system", error.message, "check free disk space and file permissions, then try again");
  }
  return couldNot("internal", messageOf(error), "this is a fault in git loop; LOOP_DEBUG=1 shows where it happened");
}

/** As `Promise.all`, but nothing is still running when it throws. */
export async function allSettled(work: readonly Promise<unknown>[]): Promise<void> {
  for (const outcome of await Promise.allSettled(work)) if (outcome.status === "rejected") throw outcome.reason;
}

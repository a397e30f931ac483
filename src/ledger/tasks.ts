// The work that a second thread can share. Each task is a pure function of what it is given and of git's objects.
import type { Signature } from "../generated/types.js";
import type { GitContext } from "../git/run.js";
import { isValidSignature } from "../records/signatures.js";
import { heldRows, rowsOfCommits } from "./index-rows.js";

export const TASKS = {
  rows: ({ repo, commits }: { repo: GitContext; commits: string }) => heldRows(rowsOfCommits(repo, commits)),
  signatures: (signed: { id: string; signature: Signature }[]) =>
    signed.map(({ id, signature }) => isValidSignature(signature, "record", id)),
};

export type Task = keyof typeof TASKS;
export type Input<T extends Task> = Parameters<(typeof TASKS)[T]>[0];
export type Output<T extends Task> = ReturnType<(typeof TASKS)[T]>;

export const perform = <T extends Task>(task: T, input: Input<T>): Output<T> =>
  (TASKS[task] as (input: Input<T>) => Output<T>)(input);

export interface Job<T extends Task> {
  serial: number;
  task: T;
  input: Input<T>;
  /** One number, which both threads see. */
  stage: Int32Array;
}

export const STAGE = { free: 0, taken: 1, ended: 2 };

/** True for only one of the two threads. */
export const take = ({ stage }: Job<Task>): boolean =>
  Atomics.compareExchange(stage, 0, STAGE.free, STAGE.taken) === STAGE.free;

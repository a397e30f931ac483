import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import type { MessagePort, Worker } from "node:worker_threads";
import { type Input, type Job, type Output, perform, STAGE, type Task, take } from "./tasks.js";

/** A job takes a second or less. One that takes this long has lost its thread. */
const PATIENCE_MS = 30_000;

const threads = (): typeof import("node:worker_threads") => createRequire(import.meta.url)("node:worker_threads");

/**
 * A queue of jobs that a second thread starts on at once. The caller does any that the thread has not begun or could not
 * finish, so the results never depend on it, and no event loop is needed.
 */
export class SharedWork<T extends Task> {
  private readonly jobs: (Job<T> & { output?: Output<T> })[] = [];
  private thread: { worker: Worker; port: MessagePort } | undefined;
  private serial = 0;

  constructor(private readonly task: T) {}

  /** What was added and not yet asked for, oldest first. */
  get waiting(): Input<T>[] {
    return this.jobs.map(({ input }) => input);
  }

  add(input: Input<T>): void {
    const job = { serial: this.serial++, task: this.task, input, stage: new Int32Array(new SharedArrayBuffer(4)) };
    this.jobs.push(job);
    // One job alone is not worth a thread.
    if (job.serial === 1) this.thread = startThread();
    this.thread?.port.postMessage(job);
  }

  /** The oldest job's result. */
  next(): Output<T> | undefined {
    const [first] = this.jobs;
    if (!first) return undefined;
    while (this.collect() && first.output === undefined) {
      const free = this.jobs.find(take);
      if (free) free.output = perform(this.task, free.input);
      else {
        Atomics.wait(first.stage, 0, STAGE.taken, PATIENCE_MS);
        this.collect();
        break;
      }
    }
    this.jobs.shift();
    return first.output === undefined ? perform(this.task, first.input) : first.output;
  }

  /** Forgets the jobs that are waiting. */
  clear(): void {
    for (const job of this.jobs.splice(0)) take(job);
  }

  close(): void {
    this.clear();
    void this.thread?.worker.terminate();
    this.thread = undefined;
  }

  /** Takes in what the thread has finished. False when there is no thread. */
  private collect(): boolean {
    if (!this.thread) return false;
    for (;;) {
      const { message } = threads().receiveMessageOnPort(this.thread.port) ?? {};
      if (!message) return true;
      const job = this.jobs.find(({ serial }) => serial === message.serial);
      if (job) job.output = message.output;
    }
  }
}

function startThread(): { worker: Worker; port: MessagePort } | undefined {
  const program = new URL("second-thread.cjs", import.meta.url);
  if (availableParallelism() < 2 || !existsSync(program)) return undefined;
  const { MessageChannel, Worker } = threads();
  const { port1, port2 } = new MessageChannel();
  try {
    const resourceLimits = { maxYoungGenerationSizeMb: 4 };
    const worker = new Worker(program, { workerData: port2, transferList: [port2], execArgv: [], resourceLimits });
    worker.on("error", () => {}).unref();
    return { worker, port: port1 };
  } catch {
    // A process may be barred from starting threads.
    return undefined;
  }
}

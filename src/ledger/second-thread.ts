// The program of the thread that `SharedWork` starts.
import { type MessagePort, workerData } from "node:worker_threads";
import { type Job, perform, STAGE, type Task, take } from "./tasks.js";

const port: MessagePort = workerData;

port.on("message", (job: Job<Task>) => {
  if (!take(job)) return;
  try {
    port.postMessage({ serial: job.serial, output: perform(job.task, job.input) });
  } catch {
    // The first thread tries it too, and reports the error.
  }
  Atomics.store(job.stage, 0, STAGE.ended);
  Atomics.notify(job.stage, 0);
});

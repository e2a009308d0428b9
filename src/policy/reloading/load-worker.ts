import { parentPort } from "node:worker_threads";
import { giveWay } from "../../scheduler/thread-priority.js";
import { attempt, type Earlier } from "./attempt.js";
import { type LoadJob, runJob } from "./load-job.js";

giveWay();
// An exception ends the thread, and reaches the main thread as its "error" event.
parentPort?.on("messageerror", (error) => {
  throw error;
});
parentPort?.on("message", ({ job, earlier }: { job: LoadJob; earlier: Earlier }) =>
  parentPort?.postMessage(attempt((files) => runJob(job, files), earlier)),
);

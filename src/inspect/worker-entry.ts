import { createRequire } from "node:module";
import { workerData } from "node:worker_threads";
import { giveWay } from "../scheduler/thread-priority.js";

// Loading the checks takes a fifth of a second, which is part of a heavy job's cost.
if (workerData.givesWay) giveWay();
// An import would read its files through the thread pool, ahead of the audit log's writes.
createRequire(import.meta.url)("./worker.js");

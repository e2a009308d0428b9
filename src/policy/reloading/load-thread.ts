import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { packageFile } from "../../runtime/package-files.js";
import { deepFreeze } from "../compiling/frozen.js";
import type { Attempt, Earlier } from "./attempt.js";
import type { Loaded, LoadJob } from "./load-job.js";

/**
 * Loads policies, one at a time, in a thread that starts when it is first needed. Thousands of rules take seconds to
 * load, which on the event loop would hold up every other organisation.
 */
export class LoadThread {
  private worker: Worker | undefined;

  /** Rejects if the thread fails, or if the outcome is nested too deeply to be copied from it. */
  async attempt(job: LoadJob, earlier: Earlier): Promise<Attempt<Loaded>> {
    this.worker ??= this.start();
    this.worker.postMessage({ job, earlier });
    const [outcome] = (await once(this.worker, "message")) as [Attempt<Loaded>];
    deepFreeze(outcome.value);
    return outcome;
  }

  /** Lets the process exit without waiting for an attempt that is under way. */
  unref(): void {
    this.worker?.unref();
  }

  /** Frees its memory. The next attempt starts another. */
  end(): void {
    void this.worker?.terminate();
    this.worker = undefined;
  }

  private start(): Worker {
    const resourceLimits = { maxYoungGenerationSizeMb: 6 };
    const worker = new Worker(packageFile("dist/policy/reloading/load-worker.js"), { resourceLimits });
    return worker.on("error", () => this.end()).on("messageerror", (error) => worker.emit("error", error));
  }
}

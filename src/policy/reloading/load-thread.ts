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

  /** Rejects if the thread fails. */
  async attempt(job: LoadJob, earlier: Earlier): Promise<Attempt<Loaded>> {
    this.worker ??= new Worker(packageFile("dist/policy/reloading/load-worker.js"), {
      resourceLimits: { maxYoungGenerationSizeMb: 6 },
    }).on("error", () => this.end());
    this.worker.postMessage({ job, earlier });
    const reply = once(this.worker, "message");
    this.worker.unref();
    const [outcome] = (await reply) as [Attempt<Loaded>];
    deepFreeze(outcome.value);
    return outcome;
  }

  /** Frees its memory. The next attempt starts another. */
  end(): void {
    void this.worker?.terminate();
    this.worker = undefined;
  }
}

import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { LRUCache } from "lru-cache";
import { layersOf } from "../policy/enforcement.js";
import { perPolicy } from "../policy/policy.js";
import { packageFile } from "../runtime/package-files.js";
import type { Context } from "./read.js";
import type { Tasks } from "./worker.js";

const MIB = 2 ** 20;

/** Roughly what a policy takes in a thread, with all that checks compile from it. */
export const heapForPolicy = perPolicy((policy) =>
  layersOf(policy).reduce(
    (sum, { sources, settings, lock }) =>
      sum +
      400 * Object.keys(sources).length +
      8192 * settings.tools.rules.length +
      2 * JSON.stringify(lock ?? 0).length,
    256 * 1024,
  ),
);

/** A thread that runs `worker.ts`, with a heap of a fixed size. It does one job at a time. */
export class WorkerThread {
  /** Whether its code has loaded. Undefined if it was ended before that was known. */
  readonly started: Promise<boolean | undefined>;
  /** Resolves when its memory is free. */
  readonly exited: Promise<unknown>;
  /** It must not get another job. */
  isSpent = false;
  private readonly isUnwanted = new Int32Array(new SharedArrayBuffer(4));
  private hasFailed = false;
  private readonly worker: Worker;
  private readonly stopped = new AbortController();
  /** The ids of the policies that it has, so that the event loop need not copy a large one for each job. */
  private readonly policies: LRUCache<string, true>;
  private readonly dropped: string[] = [];

  constructor(
    readonly heapBytes: number,
    /** From then on it runs at a lower priority, which cannot be raised again. */
    public hasHadHeavyJob: boolean,
  ) {
    const heapMb = Math.ceil(heapBytes / MIB);
    this.worker = new Worker(packageFile("dist/inspect/worker-entry.js"), {
      workerData: { givesWay: hasHadHeavyJob, isUnwanted: this.isUnwanted },
      resourceLimits: {
        maxOldGenerationSizeMb: heapMb,
        maxYoungGenerationSizeMb: Math.min(96, Math.max(6, heapMb / 8)),
      },
    });
    this.worker.on("error", (error) => this.fail(error));
    this.exited = new Promise((resolve) => this.worker.once("exit", resolve));
    this.started = this.reply().then(
      () => true,
      () => (this.hasFailed ? false : undefined),
    );
    this.worker.unref();
    this.policies = new LRUCache({
      maxSize: Math.ceil(Math.min(heapBytes / 3, 64 * MIB)),
      dispose: (_held, id) => this.dropped.push(id),
    });
  }

  /**
   * Calls a function of `worker.ts`. Bytes are handed over with their whole buffer, which is then empty here. Rejects
   * with the thread's error, or with the reason that `end` was given.
   */
  async call<Name extends keyof Tasks>(name: Name, ...args: Parameters<Tasks[Name]>): Promise<ReturnType<Tasks[Name]>> {
    this.worker.ref();
    try {
      await this.started;
      this.stopped.signal.throwIfAborted();
      const [first] = args;
      const handedOver = first instanceof Uint8Array ? [first.buffer as ArrayBuffer] : [];
      this.worker.postMessage({ name, args, givesWay: this.hasHadHeavyJob }, handedOver);
      return await this.reply();
    } finally {
      if (!this.isSpent) this.worker.unref();
    }
  }

  /** Runs the checks on the message that `parse` has left in the thread. */
  check(context: Context | undefined): Promise<ReturnType<Tasks["check"]>> {
    if (!context) return this.call("check", undefined, []);
    const { policy } = context;
    const isThere = this.policies.get(policy.id);
    if (!isThere) this.policies.set(policy.id, true, { size: Math.min(heapForPolicy(policy), this.policies.maxSize) });
    return this.call("check", { ...context, policy: isThere ? policy.id : policy }, this.dropped.splice(0));
  }

  /** Has `check` give up at its next step, or go on as usual again. That keeps the thread, and its compiled code. */
  setUnwanted(isUnwanted: boolean): void {
    Atomics.store(this.isUnwanted, 0, Number(isUnwanted));
  }

  end(reason: unknown = "ended"): Promise<unknown> {
    this.isSpent = true;
    this.stopped.abort(reason);
    return this.worker.terminate();
  }

  private fail(error: Error): void {
    this.hasFailed ||= !this.isSpent;
    void this.end(error);
  }

  // biome-ignore lint/suspicious/noExplicitAny: `call` gives it the type of its task
  private async reply(): Promise<any> {
    const { signal } = this.stopped;
    const [result] = await once(this.worker, "message", { signal }).catch((error) => {
      throw signal.reason ?? error;
    });
    return result;
  }
}

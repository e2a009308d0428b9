import { internalError, type JudgedFinding, refusing } from "../findings/finding.js";
import type { Account } from "../scheduler/account.js";
import { FairQueue } from "../scheduler/fair-queue.js";
import { besideStreams, type ThreadMemory } from "../scheduler/memory-plan.js";
import { type Seat, ThreadRoom } from "./thread-room.js";
import { ThreadStock } from "./thread-stock.js";
import type { WorkerThread } from "./worker-thread.js";

export interface WorkerLimits extends ThreadMemory {
  timeoutMs: number;
}

export interface Job<Result> {
  account: Account;
  /** The heap that it should have. If that proves too small, it is run once more with the largest. */
  heapBytes: number;
  expectedMs: number;
  /** It should be done in a few milliseconds. */
  isLight?: boolean;
  /** False once no one waits for its result. */
  isWanted(): boolean;
  work(thread: WorkerThread): Promise<Result>;
}

/** Why a job has no result. */
export type Failure = JudgedFinding | "unwanted";
export type Outcome<Result> = { result: Result } | { failure: Failure };

/** A job that waits or runs. `stop` ends it with that failure. */
interface Open {
  job: Job<unknown>;
  stop(failure: Failure): void;
}

interface Waiting {
  heapBytes: number;
  start(seat: Seat): void;
}

/** How often jobs are asked whether they are still wanted. */
const WATCH_MS = 50;
/** How long an unwanted job has to give up before its thread is ended. Starting another takes about as long. */
const GIVE_UP_MS = 500;

/** Gives each job a worker thread to itself, in fair order and within the memory that threads may take. */
export class WorkerPool {
  private readonly waiting = new FairQueue<Waiting>("threads");
  private readonly room: ThreadRoom;
  private readonly open = new Set<Open>();
  private readonly threads: ThreadStock;
  private watch: NodeJS.Timeout | undefined;
  private isClosed = false;

  /** `isShared` says whether the process serves more than one organisation. */
  constructor(
    private readonly limits: WorkerLimits,
    private readonly isShared: () => boolean = () => false,
    private readonly openStreams: () => number = () => 0,
  ) {
    this.room = new ThreadRoom(() => this.memory, isShared);
    this.threads = new ThreadStock(() => this.memory.totalBytes, this.room.heapFor(0));
  }

  /** Never rejects. The time limit starts when the job gets its thread. */
  async run<Result>(job: Job<Result>): Promise<Outcome<Result>> {
    const { largestHeap } = this.memory;
    const heapBytes = this.room.heapFor(job.heapBytes);
    let outcome = await this.attempt(job, heapBytes);
    if (outcome === "out of memory" && heapBytes < largestHeap) outcome = await this.attempt(job, largestHeap);
    return outcome === "out of memory" ? { failure: refusing("limit.inspection") } : outcome;
  }

  get memory(): ThreadMemory {
    return besideStreams(this.limits, this.openStreams());
  }

  get hasWaitingJobs(): boolean {
    return !this.waiting.isEmpty;
  }

  get isBroken(): boolean {
    return this.threads.isBroken;
  }

  async probe(): Promise<void> {
    if (!this.isClosed) await this.threads.probe();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const { stop } of this.open) stop(refusing("proxy.stopping"));
    await this.threads.close();
  }

  private attempt<Result>(job: Job<Result>, heapBytes: number): Promise<Outcome<Result> | "out of memory"> {
    if (this.isClosed) return Promise.resolve({ failure: refusing("proxy.stopping") });
    return new Promise((resolve) => {
      let thread: WorkerThread | undefined;
      let timer: NodeJS.Timeout | undefined;
      const settle = (outcome: Outcome<Result> | "out of memory"): void => {
        clearTimeout(timer);
        this.open.delete(open);
        resolve(outcome);
      };
      const stop = (failure: Failure): void => {
        settle({ failure });
        if (withdraw()) queueMicrotask(() => this.startNext());
        thread?.setUnwanted(true);
        if (thread && failure === "unwanted") timer = setTimeout(() => thread?.end(), GIVE_UP_MS);
        else void thread?.end();
      };
      const start = async (seat: Seat): Promise<void> => {
        const leave = this.occupy(seat, job.expectedMs);
        timer = setTimeout(stop, this.limits.timeoutMs, refusing("limit.inspection"));
        try {
          if (!job.isWanted()) return settle({ failure: "unwanted" });
          // A job that has the process to itself need not give way.
          const isHeavy = !job.isLight && (this.isShared() || this.openStreams() > 1);
          thread = this.threads.take(heapBytes, isHeavy, this.isShared());
          settle({ result: await job.work(thread) });
        } catch (error) {
          void thread?.end();
          const isOutOfMemory = (error as NodeJS.ErrnoException)?.code === "ERR_WORKER_OUT_OF_MEMORY";
          settle(isOutOfMemory ? "out of memory" : { failure: internalError(error) });
        } finally {
          // A thread does not stop in the middle of parsing, and its job pays until it does.
          await (thread?.isSpent ? thread.exited : thread && this.threads.giveBack(thread));
          leave();
        }
      };
      const open: Open = { job, stop };
      const withdraw = this.waiting.add(job.account, { heapBytes, start });
      this.open.add(open);
      this.watch ??= setInterval(() => this.dropUnwanted(), WATCH_MS).unref();
      this.startNext();
    });
  }

  /** Returns the function that frees the seat, and charges its account for the time. */
  private occupy(seat: Seat, expectedMs: number): () => void {
    const startedAt = performance.now();
    this.room.take(seat);
    this.waiting.advance(seat.account, expectedMs);
    return () => {
      this.waiting.charge(seat.account, performance.now() - startedAt, expectedMs);
      this.room.leave(seat);
      this.startNext();
    };
  }

  private startNext(): void {
    while (!this.waiting.isEmpty) {
      const seatFor = this.room.offer();
      let seat: Seat | undefined;
      const next = this.waiting.take(({ heapBytes }, account) => {
        seat = seatFor(account, heapBytes);
        return seat !== undefined;
      });
      if (!next) break;
      next.job.start(seat as Seat);
    }
    // Starting a thread takes longer than a small job does, so one is kept ready for the next organisation.
    if (this.isShared() && this.open.size > 0) this.threads.keepSpare();
  }

  private dropUnwanted(): void {
    for (const { job, stop } of this.open) if (!job.isWanted()) stop("unwanted");
    if (this.open.size > 0) return;
    clearInterval(this.watch);
    this.watch = undefined;
  }
}

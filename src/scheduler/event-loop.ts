import type { Account } from "./account.js";
import { FairQueue } from "./fair-queue.js";

/**
 * `sliceMs` is how long work may go on before sockets are read again. `jobMs` is how long one inspection may hold the
 * loop before it is moved to a worker thread. A caller who is alone delays only their own calls, and long
 * slices cost less.
 */
const SHARED = { sliceMs: 1, jobMs: 8 };
const ALONE = { sliceMs: 5, jobMs: 200 };
/** The loop counts as shared for this long after two callers have used it in turn. */
const SHARED_FOR_MS = 10_000;

/** Shares the event loop's time. Work runs at once while the current slice lasts, and after that in fair order. */
export class EventLoop {
  private readonly waiting = new FairQueue<() => void>("loop");
  private sliceStart: number | undefined;
  private isWorkingOff = false;
  private lastUser: Account | undefined;
  private sharedUntil = Number.NEGATIVE_INFINITY;
  private times = ALONE;

  constructor(private readonly now: () => number = () => performance.now()) {}

  get jobMs(): number {
    return this.times.jobMs;
  }

  /** Returns what `work` does, or a promise of it if it has to wait. One account's work runs in order. */
  run<Result>(account: Account, work: () => Result): Result | Promise<Awaited<Result>> {
    const start = this.now();
    if (account !== (this.lastUser ?? account)) this.sharedUntil = start + SHARED_FOR_MS;
    this.lastUser = account;
    this.times = start < this.sharedUntil ? SHARED : ALONE;
    const isFree = this.hasTimeAt(start) && this.waiting.isEmpty;
    // A call passes here several times, and would lose a slice each time if it waited only to go first.
    if ((isFree || this.waiting.wouldGoFirst(account)) && !this.isWorkingOff) {
      this.waiting.start(account);
      try {
        return work();
      } finally {
        this.waiting.charge(account, this.now() - start);
      }
    }
    return new Promise((resolve, reject) => {
      this.waiting.add(account, () => {
        try {
          resolve(work() as Awaited<Result>);
        } catch (error) {
          reject(error);
        }
      });
    });
  }

  private hasTimeAt(now: number): boolean {
    if (this.sliceStart === undefined) {
      this.sliceStart = now;
      setImmediate(this.endSlice);
    }
    return now - this.sliceStart < this.times.sliceMs;
  }

  private readonly endSlice = (): void => {
    this.sliceStart = undefined;
    this.workOff(this.now());
  };

  private workOff(start: number): void {
    const next = !this.waiting.isEmpty && this.hasTimeAt(start) ? this.waiting.take() : undefined;
    this.isWorkingOff = next !== undefined;
    if (!next) return;
    next.job();
    // What follows from a job, such as recording and delivering its message, runs in promise callbacks and is part of
    // its cost. A tick that is queued from a microtask runs once those are all done.
    queueMicrotask(() =>
      process.nextTick(() => {
        const end = this.now();
        this.waiting.charge(next.account, end - start);
        this.workOff(end);
      }),
    );
  }
}

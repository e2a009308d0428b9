import { footprintOf } from "../scheduler/memory-plan.js";
import { WorkerThread } from "./worker-thread.js";

/** An idle thread keeps the memory of its last job, so a large one goes soon. */
const IDLE_MS = { smallest: 300_000, larger: 15_000 };

/** The threads that exist. Idle ones are used again, or ended when another size needs their memory. */
export class ThreadStock {
  private readonly threads = new Set<WorkerThread>();
  /** Longest idle first. */
  private readonly idle = new Map<WorkerThread, NodeJS.Timeout>();
  private lastStart: "none" | "worked" | "failed" = "none";

  constructor(
    private readonly totalBytes: () => number,
    private readonly smallestHeap: number,
  ) {}

  /**
   * With `keepsSpare`, a heavy job leaves the thread that light ones have warmed up, since the next of those would
   * otherwise wait for another to start. Throws if the system has no thread to give.
   */
  take(heapBytes: number, isHeavy: boolean, keepsSpare: boolean): WorkerThread {
    const idle = this.idleWith(heapBytes);
    const kept = isHeavy && keepsSpare ? this.spare : undefined;
    const others = idle.filter((thread) => thread !== kept);
    const found = others.findLast(({ hasHadHeavyJob }) => hasHadHeavyJob === isHeavy) ?? others.at(-1);
    const thread = found ?? this.startInPlaceOfIdle(heapBytes, isHeavy);
    thread.hasHadHeavyJob ||= isHeavy;
    thread.setUnwanted(false);
    return this.wake(thread);
  }

  giveBack(thread: WorkerThread): void {
    const idleMs = thread.heapBytes === this.smallestHeap ? IDLE_MS.smallest : IDLE_MS.larger;
    this.idle.set(thread, setTimeout(() => this.wake(thread).end(), idleMs).unref());
  }

  /** Has a small thread ready for light jobs, unless threads fail to start or there is no memory for one. */
  keepSpare(): void {
    // One that is busy with a light job will be back before another has started.
    const hasOne = [...this.threads].some(
      (one) => one.heapBytes === this.smallestHeap && !one.hasHadHeavyJob && !one.isSpent,
    );
    if (!hasOne && this.lastStart !== "failed") this.startSpare();
  }

  get isBroken(): boolean {
    return this.lastStart === "failed";
  }

  /** Unless the last start has shown that threads work, starts one to find out. */
  async probe(): Promise<void> {
    if (this.lastStart === "worked") return;
    this.startSpare();
    const usable = [...this.threads].filter(({ isSpent }) => !isSpent);
    if ((await Promise.all(usable.map(({ started }) => started))).includes(true)) this.lastStart = "worked";
  }

  async close(): Promise<void> {
    await Promise.all([...this.threads].map((thread) => thread.end()));
  }

  /** The idle small thread that was used last, of those that have had only light jobs. */
  private get spare(): WorkerThread | undefined {
    return this.idleWith(this.smallestHeap).findLast(({ hasHadHeavyJob }) => !hasHadHeavyJob);
  }

  private startInPlaceOfIdle(heapBytes: number, isHeavy: boolean): WorkerThread {
    const { spare } = this;
    const worth = (thread: WorkerThread): number => (thread === spare ? 0 : -thread.heapBytes);
    for (const thread of [...this.idle.keys()].sort((a, b) => worth(a) - worth(b))) {
      if (this.hasMemoryFor(heapBytes)) break;
      if (thread.heapBytes === heapBytes && !thread.isSpent) return thread;
      void this.wake(thread).end();
    }
    return this.start(heapBytes, isHeavy);
  }

  private startSpare(): void {
    if (this.spare || !this.hasMemoryFor(this.smallestHeap)) return;
    try {
      this.giveBack(this.start(this.smallestHeap, false));
    } catch {
      // `lastStart` has it, and the next job reports why.
    }
  }

  private start(heapBytes: number, isHeavy: boolean): WorkerThread {
    try {
      const thread = new WorkerThread(heapBytes, isHeavy);
      this.threads.add(thread);
      void thread.exited.then(() => this.threads.delete(this.wake(thread)));
      void thread.started.then((hasStarted) => {
        if (hasStarted !== undefined) this.lastStart = hasStarted ? "worked" : "failed";
      });
      return thread;
    } catch (error) {
      this.lastStart = "failed";
      throw error;
    }
  }

  private idleWith(heapBytes: number): WorkerThread[] {
    return [...this.idle.keys()].filter((thread) => thread.heapBytes === heapBytes && !thread.isSpent);
  }

  private hasMemoryFor(heapBytes: number): boolean {
    let bytes = footprintOf(heapBytes);
    for (const thread of this.threads) if (!thread.isSpent) bytes += footprintOf(thread.heapBytes);
    return bytes <= this.totalBytes();
  }

  private wake(thread: WorkerThread): WorkerThread {
    clearTimeout(this.idle.get(thread));
    this.idle.delete(thread);
    return thread;
  }
}

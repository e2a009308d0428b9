import { afterPromises } from "../runtime/after-promises.js";
import type { Account } from "./account.js";
import { FairQueue } from "./fair-queue.js";

/**
 * `sliceMs` is how long work may go on before sockets are read again. `jobMs` is how long one inspection may hold the
 * loop before it is moved to a worker thread. A caller who is alone delays only their own calls, and long
 * slices cost less.
 */
const SHARED = { sliceMs: 1, jobMs: 8 };
const ALONE = { sliceMs: 5, jobMs: 200 };
/** How long a slice may be put off while connections arrive. */
const ACCEPTING_MS = 3;
/** The loop counts as shared for this long after two callers have used it in turn. */
const SHARED_FOR_MS = 10_000;
/**
 * A call needs about ten turns of the loop, and one busy neighbour makes each of them long. So a slice goes on for
 * `sliceMs` while a light organisation has work, and that work goes first until it is up to `burstMs` ahead of its share.
 * An organisation is light while it uses less than `share` of the loop's time, give or take `burstMs`, and has not had
 * work waiting for `backlogMs` on end.
 */
const LIGHT = { share: 0.25, burstMs: 20, backlogMs: 50, sliceMs: 8 };

/** Shares the event loop's time. Work runs at once while the current slice lasts, and after that in fair order. */
export class EventLoop {
  private readonly waiting = new FairQueue<() => void>("loop", () => this.now());
  private sliceStart: number | undefined;
  private isWorkingOff = false;
  private hasAccepted = false;
  private acceptsUntil: number | undefined;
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
    if (this.mayStartAt(start, account)) {
      this.waiting.start(account, this.waiting.leadOf(account.organisation) > 0);
      try {
        return work();
      } finally {
        this.charge(account, start);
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

  /** Counts time that was spent for an account outside `run`, as if it had been part of the current slice. */
  add(account: Account, ms: number): void {
    this.charge(account, this.now() - ms);
    if (this.sliceStart !== undefined) this.sliceStart -= ms;
  }

  /**
   * Node.js accepts one connection in each turn of the loop, so behind a hundred of one organisation's, another's would
   * wait for a hundred slices. While connections arrive, the next slice is put off for a moment and turns are short.
   */
  noteConnection(): void {
    this.hasAccepted = true;
  }

  private mayStartAt(now: number, { organisation }: Account): boolean {
    const usedMs = this.usedOfSlice(now);
    if (this.isWorkingOff) return false;
    if (this.waiting.isEmpty && usedMs < this.times.sliceMs) return true;
    if (usedMs >= LIGHT.sliceMs || this.waiting.backlogMsOf(organisation) !== undefined) return false;
    return this.isLight(organisation, now) && this.mayGoAhead(organisation);
  }

  /** The lead is divided, since whoever's turn it is has to wait for all who go ahead. */
  private mayGoAhead(organisation: Account): boolean {
    return this.waiting.leadOf(organisation) * this.waiting.organisations < LIGHT.burstMs;
  }

  private isLight(organisation: Account, now: number): boolean {
    const unearnedMs = (organisation.usage.loop.earnedAt - now) * LIGHT.share;
    return unearnedMs < LIGHT.burstMs && (this.waiting.backlogMsOf(organisation) ?? 0) < LIGHT.backlogMs;
  }

  /** Starts a slice if there is none. */
  private usedOfSlice(now: number): number {
    if (this.sliceStart === undefined) {
      this.sliceStart = now;
      setImmediate(this.endSlice);
    }
    return now - this.sliceStart;
  }

  /** Returns the time. */
  private charge(account: Account, start: number): number {
    const end = this.now();
    this.waiting.charge(account, end - start);
    const usage = account.organisation.usage.loop;
    const earnedAt = Math.max(usage.earnedAt, start) + (end - start) / LIGHT.share;
    // What it took long ago is not held against it.
    usage.earnedAt = Math.min(earnedAt, end + (2 * LIGHT.burstMs) / LIGHT.share);
    return end;
  }

  private readonly endSlice = (): void => {
    const now = this.now();
    const keepsAccepting = this.hasAccepted && now < (this.acceptsUntil ?? Number.POSITIVE_INFINITY);
    this.acceptsUntil = keepsAccepting ? (this.acceptsUntil ?? now + ACCEPTING_MS) : undefined;
    this.hasAccepted = false;
    if (keepsAccepting) return void setImmediate(this.endSlice);
    this.sliceStart = undefined;
    this.workOff(now);
  };

  private workOff(start: number): void {
    const next = this.waiting.isEmpty ? undefined : this.takeNext(start);
    this.isWorkingOff = next !== undefined;
    if (!next) return;
    next.job();
    // What follows from a job, such as recording and delivering its message, runs in promise callbacks and is part of
    // its cost.
    afterPromises(() => this.workOff(this.charge(next.account, start)));
  }

  private takeNext(now: number): { job: () => void; account: Account } | undefined {
    const usedMs = this.usedOfSlice(now);
    const light =
      usedMs < LIGHT.sliceMs ? this.waiting.firstOrganisation((each) => this.isLight(each, now)) : undefined;
    if (!light) return usedMs < this.times.sliceMs ? this.waiting.take() : undefined;
    return this.mayGoAhead(light) ? this.waiting.takeOf(light) : this.waiting.take();
  }
}

import type { Account } from "./account.js";
import type { ByteBudget } from "./byte-budget.js";
import type { EventLoop } from "./event-loop.js";

const BYTES_READ_PER_MS = 256 * 1024;

/** One caller's handle on what the process shares. Whatever is done or held through it counts as that caller's. */
export class Share {
  constructor(
    readonly account: Account,
    readonly loop: EventLoop,
    readonly budget: ByteBudget,
  ) {}

  /** Runs `work` on the event loop in the caller's turn. Returns a promise only if that is not now. */
  run<Result>(work: () => Result): Result | Promise<Awaited<Result>> {
    return this.loop.run(this.account, work);
  }

  /** For what follows to run in the caller's turn. If that is now, what follows is not timed, and counts as `expectedMs`. */
  turn(expectedMs = 0): Promise<undefined> | undefined {
    const waiting = this.run(nothing);
    if (!waiting) this.loop.add(this.account, expectedMs);
    return waiting;
  }

  /** Node.js reads a socket before anyone can time it, so that is counted by its bytes. */
  chargeForReading(bytes: number): void {
    this.loop.add(this.account, bytes / BYTES_READ_PER_MS);
  }

  hold(bytes: number): void {
    this.budget.hold(this.account, bytes);
  }

  release(bytes: number): void {
    this.budget.hold(this.account, -bytes);
  }
}

function nothing(): undefined {}

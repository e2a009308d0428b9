import type { Account } from "../scheduler/account.js";

const REMEMBERED_MS = 1000;
/** The size of a smaller message says little about its cost, and most of a caller's messages are that small. */
const SMALLEST_BYTES = 16 * 1024;

/**
 * Whose messages have just used up their time on the event loop. A caller's next one of that size is likely to do so
 * too, and each vain attempt holds up everyone else.
 */
export class Overruns {
  private readonly last = new WeakMap<Account, { bytes: number; until: number }>();

  note(caller: Account, bytes: number): void {
    this.last.set(caller, { bytes, until: performance.now() + REMEMBERED_MS });
  }

  foretell(caller: Account, bytes: number): boolean {
    const last = bytes < SMALLEST_BYTES ? undefined : this.last.get(caller);
    return last !== undefined && bytes >= 0.75 * last.bytes && performance.now() < last.until;
  }
}

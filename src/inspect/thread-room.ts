import { availableParallelism } from "node:os";
import type { Account } from "../scheduler/account.js";
import { footprintOf, SMALLEST_HEAP, type ThreadMemory } from "../scheduler/memory-plan.js";

/** How many threads one caller can keep busy. */
const CORES = Math.min(4, Math.max(2, availableParallelism()));

/** The room that a running job takes. */
export interface Seat {
  account: Account;
  bytes: number;
  isReserved: boolean;
}

/**
 * Decides whether a job may start now. A job cannot be interrupted, so fair order is not enough: there has to be a
 * thread, and memory for it, that those who are already being served cannot take.
 */
export class ThreadRoom {
  private readonly seats = new Set<Seat>();

  /** `isShared` says whether the process serves more than one organisation. */
  constructor(
    private readonly memory: () => ThreadMemory,
    private readonly isShared: () => boolean,
  ) {}

  /** Heaps double in size, so that a thread can be used again for a job that is much like its last. */
  heapFor(wantedBytes: number): number {
    const heap = SMALLEST_HEAP * 2 ** Math.max(0, Math.ceil(Math.log2(wantedBytes / SMALLEST_HEAP)));
    return Math.min(heap, this.memory().largestHeap);
  }

  /**
   * Returns a function to ask about the waiting jobs in their fair order. Once one lacks memory, those behind it can
   * use only the reserve, or a stream of small jobs would keep a large one waiting for ever.
   */
  offer(): (account: Account, heapBytes: number) => Seat | undefined {
    const { totalBytes, reservedBytes } = this.memory();
    const seats = [...this.seats];
    const taken = (isReserved: boolean): number =>
      seats.reduce((sum, seat) => sum + (seat.isReserved === isReserved ? seat.bytes : 0), 0);
    let free = totalBytes - reservedBytes - taken(false);
    const freeReserve = reservedBytes - taken(true);
    return (account, heapBytes) => {
      const whom = this.isShared() ? "organisation" : "server";
      const own = seats.filter((seat) => seat.account[whom] === account[whom]);
      // With the reserve and the rest, one organisation would hold all that there is.
      if (own.some(({ isReserved }) => isReserved)) return undefined;
      const isNewcomer = own.length === 0;
      const most = isNewcomer ? 2 * CORES : seats.some((seat) => seat.account === account) ? CORES : CORES + 1;
      if (seats.length >= most) return undefined;
      const bytes = footprintOf(heapBytes);
      // The memory may have shrunk since the job was sized, and it must not wait for ever.
      if (bytes <= free || seats.length === 0) return { account, bytes, isReserved: false };
      free = 0;
      return isNewcomer && bytes <= freeReserve ? { account, bytes, isReserved: true } : undefined;
    };
  }

  take(seat: Seat): void {
    this.seats.add(seat);
  }

  leave(seat: Seat): void {
    this.seats.delete(seat);
  }
}

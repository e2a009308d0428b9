import { totalmem } from "node:os";

const MIB = 2 ** 20;
/** Outside a container, Sallyport plans for this much, or for half of the machine's memory if that is less. */
const WITHOUT_CONTAINER = 2048 * MIB;
/** Node.js, Sallyport's code and the young generation of its heap. */
const RUNTIME_BYTES = 144 * MIB;
/** Buffers are copied when they are joined or edited, and are freed only by the next collection. */
const BUFFER_OVERHEAD = 1.5;
/** A thread takes this much beside its heap, and a part of its heap's size again for its young generation and input. */
const THREAD_BYTES = 24 * MIB;
const THREAD_OVERHEAD = 1.2;

/** An open request or stream, with both its connections and its part of the heap's slack. */
const STREAM_BYTES = 45 * 1024;
/** Threads are used again only for the same size of heap, so their memory changes in steps. */
const STEP_BYTES = 16 * MIB;

/** The heap of the threads that most work runs in. */
export const SMALLEST_HEAP = 48 * MIB;

/** What worker threads may take. */
export interface ThreadMemory {
  /** The heap of one thread, at most. */
  largestHeap: number;
  /** All that the threads take together, as `footprintOf` counts it. */
  totalBytes: number;
  /** The part of that which only an organisation with no running job can use. */
  reservedBytes: number;
  /** `largestHeap` was set by hand. */
  isGiven?: boolean;
}

export interface MemoryPlan {
  totalBytes: number;
  /** The sum of the parts. It is more than `totalBytes` if that is very small, or if a part was set by hand. */
  plannedBytes: number;
  bufferBytes: number;
  cacheBytes: number;
  threads: ThreadMemory;
}

export function footprintOf(heapBytes: number): number {
  return Math.floor(heapBytes * THREAD_OVERHEAD) + THREAD_BYTES;
}

/** The memory limit of the process's control group. Without one, Node.js reports nothing, 0 or a huge number. */
export function containerLimit(): number | undefined {
  const limit = process.constrainedMemory();
  return limit > 0 && limit < totalmem() ? limit : undefined;
}

/** Divides one amount of memory. A part that is given keeps its size, and leaves the others as they would have been. */
export function planMemory(
  totalBytes = Math.min(WITHOUT_CONTAINER, totalmem() / 2),
  given: { bufferBytes?: number | undefined; largestHeap?: number | undefined } = {},
): MemoryPlan {
  const runtimeBytes = RUNTIME_BYTES + totalBytes / 32;
  const cacheBytes = Math.ceil(totalBytes / 16);
  const ownBufferBytes = Math.ceil(totalBytes / 8);
  const threads = planThreads(totalBytes - runtimeBytes - cacheBytes - ownBufferBytes * BUFFER_OVERHEAD, given);
  const bufferBytes = given.bufferBytes ?? ownBufferBytes;
  const plannedBytes = Math.floor(runtimeBytes + cacheBytes + bufferBytes * BUFFER_OVERHEAD + threads.totalBytes);
  return { totalBytes, plannedBytes, bufferBytes, cacheBytes, threads };
}

/** What open streams leave of the threads' memory. That is never less than one small thread and the reserve. */
export function besideStreams(threads: ThreadMemory, streams: number): ThreadMemory {
  const taken = Math.floor((streams * STREAM_BYTES) / STEP_BYTES) * STEP_BYTES;
  const bytes = Math.max(threads.totalBytes - taken, 2 * footprintOf(SMALLEST_HEAP));
  return bytes >= threads.totalBytes ? threads : planThreads(bytes, threads.isGiven ? threads : {});
}

function planThreads(bytes: number, given: { largestHeap?: number | undefined }): ThreadMemory {
  const smallest = footprintOf(SMALLEST_HEAP);
  const reservedBytes = bytes < 2 * smallest ? 0 : Math.max(smallest, Math.floor(bytes / 5));
  const fitting = Math.floor((bytes - reservedBytes - THREAD_BYTES) / THREAD_OVERHEAD);
  const largestHeap = given.largestHeap ?? Math.max(SMALLEST_HEAP, fitting);
  const totalBytes = Math.max(bytes, footprintOf(largestHeap) + reservedBytes);
  return { largestHeap, reservedBytes, totalBytes, isGiven: given.largestHeap !== undefined };
}

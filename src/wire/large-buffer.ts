/** From this size on, bytes get a buffer of the kind below. V8 counts all of one, and collects after every second. */
export const LARGE_BYTES = 8 * 2 ** 20;
/** glibc maps a block of more than 32 MiB by itself, and gives it back when it is freed. It may keep a smaller one. */
const MAPPED_BYTES = 33 * 2 ** 20;

/** An uninitialised buffer of at least `bytes`, shared with no other. Its pages take no memory until they are written. */
export function bufferFor(bytes: number): Buffer {
  return Buffer.allocUnsafeSlow(bytes < LARGE_BYTES ? bytes : Math.max(bytes, MAPPED_BYTES));
}

/** Calls back once all promise callbacks that are due have run, and those that they lead to, but before any I/O. */
export function afterPromises(callback: () => void): void {
  // A tick that is queued from a microtask waits until there are no microtasks left.
  queueMicrotask(() => process.nextTick(callback));
}

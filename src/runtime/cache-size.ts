/** The options of an `LRUCache` of so many entries. Its own `max` would allocate room for them all at the start. */
export function upTo(entries: number): { maxSize: number; sizeCalculation: () => number } {
  return { maxSize: entries, sizeCalculation: () => 1 };
}

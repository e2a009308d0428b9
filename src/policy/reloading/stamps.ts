import { statSync } from "node:fs";

/**
 * Identifies a version of a file. `stat` follows links, so it sees a ConfigMap's symlink swap, and it works where file
 * events do not.
 */
export interface Stamp {
  inode: number;
  size: number;
  modified: number;
  changed: number;
}

export type Stamps = ReadonlyMap<string, Stamp | undefined>;

/** Lets one round of polling call `stat` only once for a file that many organisations extend. */
export type StampCache = Map<string, Stamp | undefined>;

export function stampOf(path: string): Stamp | undefined {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return { inode: ino, size, modified: mtimeMs, changed: ctimeMs };
  } catch {
    return undefined;
  }
}

export function stillStand(stamps: Stamps, cache: StampCache): boolean {
  for (const [path, then] of stamps) {
    if (!cache.has(path)) cache.set(path, stampOf(path));
    const now = cache.get(path);
    if (now?.inode !== then?.inode || now?.size !== then?.size) return false;
    if (now?.modified !== then?.modified || now?.changed !== then?.changed) return false;
  }
  return true;
}

export function looksCutShort(before: Stamp | undefined, now: Stamp | undefined): boolean {
  return before !== undefined && (now === undefined || (now.inode === before.inode && now.size < before.size));
}

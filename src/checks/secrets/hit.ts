import type { Splice } from "../../wire/edit.js";
import { maskFor } from "./mask.js";

/** A secret in a text, with the splice that masks it. */
export interface Hit extends Splice {
  detector: string;
  /** The value itself, decoded. It is never recorded. */
  secret: string;
  /** Only its surroundings gave it away, so other copies of it have to be looked for. */
  byContext?: boolean;
  /** Its name, if only a name such as `approvalToken` and its generated look gave it away. */
  handle?: string;
  /** It is here because the same value was found elsewhere in the message. */
  isCopy?: boolean;
  /** It is a credential that is also an ordinary word, and stays where a word has a job to do. */
  isWord?: boolean;
  /** "page": made to be published in a web page. "anywhere": no secret, whatever name it stands under. */
  publishable?: "page" | "anywhere" | undefined;
}

/** Adds what it finds in plain text to `hits`. Decoding is the scanner's job. */
export interface Finder {
  (text: string, hits: Hit[]): void;
  /** It finds nothing in text that is shorter. */
  shortest?: number | undefined;
}

export interface Range {
  start: number;
  end: number;
}

export function hitAt(text: string, start: number, end: number, detector: string): Hit {
  return { start, end, detector, secret: text.slice(start, end), text: maskFor(detector) };
}

export function contextHitAt(text: string, start: number, end: number, detector: string): Hit {
  return { start, end, detector, secret: text.slice(start, end), text: maskFor(detector), byContext: true };
}

/** The last index whose `startOf` is at most `position`, or -1. */
export function lastAtOrBefore<Item>(
  sorted: readonly Item[],
  position: number,
  startOf: (item: Item) => number,
): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (startOf(sorted[middle] as Item) <= position) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

const startOfRange = (range: Range): number => range.start;

/** The one of `ranges`, which are in order and apart, that holds a position. */
export function rangeAt<Item extends Range>(ranges: readonly Item[], position: number): Item | undefined {
  if (ranges.length === 0) return undefined;
  const index = lastAtOrBefore(ranges, position, startOfRange);
  const range = index === -1 ? undefined : ranges[index];
  return range && position < range.end ? range : undefined;
}

/** Matches a sticky pattern at a position. */
export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** Whether a sticky pattern matches at a position. */
export function isAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}

export function isAlphanumeric(code: number): boolean {
  const lower = code | 0x20;
  return (lower >= 0x61 && lower <= 0x7a) || (code >= 0x30 && code <= 0x39);
}

const AFTER_ESCAPE = /(?<=\\[nrt]|\[[\d;]{0,12}m)/y;

/** Whether a word can begin here. A written `\n` and a terminal's colour code end in a letter, yet part words. */
export function startsWord(text: string, at: number): boolean {
  return at === 0 || !isAlphanumeric(text.charCodeAt(at - 1)) || matchAt(AFTER_ESCAPE, text, at) !== null;
}

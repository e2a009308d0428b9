import { type Finder, type Hit, isAlphanumeric, lastAtOrBefore, startsWord } from "../hit.js";
import { shapedMask } from "../mask.js";

const MIN_LITERAL = 4;
/** A shorter value counts only as a word of its own. */
const DISTINCT_LENGTH = 12;
/** Only this much of a value is searched for, which bounds the work at each position. */
const HEAD = 128;
const FEW = 24;

interface Literal {
  head: string;
  value: string;
  detector: string;
  /** The longest other literal that this one starts with. */
  shorter?: Literal | undefined;
}

/** Finds known values, given with their detectors' ids, in time that does not grow with their number. */
export function literalFinder(values: ReadonlyMap<string, string>): Finder {
  const literals: Literal[] = [];
  for (const [value, detector] of values)
    if (value.length >= MIN_LITERAL) literals.push({ head: value.slice(0, HEAD), value, detector, shorter: undefined });
  const shortest = literals.reduce((least, { head }) => Math.min(least, head.length), HEAD);
  return Object.assign(literals.length <= FEW ? oneByOne(literals) : allAtOnce(literals, shortest), { shortest });
}

function hitFor(text: string, start: number, { head, value, detector }: Literal): Hit | undefined {
  let end = start + head.length;
  while (end - start < value.length && text[end] === value[end - start]) end++;
  const needsBounds = value.length < DISTINCT_LENGTH || /^[\d.]+$/.test(head);
  if (needsBounds && (!startsWord(text, start) || isAlphanumeric(text.charCodeAt(end)))) return undefined;
  return { start, end, detector, secret: text.slice(start, end), text: shapedMask(value, detector) };
}

function oneByOne(literals: readonly Literal[]): Finder {
  return (text, hits) => {
    for (const literal of literals) {
      if (literal.head.length > text.length) continue;
      for (let at = text.indexOf(literal.head); at !== -1; ) {
        const hit = hitFor(text, at, literal);
        if (hit) hits.push(hit);
        at = text.indexOf(literal.head, hit?.end ?? at + 1);
      }
    }
  };
}

/** Literals are told apart by a hash of this many of their first characters, or of as many as the shortest has. */
const HASHED = 8;

function windowAt(text: string, at: number, length: number, shift: number): number {
  let window = 0;
  for (let offset = 0; offset < length; offset++) window = (window << shift) ^ text.charCodeAt(at + offset);
  return window;
}

function allAtOnce(literals: readonly Literal[], shortest: number): Finder {
  const hashed = Math.min(HASHED, shortest);
  // Each character moves the earlier ones up by so much that a window of 32 bits holds only the last `hashed`.
  const shift = Math.ceil(32 / hashed);
  // So many slots that few positions of a text hit one that is taken.
  const bits = Math.min(24, Math.ceil(Math.log2(literals.length)) + 6);
  const slotOf = (window: number): number => Math.imul(window, 0x9e3779b1) >>> (32 - bits);
  const taken = new Uint8Array(2 ** (bits - 3));
  const bySlot = new Map<number, Literal | Literal[]>();
  for (const literal of literals) {
    const slot = slotOf(windowAt(literal.head, 0, hashed, shift));
    taken[slot >>> 3] = (taken[slot >>> 3] as number) | (1 << (slot & 7));
    const alike = bySlot.get(slot);
    if (Array.isArray(alike)) alike.push(literal);
    else bySlot.set(slot, alike ? [alike, literal] : literal);
  }
  for (const alike of bySlot.values()) if (Array.isArray(alike)) putInOrder(alike);
  return (text, hits) => {
    let window = windowAt(text, 0, hashed - 1, shift);
    for (let at = 0; at + shortest <= text.length; at++) {
      window = (window << shift) ^ text.charCodeAt(at + hashed - 1);
      const slot = slotOf(window);
      if (((taken[slot >>> 3] as number) & (1 << (slot & 7))) === 0) continue;
      const here = text.slice(at, at + HEAD);
      // Whatever starts here is the last literal that sorts before this text, or one that the last one starts with.
      const alike = bySlot.get(slot);
      for (let literal = Array.isArray(alike) ? lastUpTo(alike, here) : alike; literal; literal = literal.shorter) {
        const hit = here.startsWith(literal.head) ? hitFor(text, at, literal) : undefined;
        if (hit === undefined) continue;
        hits.push(hit);
        at = hit.end - 1;
        window = windowAt(text, hit.end, hashed - 1, shift);
        break;
      }
    }
  };
}

function putInOrder(literals: Literal[]): void {
  literals.sort((a, b) => (a.head < b.head ? -1 : Number(a.head > b.head)));
  let previous: Literal | undefined;
  for (const literal of literals) {
    while (previous && !(literal.head.startsWith(previous.head) && literal.head !== previous.head))
      previous = previous.shorter;
    literal.shorter = previous;
    previous = literal;
  }
}

function lastUpTo(sorted: readonly Literal[], text: string): Literal | undefined {
  return sorted[lastAtOrBefore(sorted, 0, ({ head }) => Number(head > text))];
}

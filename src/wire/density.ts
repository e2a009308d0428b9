import { isAscii } from "node:buffer";

const QUOTE = 0x22;
const BACKSLASH = 0x5c;

/**
 * What V8 allocates for each mark of JSON's structure, in bytes, rounded up: an object, an array, a member's place and
 * its key's entry in a hidden class, a value's place with a boxed number, and a string's header.
 */
const HEAP_BYTES = new Uint8Array(256);
for (const [mark, bytes] of Object.entries({ "{": 64, "[": 56, ":": 48, ",": 24, '"': 24 }))
  HEAP_BYTES[mark.charCodeAt(0)] = bytes;

/** An object with a key such as "33" also gets an array that long, or a table. */
const INDEXED_BYTES = 256;

const mayStartIndex = (byte = 0): boolean => (byte >= 0x30 && byte <= 0x39) || byte === BACKSLASH;

/** What a JSON text takes in memory once parsed. */
export function parsedSizeOf(json: string): number {
  const counter = new DensityCounter();
  counter.push(Buffer.from(json));
  return counter.parsedBytes;
}

/**
 * Works out from a message's bytes how much memory it takes once parsed. Size alone does not tell: a byte of text takes
 * two to four, and a byte of `[{},{},…]` thirty. It takes the bytes in pieces, and does not judge whether they are JSON.
 */
export class DensityCounter {
  private bytes = 0;
  private structureBytes = 0;
  private isWide = false;
  private inString = false;
  private isFirstKey = false;
  /** 1 if the last piece ended in a backslash, whose escaped byte begins the next. */
  private skip = 0;

  /** The text, the strings that are copied out of it, and the structure. */
  get parsedBytes(): number {
    return this.bytes * (this.isWide ? 4 : 2) + this.structureBytes;
  }

  push(piece: Uint8Array): void {
    let { inString, structureBytes, isWide, isFirstKey } = this;
    let at = this.skip;
    for (; at < piece.length; at++) {
      const byte = piece[at] as number;
      if (!inString) {
        structureBytes += HEAP_BYTES[byte] as number;
        inString = byte === QUOTE;
        if (inString && isFirstKey && mayStartIndex(piece[at + 1])) structureBytes += INDEXED_BYTES;
        if (byte > 0x20) isFirstKey = byte === 0x7b;
      } else if (byte === QUOTE) inString = false;
      else if (byte === BACKSLASH && piece[++at] === 0x75) isWide = true;
    }
    this.skip = at - piece.length;
    this.bytes += piece.length;
    this.inString = inString;
    this.isFirstKey = isFirstKey;
    this.structureBytes = structureBytes;
    // One character beyond Latin-1 makes V8 hold a whole string at two bytes a character.
    this.isWide = isWide || !isAscii(piece);
  }
}

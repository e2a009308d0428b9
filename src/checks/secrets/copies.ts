import { unescape as percentDecoded } from "node:querystring";
import { COMMON_WORDS } from "./decide/common-words.js";
import { isIrregular, isMadeOfWords, looksChosen } from "./decide/looks.js";
import { literalFinder } from "./find/literals.js";
import { SECRET_HALVES } from "./formats/index.js";
import { contextHitAt, type Finder, type Hit, isAlphanumeric, isAt, startsWord } from "./hit.js";
import { FIELD, MASK_START } from "./mask.js";
import { isInSourceCode } from "./read/surroundings.js";

// A value that only its name gave away may stand elsewhere in the message without that name.

const MIN_COPY = 6;
/** A plain word that one text mentions more often than this is a word of that text, whoever uses it as a password. */
const MAX_MENTIONS = 20;
/** 123456, 654321, 121212, 100000. */
const COMMON_NUMBER = /^(\d{1,3})\1+$|^\d{1,2}0+\d?$|^(?:0?12345|[3-9]*54321)/;
/** The word is joined to another, as in `inventory-data`, `./inventory` or `inventory.example.com`. */
const JOINED_BEFORE = /(?<=[\w.~][/\\]|\w[-.@]|_)/y;
const JOINED_AFTER = /[-./\\@:]\w|_/y;
/** The word is the whole value of another field: of a member, a setting or a cell. */
const AFTER_FIELD =
  /(?<=^|(?:^|[\r\n{,(-])\s{0,40}["']?[\w.-]{1,64}["']?\s{0,8}(?:=>|[:=])\s{0,8}["']?|[\w"][,\t]"?|[|│] {0,80}|\n)/y;
/** The word is also what a user, a database or a host is called. */
const AFTER_IDENTITY =
  /(?<=(?:user(?:_?(?:name|id))?|login|uid|db(?:_?name)?|database|host(?:name)?)["'\]]{0,2}[ \t]{0,40}(?:=>|:-|[:=])[ \t]{0,40}["']?)/iy;
const FIELD_ENDS = /["']?[ \t]{0,80}(?:$|[\r\n,|│})\t])/y;

export const isCommon = (value: string): boolean => COMMON_WORDS.has(value.toLowerCase()) || COMMON_NUMBER.test(value);

/** A word or a number, which a text may well hold for other reasons. */
export function isOrdinary(value: string): boolean {
  if (/[!-,/:-@[-^`{-~]/.test(value)) return false;
  if (/^\d{1,15}$/.test(value) || COMMON_WORDS.has(value.toLowerCase().replace(/\d{1,4}$/, ""))) return true;
  if (/[^\0-\x7f]/.test(value)) return /^[\p{L}\p{M} -]{1,24}$/u.test(value);
  return /^[A-Za-z_. -]{1,24}$/.test(value) && !looksChosen(value) && isMadeOfWords(value);
}

/** What the first look at a message gave reason to search it for again. */
export class Copies {
  /** Each value, with its detector's id. */
  readonly values = new Map<string, string>();
  private readonly halves = new Set<Finder>();

  add(hits: readonly Pick<Hit, "secret" | "detector" | "byContext">[]): void {
    for (const { secret, detector, byContext } of hits) {
      const half = HALF_FINDERS.get(detector);
      if (half) this.halves.add(half);
      if (!byContext || secret.length < MIN_COPY || isCommon(secret) || secret.includes(MASK_START)) continue;
      this.values.set(secret, detector);
      if (detector === "url-password") this.values.set(percentDecoded(secret), detector);
    }
  }

  get isEmpty(): boolean {
    return this.values.size + this.halves.size === 0;
  }

  finders(keeps?: (value: string, detector: string) => boolean): Finder[] {
    const values = keeps
      ? new Map([...this.values].filter(([value, detector]) => keeps(value, detector)))
      : this.values;
    return values.size === 0 ? [...this.halves] : [copyFinder(values), ...this.halves];
  }
}

function copyFinder(values: ReadonlyMap<string, string>): Finder {
  const find = literalFinder(values);
  const finder: Finder = (text, hits) => {
    const found: Hit[] = [];
    find(text, found);
    if (found.length === 0) return;
    let mentions: Map<string, number> | undefined;
    for (const hit of found) {
      if (hit.detector === FIELD || !isOrdinary(hit.secret)) continue;
      mentions ??= new Map();
      const count = mentions.get(hit.secret) ?? 0;
      if (count <= MAX_MENTIONS) mentions.set(hit.secret, count + 1 + (hasOtherUse(text, hit) ? MAX_MENTIONS : 0));
    }
    for (const hit of found) {
      const count = mentions?.get(hit.secret);
      hit.isCopy = true;
      if (count === undefined || (count <= MAX_MENTIONS && !isOtherField(text, hit) && !isWordOfProgram(text, hit)))
        hits.push(hit);
    }
  };
  return Object.assign(finder, { shortest: find.shortest });
}

export function isWholeWord(text: string, { start, end }: Hit): boolean {
  if (!startsWord(text, start) || isAlphanumeric(text.charCodeAt(end))) return false;
  return !isAt(JOINED_BEFORE, text, start) && !isAt(JOINED_AFTER, text, end);
}

/** One such use shows that a text has other reasons to hold a word. */
function hasOtherUse(text: string, hit: Hit): boolean {
  return !isWholeWord(text, hit) || isAt(AFTER_IDENTITY, text, hit.start);
}

/** In a program, a password is a whole string. Anywhere else the word is a name, or part of a comment or a message. */
function isWordOfProgram(text: string, { start, end }: Hit): boolean {
  const isWholeString = /["'`]/.test(text.charAt(end)) && text[start - 1] === text[end];
  return !isWholeString && isInSourceCode(text, start);
}

function isOtherField(text: string, { start, end }: Hit): boolean {
  return isAt(AFTER_FIELD, text, start) && isAt(FIELD_ENDS, text, end);
}

/** The secret half of a key pair has no prefix. It is known by its length, in a message that holds the other half. */
function halfFinder(detector: string, alphabet: string, length: number): Finder {
  const pattern = new RegExp(`(?<![\\w+/.-])${alphabet}{${length}}(?![\\w+/=-]|\\.\\w)`, "g");
  const finder: Finder = (text, hits) => {
    for (const { 0: value, index } of text.matchAll(pattern)) {
      const isRandom = /[a-z]/.test(value) && /[A-Z]/.test(value) && isIrregular(value);
      if (isRandom) hits.push({ ...contextHitAt(text, index, index + length, detector), isCopy: true });
    }
  };
  return Object.assign(finder, { shortest: length });
}

const HALF_FINDERS = new Map(
  SECRET_HALVES.map(({ of, id, alphabet, length }) => [of, halfFinder(id, alphabet, length)] as const),
);

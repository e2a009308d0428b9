import type { PiiKind } from "../../../policy/settings.js";
import { type Finder, type Hit, hitAt } from "../hit.js";
import { shapedMask } from "../mask.js";
import { findPhones } from "./phones.js";

interface PiiFormat {
  /** Group 1, if there is one, is what precedes the match and belongs to it. */
  pattern: RegExp;
  /** How much of the match is valid: 0 if none. */
  validLength(match: string): number;
}

const digitsOf = (text: string): number[] => Array.from(text.replace(/\D/g, ""), Number);
const whole =
  (isValid: (match: string) => boolean) =>
  (match: string): number =>
    isValid(match) ? match.length : 0;

/** For numbers written in groups, which may run into the next word or number: the longest valid run of groups. */
const longestValid =
  (isValid: (match: string) => boolean) =>
  (match: string): number => {
    let end = match.length;
    while (end > 0 && !isValid(match.slice(0, end))) end = match.lastIndexOf(" ", end - 1);
    return Math.max(end, 0);
  };

function isCard(match: string): boolean {
  const digits = digitsOf(match);
  const issued = /^(?:4\d{15}(?:\d{3})?|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[068]\d{12}|(?:35|6[0245])\d{14,17})$/;
  const luhn = digits
    .toReversed()
    .reduce((sum, digit, at) => sum + (at % 2 ? ((digit * 2) % 10) + Number(digit > 4) : digit), 0);
  return issued.test(digits.join("")) && luhn % 10 === 0;
}

/** ISO 13616: with its first four characters moved to the end, it leaves 1 when divided by 97. */
function isIban(match: string): boolean {
  const compact = match.replaceAll(" ", "");
  let remainder = 0;
  for (const character of compact.slice(4) + compact.slice(0, 4)) {
    const value = Number.parseInt(character, 36);
    remainder = (remainder * (value > 9 ? 100 : 10) + value) % 97;
  }
  return compact.length >= 15 && remainder === 1;
}

/** Numbers issued since October 2020 have no check digit, so it is asked only of one without its hyphen. */
function isResidentNumber(match: string): boolean {
  const digits = digitsOf(match);
  const sum = digits.slice(0, 12).reduce((total, digit, at) => total + digit * ((at % 8) + 2), 0);
  return match.includes("-") || (11 - (sum % 11)) % 10 === digits[12];
}

const FORMATS: Record<Exclude<PiiKind, "phone">, PiiFormat> = {
  email: {
    // Not the user of a URL, nor `git@host:path`.
    pattern:
      /@(?<=(?<![\w.%+-]|:\/\/(?:[\w.-]{0,64}:)?)([\w.%+-]{1,64})@)(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,24}(?![\w-]|\.\w|:[\w~/])/gi,
    validLength: whole((match) => !/\.(?:invalid|png|jpe?g|gif|svg|webp|js|css)$/i.test(match)),
  },
  card: {
    pattern: /(?<![\w.-])[2-6]\d{3}(?:\d{10,15}|(?:[ -]\d{3,6}){2,4})(?!\w|[.-]\d)/g,
    validLength: longestValid(isCard),
  },
  iban: {
    pattern: /\b[A-Z]{2}\d\d(?:[A-Z\d]{11,30}|(?: [A-Z\d]{4}){2,7}(?: [A-Z\d]{1,3})?)\b/g,
    validLength: longestValid(isIban),
  },
  "us-ssn": {
    pattern: /(?<![\w-])(?!000|666|9)\d{3}([ -])(?!00)\d\d\1(?!0000)\d{4}(?![\w-])/g,
    validLength: whole(() => true),
  },
  "kr-rrn": {
    pattern: /(?<![\w.-])\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])-?[1-8]\d{6}(?![\w-])/g,
    validLength: whole(isResidentNumber),
  },
};

/** The digits and signs that Japanese, Chinese and Korean keyboards type. Each lies 0xFEE0 above its ASCII twin. */
const FULL_WIDTH = /[（）＋－．０-９]/g;

export function piiFinder(kind: PiiKind): Finder {
  const find = asciiFinder(kind);
  return (text, hits) => {
    // Both are searched, since a folded sign or digit beside an ASCII number could make it look like part of another.
    const start = hits.length;
    find(text, hits);
    if (text.search(FULL_WIDTH) === -1) return;
    const folded = text.replace(FULL_WIDTH, (wide) => String.fromCharCode(wide.charCodeAt(0) - 0xfee0));
    const known = new Set(hits.slice(start).map((hit) => `${hit.start}-${hit.end}`));
    const more: Hit[] = [];
    find(folded, more);
    for (const hit of more)
      if (!known.has(`${hit.start}-${hit.end}`)) hits.push({ ...hit, secret: text.slice(hit.start, hit.end) });
  };
}

function asciiFinder(kind: PiiKind): Finder {
  if (kind === "phone") return findPhones;
  const { pattern, validLength } = FORMATS[kind];
  return (text, hits) => {
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const length = validLength(match[0]);
      pattern.lastIndex = match.index + Math.max(length, 1);
      if (length === 0) continue;
      const start = match.index - (kind === "email" ? (match[1]?.length ?? 0) : 0);
      const hit = hitAt(text, start, match.index + length, kind);
      hits.push({ ...hit, text: shapedMask(hit.secret, kind) });
    }
  };
}

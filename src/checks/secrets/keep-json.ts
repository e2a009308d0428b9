import { valueEnd } from "../../wire/json-text.js";
import { type Hit, matchAt, type Range, rangeAt } from "./hit.js";
import { quotedMask } from "./mask.js";
import { lineAt, quotedAt } from "./structure/lines.js";

const LOOKS_LIKE_JSON = /^\s*[{[]/;
/** What may be a value of JSON that does not parse as a whole: a number after a colon, a comma or a bracket. */
const NUMBER_VALUE = /(?=[\d-])(?<=[:,[]\s{0,200}(?<![\d.-])([\d.-]{0,40}))[\d.-]{1,80}(?=\s{0,200}(?:[,}\]]|$))/y;
const OPENS_JSON = /\{\s{0,200}"|\[\s{0,200}["[{\dtfn-]/g;
const SCALAR_START = /["\d-]/g;

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/**
 * In a JSON document, a pattern or a copy can match a number, or run on past the end of a string. Such a hit is cut
 * to the values that it touches, and a number's mask is quoted, so that the document still parses. `hits` are in order.
 */
export function keepJsonValid(text: string, hits: Hit[]): Hit[] {
  if (!LOOKS_LIKE_JSON.test(text)) return keepNumbers(text, hits);
  const escapeAround = escapesIn(text);
  if (hits.every(isInsideString(text, escapeAround))) return hits;
  if (!isJson(text)) return keepNumbers(text, hits);
  const scalars = scalarsIn(text);
  let first = 0;
  return hits.flatMap((hit) => {
    while ((scalars[first]?.end ?? Number.POSITIVE_INFINITY) <= hit.start) first++;
    const pieces: Hit[] = [];
    for (let index = first; index < scalars.length; index++) {
      const scalar = scalars[index] as Scalar;
      if (scalar.start >= hit.end) break;
      const spillsIntoKey = scalar.isKey && (hit.start < scalar.start || hit.end > scalar.end);
      if (scalar.isNumber)
        pieces.push({ ...hit, start: scalar.start, end: scalar.end, text: quotedMask(hit.detector) });
      else if (!spillsIntoKey) {
        const [start, end] = [Math.max(hit.start, scalar.start), Math.min(hit.end, scalar.end)];
        pieces.push({
          ...hit,
          start: escapeAround(start)?.start ?? start,
          end: escapeAround(end)?.end ?? end,
        });
      }
    }
    return pieces.filter((piece) => piece.end > piece.start);
  });
}

/** The same for a number in JSON that is one of several lines, set in prose or cut short. */
function keepNumbers(text: string, hits: Hit[]): Hit[] {
  if (!text.includes("{") && !text.includes("[")) return hits;
  const isValue = outsideStrings(text);
  return hits.map((hit) => {
    // A mask that has quotes already has them escaped for the string that it lies in.
    if (hit.text.includes('"')) return hit;
    const [rest, before] = matchAt(NUMBER_VALUE, text, hit.start) ?? [];
    if (rest === undefined || before === undefined || hit.end > hit.start + rest.length || !isValue(hit.start))
      return hit;
    return { ...hit, start: hit.start - before.length, end: hit.start + rest.length, text: quotedMask(hit.detector) };
  });
}

const STRING_OR_BRACKET = /["[\]{}]/g;

/** Whether a position is in JSON's brackets, and in none of its strings. Positions must be asked for in order. */
function outsideStrings(text: string): (position: number) => boolean {
  let at = 0;
  let depth = 0;
  let stringEnd = 0;
  return (position) => {
    while (at <= position) {
      const next = matchAt(depth === 0 ? OPENS_JSON : STRING_OR_BRACKET, text, at)?.index ?? text.length;
      at = next;
      if (next >= position) break;
      if (text[next] === '"') at = stringEnd = (quotedAt(text, next)?.end ?? lineAt(text, next).end) + 1;
      else depth += "[{".includes(text.charAt(at++)) ? 1 : -1;
    }
    return depth > 0 && position >= stringEnd;
  };
}

type EscapeAround = (at: number) => Range | undefined;

/** Gives the escape that a cut at some position would break. */
function escapesIn(json: string): EscapeAround {
  const escapes: Range[] = [];
  for (let start = json.indexOf("\\"); start !== -1; ) {
    const end = start + (json[start + 1] === "u" ? 6 : 2);
    escapes.push({ start, end });
    start = json.indexOf("\\", end);
  }
  return (at) => {
    const around = rangeAt(escapes, at);
    return around?.start === at ? undefined : around;
  };
}

/** A test for hits that come in order. It reads the text only as far as the last one. */
function isInsideString(text: string, escapeAround: EscapeAround): (hit: Hit) => boolean {
  let open = -1;
  let close = -1;
  return ({ start, end }) => {
    while (close <= start) {
      open = text.indexOf('"', close + 1);
      if (open === -1) return false;
      close = valueEnd(text, open) - 1;
    }
    return open < start && end <= close && !escapeAround(start) && !escapeAround(end);
  };
}

interface Scalar extends Range {
  isNumber: boolean;
  isKey: boolean;
}

/** Every number, and the inside of every string. */
function scalarsIn(json: string): Scalar[] {
  const scalars: Scalar[] = [];
  const colon = /\s*:/y;
  SCALAR_START.lastIndex = 0;
  for (let match = SCALAR_START.exec(json); match; match = SCALAR_START.exec(json)) {
    const end = valueEnd(json, match.index);
    const quotes = Number(match[0] === '"');
    SCALAR_START.lastIndex = colon.lastIndex = end;
    scalars.push({ start: match.index + quotes, end: end - quotes, isNumber: quotes === 0, isKey: colon.test(json) });
  }
  return scalars;
}

import type { Splice } from "./edit.js";

const MAY_NEED_ESCAPE = /[^ !#-[\]-~]/;

/** Sorts splices, and merges one that overlaps an earlier one into it. The earlier one's text replaces both. */
export function disjoint(splices: readonly Splice[]): Splice[] {
  const [only] = splices;
  if (only && splices.length === 1) return [{ start: only.start, end: only.end, text: only.text }];
  const isInsertion = ({ start, end }: Splice): number => Number(start === end);
  const sorted = splices.toSorted((a, b) => a.start - b.start || isInsertion(b) - isInsertion(a) || b.end - a.end);
  const merged: Splice[] = [];
  for (const { start, end, text } of sorted) {
    const last = merged.at(-1);
    if (last && start < last.end) last.end = Math.max(last.end, end);
    else merged.push({ start, end, text });
  }
  return merged;
}

export function spliceText(text: string, splices: readonly Splice[]): string {
  let result = "";
  let copied = 0;
  for (const splice of splices.length === 1 ? splices : disjoint(splices)) {
    result += text.slice(copied, splice.start) + splice.text;
    copied = splice.end;
  }
  return result + text.slice(copied);
}

/**
 * Converts splices of a string's value into splices of its JSON literal, quotes included, so that the escapes in the
 * rest of the string stay as written. They are in order and apart. Undefined if one lies outside the string.
 */
export function toLiteralSplices(literal: string, splices: readonly Splice[]): Splice[] | undefined {
  let literalAt = 1;
  let valueAt = 0;
  let nextEscape = literal.indexOf("\\");
  const advanceTo = (offset: number): number => {
    while (nextEscape !== -1 && valueAt + nextEscape - literalAt < offset) {
      valueAt += nextEscape - literalAt + 1;
      literalAt = nextEscape + (literal[nextEscape + 1] === "u" ? 6 : 2);
      nextEscape = literal.indexOf("\\", literalAt);
    }
    return literalAt + offset - valueAt;
  };
  const converted = (splices.length === 1 ? splices : disjoint(splices)).map(({ start, end, text }) => ({
    start: advanceTo(start),
    end: advanceTo(end),
    text: MAY_NEED_ESCAPE.test(text) ? JSON.stringify(text).slice(1, -1) : text,
  }));
  return converted.every(({ start, end }) => start <= end && end < literal.length) ? converted : undefined;
}

import { isAt, type Range, rangeAt } from "../hit.js";
import { bracketAround } from "../structure/brackets.js";
import type { Node } from "../structure/node.js";
import { outlineAround } from "../structure/outline.js";
import { tablesAcrossLines, tablesAround } from "../structure/tables.js";
import { type Notation, readDocuments, walkDocuments } from "./documents.js";
import type { TextScan } from "./reader.js";

// Source code has lines that look like a table's row or a pair of name and value, and parsing a whole file for their
// sake would cost many times more than all else. So in a long text, the same parsers first read only the structure that
// holds the cue. The whole text is read if that structure cannot be told from the rest, or shows that the text is data.

/** A text up to this length is always read whole. */
const SHORT = 2048;
/** How far before a cue its bracket is looked for, one try after another. */
const REACHES = [256, 1024, 4096];
const EMPTY_BRACKETS = /\s{0,200}(?:\[\]|\{\})/y;
const LONE_RETURN = /\r(?!\n)/;

/** What has been read last of one text, in each notation. */
interface Progress {
  bracket?: Node;
  outline?: Range;
  tablesEnd: number;
  /** Once the parts add up to the text, reading it whole costs less. */
  charactersLeft: number;
}

const progresses = new WeakMap<TextScan, Progress>();

/** `nearby` gives the documents that have yet to be read for a cue, or undefined if it cannot tell which those are. */
function readNear(scan: TextScan, notation: Notation, nearby: (progress: Progress) => Node[] | undefined): void {
  if (scan.hasDone(notation)) return;
  const progress = progresses.get(scan) ?? { tablesEnd: 0, charactersLeft: scan.text.length - SHORT };
  if (progress.charactersLeft > 0) progresses.set(scan, progress);
  const documents = progress.charactersLeft > 0 ? nearby(progress) : undefined;
  if (!documents || walkDocuments(scan, notation, documents) === "data") readDocuments(scan, notation);
}

/** For a name that may be a table's heading or cell. */
export function readTablesNear(scan: TextScan, at: number): void {
  const { text } = scan;
  readNear(scan, "tables", (progress) => {
    const isFirst = scan.isFirst(tablesAcrossLines);
    if (isFirst && text.includes("\r") && LONE_RETURN.test(text)) return undefined;
    const { tables, end } = tablesAround(text, progress.tablesEnd, at);
    progress.tablesEnd = end;
    return isFirst ? tablesAcrossLines(text).concat(tables) : tables;
  });
}

/** For a cue that says something of the other members of its record. */
export function readRecordNear(scan: TextScan, at: number): void {
  readBrackets(scan, at, false);
  readOutlineNear(scan, at);
}

export function readOutlineNear(scan: TextScan, at: number): void {
  readNear(scan, "outline", (progress) => {
    if (progress.outline && rangeAt([progress.outline], at)) return [];
    const found = outlineAround(scan.text, at);
    if (!found) return undefined;
    progress.outline = found;
    progress.charactersLeft -= found.end - found.start;
    return found.documents;
  });
}

/** For a name whose value, at `at`, is in brackets. */
export function readBracketsAfter(scan: TextScan, at: number): void {
  const { text } = scan;
  if (!isAt(EMPTY_BRACKETS, text, at)) readBrackets(scan, at + text.slice(at, at + 256).search(/[[{]/), true);
}

/** For a name that is an item of a list. */
export function readListNear(scan: TextScan, at: number): void {
  readBrackets(scan, at, true);
}

/** With `needsHolder`, the innermost bracket is not enough: it takes that one's key, or the list that it is in. */
function readBrackets(scan: TextScan, at: number, needsHolder: boolean): void {
  const { text } = scan;
  const isEnough = ({ start, end, step, children }: Node): boolean =>
    start <= at &&
    at < end &&
    (!needsHolder || typeof step === "string" || rangeAt(children, at)?.form === "container");
  readNear(scan, "brackets", (progress) => {
    if (progress.bracket && isEnough(progress.bracket)) return [];
    for (const reach of REACHES) {
      const from = Math.max(0, at - reach);
      // A quoted string ends with its line, so the parser can begin at any line.
      const lineBreak = text.slice(from, at).indexOf("\n");
      const bracket = lineBreak === -1 ? undefined : bracketAround(text, from + lineBreak, at);
      progress.charactersLeft -= Math.max(at, bracket?.end ?? 0) - from;
      if (!bracket || !isEnough(bracket)) continue;
      progress.bracket = bracket;
      return [bracket];
    }
    return undefined;
  });
}

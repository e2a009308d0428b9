import { spend } from "../../scheduler/allowance.js";
import type { Names } from "./decide/names.js";
import { withoutColours } from "./decode/colours.js";
import { entityViews } from "./decode/entities.js";
import { type EscapedStretch, escapedStretches } from "./decode/escapes.js";
import { percentViews } from "./decode/percent.js";
import type { View } from "./decode/view.js";
import { withoutSigningParameters } from "./find/presigned.js";
import { readRuns } from "./find/runs.js";
import { WRITTEN_MASK } from "./find/written-masks.js";
import { type Finder, type Hit, type Range, rangeAt } from "./hit.js";
import { keepJsonValid } from "./keep-json.js";
import { MASK_START, MASKS, NAMED_SECRET } from "./mask.js";
import { type Cue, ESCAPE_BITS, type Marks, Prefilter } from "./prefilter.js";
import { readAssignment } from "./read/assignment.js";
import { type Reader, TextScan } from "./read/reader.js";

/** The built-in detectors, for one set of names. */
export interface BuiltIn {
  names: Names;
  prefilter: Prefilter<Reader>;
  isPage: boolean;
}

/** What to look for. */
export interface Search {
  /** Absent if the built-in detectors are not to run. */
  builtIn: BuiltIn | undefined;
  finders: readonly Finder[];
}

/** How many layers have been taken off a text: strings within strings, and base64, percent-encoding or entities. */
interface Depth {
  escapings: number;
  encodings: number;
}

export const UPSTREAM_CREDENTIAL = "upstream-credential";

const MAX_ESCAPINGS = 6;
const MAX_ENCODINGS = 2;
const NONE: readonly never[] = [];
const AS_SENT: Depth = { escapings: 0, encodings: 0 };
const NO_MARKS: Marks<Reader> = { cues: undefined, runs: undefined, escapes: 0 };
/** Without the built-in detectors there are no cues, but what is encoded still has to be decoded. */
const NO_CUES = new Prefilter<Reader>([], []);

/** Every secret in a text, in order, however it is escaped or encoded there. */
export function scanText(text: string, search: Search, depth = AS_SENT): readonly Hit[] {
  return hitsAt(prefilterOf(search).mark(text), text, search, depth);
}

/** The same for a key or a word of the protocol. */
export function scanWord(word: string, search: Search): readonly Hit[] {
  return hitsAt(prefilterOf(search).markWord(word), word, search);
}

export const prefilterOf = ({ builtIn }: Search): Prefilter<Reader> => builtIn?.prefilter ?? NO_CUES;

/** `scanText`, for a text that has been marked already. */
export function hitsAt(
  marks: Marks<Reader> | undefined,
  text: string,
  search: Search,
  depth = AS_SENT,
): readonly Hit[] {
  if (marks === undefined && !anyCouldFind(search.finders, text.length)) return NONE;
  const hits = scanMarked(text, marks ?? NO_MARKS, search, depth);
  return hits.length === 0 ? NONE : keepJsonValid(text, inOrder(withoutSigningParameters(text, hits)));
}

function anyCouldFind(finders: readonly Finder[], length: number): boolean {
  for (const { shortest = 1 } of finders) if (length >= shortest) return true;
  return false;
}

function scanMarked(text: string, { cues, runs, escapes }: Marks<Reader>, search: Search, depth: Depth): Hit[] {
  spend(2);
  const { builtIn, finders } = search;
  const { escapings, encodings } = depth;
  const hits: Hit[] = [];
  const shown = escapes & ESCAPE_BITS["\x1b"] && escapings < MAX_ESCAPINGS ? withoutColours(text) : undefined;
  if (shown) {
    scanView(shown, search, { escapings: escapings + 1, encodings }, hits);
    return hits;
  }

  const stretches = escapes & ESCAPE_BITS["\\"] && escapings < MAX_ESCAPINGS ? escapedStretches(text) : NONE;
  const literals =
    stretches.length === 0 ? NONE : stretches.filter(({ isLiteral }) => isLiteral).map(({ view }) => view);
  if (finders.length > 0) runFinders(text, finders, literals, hits);
  const mayDecode = encodings < MAX_ENCODINGS;
  let encoded = runs ? readRuns(text, runs, builtIn !== undefined, mayDecode, literals, hits) : NONE;
  if (builtIn && (cues || stretches.length > 0)) {
    const scan = new TextScan(text, builtIn.names, builtIn.isPage, hits);
    runReaders(scan, cues ?? NONE, literals);
    for (const stretch of stretches) readEscapedName(scan, stretch);
  }

  for (const { view } of stretches) scanView(view, search, { escapings: escapings + 1, encodings }, hits);
  if (mayDecode && escapes & ESCAPE_BITS["%"]) encoded = encoded.concat(percentViews(text));
  if (mayDecode && escapes & ESCAPE_BITS["&"]) encoded = encoded.concat(entityViews(text));
  for (const view of encoded) {
    const isInLiteral = view.end <= (rangeAt(literals, view.start)?.end ?? -1);
    if (!isInLiteral) scanView(view, search, { escapings, encodings: encodings + 1 }, hits);
  }
  return hits;
}

function scanView(view: View, search: Search, depth: Depth, hits: Hit[]): void {
  for (const hit of scanText(view.text, search, depth)) hits.push(view.carry(hit));
}

/** Cues inside `literals` are left to the scan of those strings' decoded text. */
function runReaders(scan: TextScan, cues: readonly Cue<Reader>[], literals: readonly Range[]): void {
  const readTo = cues.length > 1 ? new Map<Reader, number>() : undefined;
  for (const cue of cues) {
    const { rule: reader, start } = cue;
    // What has been read needs no second look, which keeps `password=password=…` linear.
    if (start < (readTo?.get(reader) ?? 0) || (!reader.readsEscaped && rangeAt(literals, start))) continue;
    spend(2);
    const end = reader.read(scan, cue);
    if (end > cue.end) readTo?.set(reader, end);
  }
}

/** `"pass\u0077ord": "…"`: the name is in one string and the value in the next. */
function readEscapedName(scan: TextScan, { view, isLiteral }: EscapedStretch): void {
  const name = isLiteral && !/[\r\n"]/.test(view.text) ? scan.names.of(view.text) : undefined;
  if (name) readAssignment(scan, { start: view.start, end: view.end, name });
}

function runFinders(text: string, finders: readonly Finder[], literals: readonly Range[], hits: Hit[]): void {
  for (const find of finders) find(text, hits);
  if (hits.length === 0) return;
  const masks = text.includes(MASK_START) ? masksIn(text) : NONE;
  const kept = hits.splice(0).filter(({ start, end, detector, secret, isCopy }) => {
    if (detector !== WRITTEN_MASK && end <= (rangeAt(masks, start)?.end ?? -1)) return false;
    // Inside a JSON string the decoded text counts, but for a known value whose own backslash only looks like an escape.
    if (end > (rangeAt(literals, start)?.end ?? -1)) return true;
    return (detector === UPSTREAM_CREDENTIAL || isCopy) && secret.includes("\\");
  });
  for (const hit of kept) hits.push(hit);
}

function masksIn(text: string): Range[] {
  return Array.from(text.matchAll(MASKS), ({ 0: mask, index }) => ({ start: index, end: index + mask.length }));
}

/** Of two detectors that match the same text, the one that knows the format names it. */
function rank({ detector, byContext, isCopy }: Hit): number {
  if (detector === UPSTREAM_CREDENTIAL) return 0;
  return isCopy ? 4 : detector === NAMED_SECRET ? 3 : byContext ? 2 : 1;
}

const compare = (a: Hit, b: Hit): number => a.start - b.start || b.end - a.end || rank(a) - rank(b);

/** Sorts hits, and keeps one of each that cover the same text. Hits that merely overlap all stay. */
export function inOrder(hits: Hit[]): Hit[] {
  if (hits.length < 2) return hits;
  // Even for two, sorting allocates a kilobyte, and each row of a table may have a value and its copy.
  if (hits.length > 2) hits.sort(compare);
  else if (compare(hits[0] as Hit, hits[1] as Hit) > 0) hits.reverse();
  const kept: Hit[] = [];
  for (const hit of hits) {
    const last = kept.at(-1);
    // Base64 that is masked whole can hold several secrets, and an exception for one must not free the others.
    const isSame =
      last?.start === hit.start &&
      last.end === hit.end &&
      (last.secret === hit.secret || last.detector === hit.detector || hit.detector === NAMED_SECRET);
    if (!isSame) kept.push(hit);
  }
  // A copy has no spare room, which in an array that has grown takes more than one hit does.
  return kept.slice();
}

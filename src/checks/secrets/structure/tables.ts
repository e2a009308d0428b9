import { isAt, matchAt } from "../hit.js";
import {
  aligned,
  barred,
  type Cell,
  delimitedBy,
  type Header,
  headingsOver,
  type Layout,
  rowNode,
  single,
  tuples,
} from "./cells.js";
import { afterLineNumber, type Line, lineAt } from "./lines.js";
import { addChild, containerNode, type Node } from "./node.js";
import { sqlTablesIn } from "./sql-tables.js";

// Finds the tables in a text. Each becomes a list of records, whose keys are its headings.

interface TableKind {
  /** A header holds this. */
  sign: RegExp;
  layout: Layout;
  /** Whether the header alone shows that this is a table. If not, it may be lines of a program or of prose. */
  isSure(header: string): boolean;
}

const KINDS: readonly TableKind[] = [
  { sign: /^[[(]["'].*["'][\])]$/, layout: tuples, isSure: () => false },
  { sign: /[|│┃║┬]/, layout: barred, isSure: (header) => !/\|\||^\s\s+\w+ \|/.test(header) },
  { sign: /\S\t/, layout: delimitedBy("\t"), isSure: (header) => !/^\s|\t\t/.test(header) },
  { sign: /,/, layout: delimitedBy(","), isSure: (header) => !/^\s|, |^[^,]*,$/.test(header) },
  { sign: /;./, layout: delimitedBy(";"), isSure: (header) => !/^\s|; |;$/.test(header) },
  // Tools pad a table with spaces. Columns after a tab are the fields of a struct, as gofmt aligns them.
  { sign: /^(?!\t).*?\S {2,200}\S/, layout: aligned, isSure: (header) => /^[A-Z][^a-z=]*$/.test(header) },
  { sign: /^ ?[^\s:./]+ {0,200}$/, layout: single, isSure: () => false },
];

const MAX_HEADER = 8192;
/** The line below a header, or a table's border. */
const RULE = /^(?=.*[-=─━═]{2}|.*\|.*-)[-=+|:\s\u2500-\u257f]+$/;
/** A line of a list in a program. */
const ITEM_OF_LIST = /^\s.*["'],$/;
const UNDERLINES = /^ *(?:-{2,}|={2,})(?: +[-=]+)+ *$/;
const UNDERLINED: TableKind = { sign: /\S/, layout: aligned, isSure: () => true };
const HEADING = /^(?:[\p{L}_#@$?(][\p{L}\p{M}\d_ .#@$%?*()/-]{0,63})?$/u;
/** A few headings may be a year, or have a unit or a sign in them. */
const ODD_HEADING = /^(?=.*[\p{L}\d])[^={};"<>]{1,96}$/u;
const HTML_TAG = /<(\/?)(table|tr|t[hd])\b[^<>]{0,512}>/gi;
const INSIDE_TAGS = /^((?:\s{0,200}<[^<>]{1,200}>){0,4}\s{0,200})([^<>]*)/;
/** A header may have a label before it, or stand in braces as in TOON: `users[2]{id,name}:`. */
const LABELLED_HEADER = /((?:columns|headers?|fields): )|( {0,64}[\w.-]{0,64}\[\d{1,9}\]\{)[^\r\n}]{1,1024}(?=\}:)/iy;
/** The first line of a record in psql's expanded display. */
const EXPANDED = /-\[ RECORD \d+ \]/y;
/**
 * A line break after a line that ends any table: one that closes a program's block, or an empty one. Not before a line
 * that `goesOnAfterGap` may take for a row.
 */
const BETWEEN_TABLES =
  /(?<=\n(?: {0,8}\d{1,6}→| {1,8}\d{1,6}\t)?(?:[ \t]{0,80}\}[);]{0,3})?\r?)\n(?!(?: {0,8}\d{1,6}[\t→]|(?! {0,8}\d{1,6}[\t→]))(?![^\n]{0,512}, )[^\n]{0,512}?\d)/y;
const STARTS_CELL = /(?<=(?:^|[\n,;\t→]) ?)"/y;

export function tablesIn(written: string): Node[] {
  // Excel for the Mac ends lines with a carriage return alone.
  const text = written.replace(/\r(?!\n)/g, "\n");
  return tablesAcrossLines(text).concat(tablesOfLines(text, 0, text.length).tables);
}

/** The tables of SQL and HTML, whose rows need not be lines. */
export function tablesAcrossLines(text: string): Node[] {
  return sqlTablesIn(text).concat(htmlTablesIn(text));
}

/** The tables of lines that could hold `at`, and where reading them ended. All before `from` has been read. */
export function tablesAround(text: string, from: number, at: number): { tables: Node[]; end: number } {
  return tablesOfLines(text, at < from ? from : from + startOfLastBlock(text.slice(from, at), text, from), at + 1);
}

/** The start of the last line of `before` that no earlier table can reach. `before` stands in `text` at `offset`. */
function startOfLastBlock(before: string, text: string, offset: number): number {
  for (let at = before.lastIndexOf("\n"); at > 0; at = before.lastIndexOf("\n", at - 1)) {
    if (!isAt(BETWEEN_TABLES, text, offset + at)) continue;
    const quote = lastLoneQuote(before, at);
    if (quote === -1 || !isAt(STARTS_CELL, text, offset + quote)) return at + 1;
    at = quote;
  }
  return 0;
}

/** CSV doubles a quote inside a cell, so the last one that is not doubled has opened or closed a cell. */
function lastLoneQuote(text: string, before: number): number {
  for (let last = text.lastIndexOf('"', before); last !== -1; ) {
    let first = last;
    while (text[first - 1] === '"') first--;
    if ((last - first) % 2 === 0) return first;
    last = first === 0 ? -1 : text.lastIndexOf('"', first - 1);
  }
  return -1;
}

/** The tables whose headers begin in a range. */
function tablesOfLines(text: string, from: number, to: number): { tables: Node[]; end: number } {
  const tables: Node[] = [];
  let start = from === 0 ? Number(text[0] === "\ufeff") : from;
  while (start < to) {
    const line = lineAt(text, start);
    const unnumbered = afterLineNumber(text, start);
    const table = matchAt(EXPANDED, text, start)
      ? expandedAt(text, start)
      : ((unnumbered > start ? tableAt(text, withoutLabel(text, { ...line, start: unnumbered }), true) : undefined) ??
        tableAt(text, withoutLabel(text, line), false));
    if (table) tables.push(table);
    start = table ? Math.max(line.next, lineAt(text, table.end).next) : line.next;
  }
  return { tables, end: start };
}

function withoutLabel(text: string, line: Line): Line {
  const [whole = "", label = "", opening] = matchAt(LABELLED_HEADER, text, line.start) ?? [];
  return {
    ...line,
    start: line.start + (opening ?? label).length,
    end: opening ? line.start + whole.length : line.end,
  };
}

function tableAt(text: string, line: Line, isNumbered: boolean): Node | undefined {
  if (line.end - line.start > MAX_HEADER) return undefined;
  const written = text.slice(line.start, line.end);
  if (RULE.test(written) || ITEM_OF_LIST.test(written)) return undefined;
  const below = lineAt(text, isNumbered ? afterLineNumber(text, line.next) : line.next);
  const isUnderlined = below.end - below.start <= MAX_HEADER && UNDERLINES.test(text.slice(below.start, below.end));
  for (const kind of isUnderlined ? [UNDERLINED, ...KINDS] : KINDS) {
    if (!kind.sign.test(written)) continue;
    // A quote in the header must not reach into the lines below.
    const header = { ...kind.layout(text.slice(0, line.end), line), start: line.start };
    if (kind === UNDERLINED) header.cells = headingsOver(text, line, below);
    const headings = header.cells.map(({ start, end }) => text.slice(start, end));
    // Before the frame of a table stands the margin of a quotation, a diff or a log.
    if (kind.layout === barred && headings.length > 3 && headings.at(-1) === "") headings[0] = "";
    const odd = headings.filter((heading) => !HEADING.test(heading));
    const mayBeOdd =
      odd.length * 3 <= headings.length && kind.isSure(written) && odd.every((one) => ODD_HEADING.test(one));
    if ((odd.length > 0 && !mayBeOdd) || headings.join("") === "") continue;
    const table = readRows(text, kind, header, headings, isNumbered);
    if (table) return table;
  }
  return undefined;
}

function readRows(
  text: string,
  { layout, isSure }: TableKind,
  header: Header,
  headings: string[],
  isNumbered: boolean,
): Node | undefined {
  const written = text.slice(header.start, header.end);
  const table = containerNode(header.start);
  let form: Node["form"] = isSure(written) ? "literal" : "loose";
  let rules = 0;
  for (let at = lineAt(text, header.end).next; at < text.length && rules < 2; ) {
    const line = lineAt(text, isNumbered ? afterLineNumber(text, at) : at);
    const content = text.slice(line.start, Math.min(line.end, line.start + MAX_HEADER));
    at = line.next;
    if (RULE.test(content)) {
      // One word with a line below it is a title, unless it is indented as psql does.
      if (table.children.length === 0 && (layout !== single || written[0] === " ")) form = "literal";
      rules++;
      continue;
    }
    rules = 0;
    const isFirst = table.children.length === 0;
    if (layout === single && !(form === "literal" ? /^ \S|^ *$/ : /^[^\s=]+={0,2}$/).test(content)) break;
    // "Found 2 users, newest first" is no header for rows that have no space after their commas.
    if (content === "" && form === "literal" && !isFirst && goesOnAfterGap(text, at, layout, header)) continue;
    if (content === "" || (isFirst && form === "loose" && /, /.test(written) !== /, /.test(content))) break;
    // Until this is known to be a table, a quote does not reach into the lines below either.
    const isOnTrial = isFirst && form === "loose";
    const { cells, end } = layout(isOnTrial ? text.slice(0, line.end) : text, line, header);
    if (isOnTrial ? cells.length !== headings.length : cells.length < Math.min(2, headings.length)) break;
    if (isFirst && cells.length > headings.length + 1) break;
    // It was a title across all columns, and this line is the header.
    if (isFirst && layout === barred && headings.length === 3 && barred(text, line).cells.length > 3) break;
    addChild(table, rowNode(text, headings, cells, form));
    at = lineAt(text, end).next;
    table.end = end;
  }
  return table.children.length > 0 ? table : undefined;
}

/** Python's csv module leaves an empty line after each row on Windows. */
function goesOnAfterGap(text: string, at: number, layout: Layout, header: Header): boolean {
  if (layout === barred || layout === aligned || layout === single || at >= text.length) return false;
  const line = lineAt(text, at);
  const { cells } = layout(text.slice(0, line.end), line, header);
  // A sentence has a space after its comma, and another table's header has no digit.
  return cells.length === header.cells.length && /^(?!.*, ).*\d/.test(text.slice(at, Math.min(line.end, at + 512)));
}

function htmlTablesIn(text: string): Node[] {
  const tables: Node[] = [];
  if (!text.includes("<t") && !text.includes("<T")) return tables;
  let headings: string[] | undefined;
  let cells: Cell[] = [];
  let cellStart: number | undefined;
  for (const { 0: tag, 1: slash, 2: name = "", index } of text.matchAll(HTML_TAG)) {
    if (cellStart !== undefined) {
      const [, lead = "", content = ""] = INSIDE_TAGS.exec(text.slice(cellStart, index)) ?? [];
      cells.push({
        start: cellStart + lead.length,
        end: cellStart + lead.length + content.trimEnd().length,
        quotes: 0,
      });
    }
    const isCell = /^t[hd]$/i.test(name);
    cellStart = isCell && !slash ? index + tag.length : undefined;
    if (!isCell && cells.length > 0) {
      // A template's cells hold expressions, and those of a list of properties hold labels.
      if (headings) addChild(tables.at(-1) as Node, rowNode(text, headings, cells, "loose"));
      else tables.push(containerNode(index));
      headings ??= cells.map(({ start, end }) => text.slice(start, end));
      cells = [];
    }
    if (name.toLowerCase() === "table") headings = undefined;
  }
  return tables;
}

function expandedAt(text: string, start: number): Node {
  const table = containerNode(start);
  let at = start;
  while (matchAt(EXPANDED, text, at)) {
    const [headings, cells]: [string[], Cell[]] = [[], []];
    for (at = lineAt(text, at).next; at < text.length; ) {
      const line = lineAt(text, at);
      const [before, heading = ""] = matchAt(/([^|\r\n]{1,96})\| ?/y, text, at) ?? [];
      if (before === undefined) break;
      headings.push(heading.trim());
      cells.push({ start: at + before.length, end: line.end, quotes: 0 });
      at = line.next;
    }
    addChild(table, rowNode(text, headings, cells, "literal"));
  }
  return table;
}

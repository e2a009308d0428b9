import { matchAt } from "../hit.js";
import { delimitedBy, rowNode } from "./cells.js";
import { afterLineNumber, lineAt } from "./lines.js";
import { addChild, containerNode, type Node, scalarNode } from "./node.js";

// Reads the rows in SQL statements and dumps.

/** `INSERT INTO users (id, password) VALUES`, and pg_dump's `COPY users (id, password) FROM stdin;`. */
const SQL_COLUMNS =
  /(?:INTO|COPY) (?<!\w.{5})([\w."`[\]]{1,200})(?:\s{0,200}\(([\w\s,"`[\]]{1,4096})\))?\s{0,200}(VALUES|FROM stdin;\r?\n)/gi;
/** A dump may name a table's columns only where it creates the table. */
const CREATE_TABLE =
  /\bCREATE TABLE (?:IF NOT EXISTS )?([\w."`[\]]{1,200})\s{0,8}\(((?:(?!CREATE TABLE)[^;]){1,16384})/gi;
const SQL_ROW = /\s{0,200},?\s{0,200}\(/y;
const SQL_VALUE =
  /\s{0,200}(?:(\w{0,16}\(|[NE])?(['"])((?:[^'"\\]|\\[\s\S]|\2\2|(?!\2)['"]){0,8192})\2(?!\2)|)((?:[^,()'"]|\((?:[^()]|\([^()]{0,200}\)){0,200}\)|'[^']{0,200}'){0,200})/y;

const NUMBERED_LINES = /^ {0,8}\d{1,6}[\t→]/gm;

export function sqlTablesIn(written: string): Node[] {
  // A statement runs over lines, and a file viewer's numbers are no part of it.
  const isNumbered = afterLineNumber(written, 0) > 0;
  const text = isNumbered ? written.replace(NUMBERED_LINES, (number) => " ".repeat(number.length)) : written;
  const tables: Node[] = [];
  let created: Map<string, string[]> | undefined;
  for (let match = matchAt(SQL_COLUMNS, text, 0); match; ) {
    const [whole, name = "", columns, keyword = ""] = match;
    if (columns === undefined) created ??= createdTables(text);
    const headings = columns?.split(",").map(unquoted) ?? created?.get(unquoted(name)) ?? [];
    const table = containerNode(match.index + whole.length);
    if (/^values/i.test(keyword)) addSqlRows(text, table, headings);
    else addCopiedRows(text, table, headings);
    tables.push(table);
    match = matchAt(SQL_COLUMNS, text, table.end);
  }
  return tables;
}

const unquoted = (name: string): string => name.replace(/[\s"`[\]]/g, "");

/** Keys and constraints come after the columns, so taking them for columns does no harm. */
function createdTables(text: string): Map<string, string[]> {
  const columnsIn = (body: string): string[] =>
    body
      .replace(/'[^']{0,512}'|\([^()]{0,512}\)/g, "")
      .split(",")
      .map((definition) => unquoted(/\S+/.exec(definition)?.[0] ?? ""));
  return new Map(
    Array.from(text.matchAll(CREATE_TABLE), ([, name = "", body = ""]) => [unquoted(name), columnsIn(body)]),
  );
}

function addSqlRows(text: string, table: Node, headings: readonly string[]): void {
  for (let opening = matchAt(SQL_ROW, text, table.start); opening; opening = matchAt(SQL_ROW, text, table.end + 1)) {
    let at = opening.index + opening[0].length;
    const row = containerNode(at);
    do {
      const [whole = "", call = "", quote, inside = "", rest = ""] = matchAt(SQL_VALUE, text, at) ?? [];
      const start = at + whole.length - whole.trimStart().length + (quote ? call.length + 1 : 0);
      const value = quote ? inside : rest.trimEnd();
      const form = quote ? "quoted" : /^-?[\d.]+$/.test(value) ? "number" : "loose";
      const cell = scalarNode(form, form === "loose" ? null : value, start, start + value.length, quote ? 1 : 0);
      addChild(row, cell, headings[row.children.length] ?? "");
      at += whole.length;
      // The rest of a call such as crypt('…', gen_salt('bf')).
      if (call.endsWith("(")) at += matchAt(/(?:[^()]|\([^()]{0,200}\)){0,200}\)/y, text, at)?.[0].length ?? 0;
    } while (text[at++] === ",");
    addChild(table, row);
    table.end = at - 1;
  }
}

function addCopiedRows(text: string, table: Node, headings: readonly string[]): void {
  const layout = delimitedBy("\t");
  for (let at = table.start; at < text.length && !text.startsWith("\\.", at); ) {
    const line = lineAt(text, at);
    addChild(table, rowNode(text, headings, layout(text.slice(0, line.end), line).cells, "literal"));
    table.end = line.end;
    at = line.next;
  }
}

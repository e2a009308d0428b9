import { unescapedView } from "../decode/escapes.js";
import { isAt, matchAt, type Range } from "../hit.js";
import { afterLineNumber, quotedAt, trimmed } from "./lines.js";
import { addChild, containerNode, MAX_DEPTH, type Node, scalarNode } from "./node.js";

// Reads whatever is written in brackets: JSON, the way that Python, Node.js, Ruby and PHP print data, and Terraform's
// blocks. It reads each character once and never fails: what is cut short or is no data counts as far as it goes.

const OPENER = /[[{(]/g;
const BARE = /(?:[^\r\n,[\]{}()"':=]|:(?![\s"'[{\d])|(?<=\d):(?=\d)|=(?=[=,}\]]|$)|(?<=\w\w)'(?=\w)){1,1024}/y;
const SEPARATOR = /[ \t]{0,80}(?:=>|[:=])/y;
/** The key before the bracket that opens a document: `variable "db_password" {`, `"password": [`. */
const KEY_BEFORE =
  /(?<=(?:"([^"\r\n]{1,96})"|'([^'\r\n]{1,96})'|(?<![\w.-])([\w.-]{1,96}))(?:[ \t]{0,8}(?:=>|[:=])\s{0,8}|(?<=") (?=\{)))/y;
const NUMBER = /^-?\d+(?:\.\d+)?(?:e[+-]?\d+)?$/i;
const CONSTANTS = new Map(Object.entries({ true: true, false: false, null: null, none: null, nil: null }));

interface Open {
  node: Node;
  /** The key whose value comes next. */
  key: (Range & { text: string }) | undefined;
}

/** The outermost brackets in a part of a text. A document's `step` is the name before it, or "". */
export function bracketsIn(text: string, from = 0, to = text.length): Node[] {
  const part = text.slice(0, to);
  const documents: Node[] = [];
  for (let start = matchAt(OPENER, part, from)?.index; start !== undefined; ) {
    const document = readDocument(part, start);
    const [, double, single, bare] = matchAt(KEY_BEFORE, part, start) ?? [];
    document.step = double ?? single ?? bare ?? "";
    // Two braces begin a template's expression.
    if (document.children.length > 0 && !part.startsWith("{{", start)) documents.push(document);
    start = matchAt(OPENER, part, Math.max(document.end, start + 1))?.index;
  }
  return documents;
}

/** The outermost bracket that opens after `from` and holds `at`. `from` must lie outside any quoted string. */
export function bracketAround(text: string, from: number, at: number): Node | undefined {
  // It reads as if a bracket opened at `from`, and goes on in the same way after each bracket that it did not see open.
  for (let start = from; start < at; ) {
    const { end, children } = readDocument(text, start, at);
    if (end > at)
      return children.findLast((child) => child.form === "container" && child.start <= at && at < child.end);
    start = Math.max(end - 1, start + 1);
  }
  return undefined;
}

/** The bracket that opens at `start`. Past `until`, it only finishes the member that it is in. */
export function readDocument(text: string, start: number, until = text.length): Node {
  const root = containerNode(start);
  const stack: Open[] = [{ node: root, key: undefined }];
  const close = (end: number): void => {
    const { node } = stack.pop() as Open;
    node.end = node.whole.end = end;
    const parent = stack.at(-1);
    if (parent) add(parent, node);
  };
  let at = text[start] === "\n" ? start : start + 1;
  for (let open = stack.at(-1); open && at < text.length; open = stack.at(-1)) {
    if (at > until && stack.length === 1) break;
    const character = text.charAt(at);
    if ("[{(".includes(character)) {
      if (stack.length === MAX_DEPTH) break;
      stack.push({ node: containerNode(at++), key: undefined });
    } else if ("]})".includes(character)) close(++at);
    else if (character === "\n") at = afterMargin(text, at + 1);
    else if (character <= " " || character === ",") {
      if (character === ",") open.key = undefined;
      at++;
    } else at = readScalar(text, at, open);
  }
  while (stack.length > 0) close(Math.min(at, text.length));
  return root;
}

/** A line's number is skipped only before something that a line of data begins with, and not before `1: "a"`. */
function afterMargin(text: string, lineStart: number): number {
  const at = afterLineNumber(text, lineStart);
  if (at > lineStart) return text[at - 1] === ":" && !isAt(/\s\s|["[\]{}]/y, text, at) ? lineStart : at;
  return lineStart + Number(isAt(/[+-]\s/y, text, lineStart));
}

function add(open: Open, node: Node): void {
  if (open.key) node.whole.start = open.key.start;
  addChild(open.node, node, open.key?.text);
  open.key = undefined;
}

/** Reads a key or a value, and returns where it ends. */
function readScalar(text: string, at: number, open: Open): number {
  // Python marks some strings with a letter, and Ruby its symbols with a colon.
  const prefix = matchAt(/[bru](?=["'])|:(?=\w+ ?=>)/y, text, at)?.[0].length ?? 0;
  const node = quotedNode(text, at + prefix) ?? bareNode(text, at + prefix);
  if (node === undefined) return at + 1;
  const { end } = node.whole;
  const separator = matchAt(SEPARATOR, text, end)?.[0];
  const opensBlock = node.form === "quoted" && text.startsWith(" {", end);
  if (separator !== undefined || (opensBlock && !open.key)) {
    open.key = { start: at, end, text: String(node.value) };
    return end + (separator?.length ?? 0);
  }
  // In `Row(id=1)` and `Decimal('1.5')`, the brackets are the value, and the word before them only names its type.
  if (node.form !== "loose" || !isAt(/ ?[({]/y, text, end)) add(open, node);
  return end;
}

export function quotedNode(text: string, at: number): Node | undefined {
  const inside = text[at] === "`" ? undefined : quotedAt(text, at);
  if (inside === undefined) return undefined;
  const { start, end } = inside;
  const written = text.slice(start, end);
  return scalarNode("quoted", written.includes("\\") ? unescapedView(text, start, end).text : written, start, end, 1);
}

function bareNode(text: string, at: number): Node | undefined {
  // A quote that is never closed takes the rest of its line, so that the line is not searched for its end again.
  const written = (matchAt(BARE, text, at) ?? matchAt(/["'][^\r\n]*/y, text, at))?.[0];
  if (written === undefined) return undefined;
  const { start, end } = trimmed(text, { start: at, end: at + written.length });
  const word = text.slice(start, end);
  if (word === "") return undefined;
  if (NUMBER.test(word)) return scalarNode("number", Number(word), start, end);
  return scalarNode("loose", constantOrText(word), start, end);
}

export function constantOrText(word: string): string | boolean | null {
  const constant = word.length <= 5 ? CONSTANTS.get(word.toLowerCase()) : undefined;
  return constant === undefined ? word : constant;
}

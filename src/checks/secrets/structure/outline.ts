import { isAt, matchAt, type Range } from "../hit.js";
import { bracketsIn, constantOrText, quotedNode } from "./brackets.js";
import { afterLineNumber, lineAt, trimmed } from "./lines.js";
import { addChild, containerNode, MAX_DEPTH, type Node, scalarNode } from "./node.js";

// Reads whatever is laid out by indentation: YAML, also numbered, in a diff or cut short, and lists of `name: value`.
// A YAML parser would refuse most of these, and what it refuses would pass unread.

/** The sign of a diff takes the place of one space. A dash with one space after it begins an item instead. */
const INDENT = /(?:\+|-(?=\s\s|[^\s-]|- ))?[ \t]*/y;
const DASH = /-(?: +|(?=[\r\n]|$))/y;
const KEY =
  /(?:"([^"\r\n]{1,96})"|'([^'\r\n]{1,96})'|\*\*([^*:\r\n]{1,96})\*\*|(?:\*\*(?=[^*:\r\n]{1,96}:\*\*))?([^\s"'#{[:][^\r\n:"]{0,95}?)) {0,40}:(?:\*\*)?(?:[ \t]+|(?=[\r\n]|$))/y;
const TAGS = /(?:(?:!!?[\w-]{1,16}|&[\w-]{1,40})(?: +|(?=[\r\n]|$))){0,2}/y;
const BLOCK = /^[|>][+-]?\d?$/;
/** What follows the last member of an indented JSON object. */
const CLOSING_BRACE = /[ \t\r]{0,80}\n\s{0,200}(?:\d{1,6}[\t→]\s{0,200})?\}/y;
/** The line before ends in a quote, where JSON would have a comma. */
const AFTER_MEMBER = /(?<="[ \t\r]{0,80}\n[^"\n]{0,200})/y;
const DOCUMENT_BREAK = /---|\.\.\.\s|```|\*{5}/y;

interface Open {
  node: Node;
  key: string | undefined;
  /** The column of its key or dash. What is indented further lies inside it. */
  column: number;
  /** It is a block scalar, whose lines are text. */
  isBlock: boolean;
}

class Outline {
  readonly documents: Node[] = [];
  private readonly stack: Open[] = [];

  constructor(private readonly text: string) {}

  readLine(lineStart: number, end: number): void {
    const { text } = this;
    const start = afterLineNumber(text, lineStart);
    let at = start + (matchAt(INDENT, text, start)?.[0].length ?? 0);
    if (at >= end || (text[at] === "#" && !this.stack.at(-1)?.isBlock)) return;
    if (isAt(DOCUMENT_BREAK, text, start)) {
      this.closeAll();
      return;
    }
    let dash = matchAt(DASH, text, at)?.[0];
    this.closeTo(at - start, dash !== undefined);
    for (; dash !== undefined && at < end; dash = matchAt(DASH, text, at)?.[0]) {
      this.open(at, at - start, undefined);
      at += dash.length;
    }
    const [whole, ...spellings] = matchAt(KEY, text, at) ?? [];
    const key = spellings.find((spelling) => spelling !== undefined);
    if (whole !== undefined) this.member(key ?? "", at, at - start, at + whole.length, end);
    else if (at < end) this.loneValue(at, end);
  }

  closeAll(): void {
    while (this.stack.length > 0) this.close();
  }

  private member(key: string, keyStart: number, column: number, valueStart: number, end: number): void {
    const at = valueStart + (matchAt(TAGS, this.text, valueStart)?.[0].length ?? 0);
    const value = this.valueAt(at, end, "plain");
    // A line of JSON or of a program is read by its brackets.
    const hasJsonKey = this.text[keyStart] === '"';
    if (value?.form === "plain" && (hasJsonKey || /[,;]$/.test(String(value.value)))) return;
    if (value?.form === "quoted" && this.text[value.whole.end] === ",") return;
    const isBeforeBrace = value?.form === "quoted" && hasJsonKey && isAt(CLOSING_BRACE, this.text, value.whole.end);
    if (isBeforeBrace && !isAt(AFTER_MEMBER, this.text, keyStart)) return;
    const isBlock = value?.form === "plain" && BLOCK.test(String(value.value));
    if (value === undefined || isBlock) {
      this.open(keyStart, column, key, isBlock);
      return;
    }
    // Records that follow each other with nothing between them repeat their keys.
    const root = this.stack.length === 1 ? this.stack[0]?.node : undefined;
    if (root && !Array.isArray(root.value) && Object.hasOwn(root.value as object, key)) this.closeAll();
    value.whole.start = keyStart;
    addChild(this.parent(keyStart), value, key);
  }

  /** An item of a list, a line of a block, or a value on the line below its key. */
  private loneValue(at: number, end: number): void {
    const open = this.stack.at(-1);
    if (open === undefined || open.column < 0 || this.text.startsWith("{{", at)) return;
    const { start, end: last } = trimmed(this.text, { start: at, end });
    const value = open.isBlock
      ? scalarNode("literal", this.text.slice(start, last), start, last)
      : this.valueAt(at, end, "loose");
    if (value === undefined) return;
    if (open.key !== undefined || open.node.children.length > 0) {
      addChild(open.node, value);
      return;
    }
    value.whole.start = open.node.whole.start;
    this.stack.pop();
    addChild(this.parent(at), value);
  }

  private valueAt(at: number, lineEnd: number, form: "plain" | "loose"): Node | undefined {
    const { text } = this;
    if (at >= lineEnd || text[at] === "#") return undefined;
    const nested = isAt(/\[|\{(?!\{)/y, text, at) ? bracketsIn(text, at, lineEnd)[0] : quotedNode(text, at);
    if (nested) return nested;
    const comment = text.slice(at, lineEnd).search(/\s#/);
    const { start, end } = trimmed(text, { start: at, end: comment === -1 ? lineEnd : at + comment });
    return scalarNode(form, constantOrText(text.slice(start, end)), start, end);
  }

  private parent(at: number): Node {
    if (this.stack.length === 0) this.stack.push({ node: containerNode(at), key: "", column: -1, isBlock: false });
    return (this.stack.at(-1) as Open).node;
  }

  private open(at: number, column: number, key: string | undefined, isBlock = false): void {
    if (this.stack.length === MAX_DEPTH) this.closeAll();
    this.parent(at);
    this.stack.push({ node: containerNode(at), key, column, isBlock });
  }

  /** A list's dashes may stand in the column of its key. */
  private closeTo(column: number, isItem: boolean): void {
    for (let open = this.stack.at(-1); open; open = this.stack.at(-1)) {
      if (open.column < column || (open.column === column && isItem && open.key !== undefined)) return;
      this.close();
    }
  }

  private close(): void {
    const { node, key } = this.stack.pop() as Open;
    const parent = this.stack.at(-1)?.node;
    if (parent) addChild(parent, node, key);
    else this.documents.push(node);
  }
}

export function outlinesIn(text: string, from = Number(text[0] === "\ufeff"), to = text.length): Node[] {
  const outline = new Outline(text);
  for (let start = from; start < to; ) {
    const { end, next } = lineAt(text, start);
    outline.readLine(start, end);
    start = next;
  }
  outline.closeAll();
  return outline.documents;
}

/** The nearest line before `at` that is indented less, with all that lies inside it. Undefined if there is none. */
export function outlineAround(text: string, at: number): (Range & { documents: Node[] }) | undefined {
  let start = text.lastIndexOf("\n", at) + 1;
  const own = columnOf(text, start);
  let outer = own;
  while (outer >= own) {
    if (start < 2 || own === 0) return undefined;
    start = text.lastIndexOf("\n", start - 2) + 1;
    outer = columnOf(text, start);
  }
  let end = lineAt(text, at).next;
  while (end < text.length && columnOf(text, end) > outer) end = lineAt(text, end).next;
  return { start, end, documents: outlinesIn(text, start, Math.min(end, text.length)) };
}

/** The list below the key at `at`. Its dashes may stand in the column of the key. */
export function outlineListAfter(text: string, at: number): Range & { documents: Node[] } {
  const start = lineAt(text, at).next;
  let dashColumn = Number.POSITIVE_INFINITY;
  let end = start;
  for (; end < text.length; end = lineAt(text, end).next) {
    const column = columnOf(text, end);
    if (column === Number.POSITIVE_INFINITY || column > dashColumn) continue;
    if (!isAt(DASH, text, afterLineNumber(text, end) + column)) break;
    dashColumn = column;
  }
  return { start, end, documents: outlinesIn(text, start, Math.min(end, text.length)) };
}

/** An empty line or a comment closes nothing, and so counts as indented without end. */
function columnOf(text: string, lineStart: number): number {
  const start = afterLineNumber(text, lineStart);
  const column = matchAt(INDENT, text, start)?.[0].length ?? 0;
  return isAt(/[#\r\n]|$/y, text, start + column) ? Number.POSITIVE_INFINITY : column;
}

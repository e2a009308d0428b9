import type { Edit, Splice } from "./edit.js";
import { byStep, type Groups, keyOf, type Step } from "./edit-groups.js";
import type { Json } from "./json.js";
import { eachChild, isContainer, skipSpace, valueEnd } from "./json-text.js";
import { spliceText, toLiteralSplices } from "./splice.js";

const NONE: readonly never[] = [];

/** Adds to a list that starts as `NONE`. */
function withItem<Item>(list: readonly Item[], item: Item): readonly Item[] {
  if (list === NONE) return [item];
  (list as Item[]).push(item);
  return list;
}

/** The edits at one path, and those whose paths go on from it. */
class EditNode {
  readonly below: Groups<Edit> | undefined;
  appended: readonly Json[] = NONE;
  splices: readonly Splice[] = NONE;
  base64Splices: readonly Splice[] = NONE;
  removed = false;
  replacement: string | undefined;
  newKey: string | undefined;

  /** The paths of `edits` agree in their first `depth` steps. */
  constructor(
    edits: readonly Edit[],
    readonly depth: number,
  ) {
    this.below = byStep(edits, depth);
    for (const edit of edits) {
      if (edit.path.length > depth) continue;
      if (edit.op === "append") this.appended = withItem(this.appended, edit.value);
      else if (edit.op === "remove") this.removed = true;
      else if (edit.op === "set") this.replacement = JSON.stringify(edit.value);
      else if (edit.op === "write") this.replacement = edit.text;
      else if (edit.op === "rename") this.newKey = edit.key;
      else if (edit.op === "splice" && edit.base64) this.base64Splices = withItem(this.base64Splices, edit);
      else if (edit.op === "splice") this.splices = withItem(this.splices, edit);
    }
  }

  /** Whether it would be an error for this path to be absent. */
  get needsValue(): boolean {
    if (this.removed) return false;
    if (this.replacement !== undefined || this.newKey !== undefined) return true;
    return this.hasSplices || this.needsContainer;
  }

  get needsContainer(): boolean {
    let isNeeded = this.appended.length > 0;
    this.below?.forEach((edits) => {
      isNeeded ||= new EditNode(edits, this.depth + 1).needsValue;
    });
    return isNeeded;
  }

  get hasSplices(): boolean {
    return this.splices.length + this.base64Splices.length > 0;
  }
}

/**
 * Splices edits into valid JSON text, and leaves every other character as it was. If a key is repeated, an edit at or
 * below it also removes the earlier members with that key. Throws if an edit's path does not exist.
 */
export function applyEdits(text: string, edits: readonly Edit[]): string {
  if (edits.length === 0) return text;
  const shadowed = new Set<number>();
  const run = (): Editor => {
    const editor = new Editor(text, shadowed);
    editor.value(skipSpace(text, 0), new EditNode(edits, 0));
    return editor;
  };
  const first = run();
  // A member is known to be shadowed only after it has been passed.
  const editor = shadowed.size === 0 ? first : run();
  if (editor.hasMissed) throw new RangeError("An edit names a value that is not there.");
  return editor.result();
}

/** One pass over a text, from its start to its end. `value` and `container` return where the original value ends. */
class Editor {
  hasMissed = false;
  private readonly parts: string[] = [];
  private copied = 0;

  /** `shadowed` has the starts of edited members whose key comes again. The pass removes those, and adds what it finds. */
  constructor(
    private readonly text: string,
    private readonly shadowed: Set<number>,
  ) {}

  result(): string {
    this.replace(this.text.length, this.text.length, "");
    return this.parts.join("");
  }

  value(start: number, node: EditNode): number {
    if (node.replacement === undefined && isContainer(this.text, start)) return this.container(start, node);
    const end = valueEnd(this.text, start);
    if (node.replacement !== undefined) this.replace(start, end, node.replacement);
    else if (node.needsContainer) this.hasMissed = true;
    else if (node.hasSplices) this.string(start, end, node);
    return end;
  }

  private string(start: number, end: number, { splices, base64Splices }: EditNode): void {
    const literal = this.text.slice(start, end);
    if (literal[0] !== '"' || (splices.length > 0 && base64Splices.length > 0)) {
      this.hasMissed = true;
    } else if (splices.length === 0) {
      const decoded = Buffer.from(JSON.parse(literal), "base64").toString();
      this.replace(start, end, `"${Buffer.from(spliceText(decoded, base64Splices)).toString("base64")}"`);
    } else {
      const inLiteral = toLiteralSplices(literal, splices);
      this.hasMissed ||= inLiteral === undefined;
      for (const splice of inLiteral ?? NONE) this.replace(start + splice.start, start + splice.end, splice.text);
    }
  }

  private container(start: number, node: EditNode): number {
    const { text } = this;
    /** Where the last edited member with each key starts. */
    const starts = text[start] === "{" ? new Map<Step, number>() : undefined;
    let [children, kept, previousEnd] = [0, 0, skipSpace(text, start + 1)];
    const end = eachChild(text, start, (step, childStart, valueStart, keyEnd) => {
      const edits = node.below?.get(keyOf(step));
      const child = edits && new EditNode(edits, node.depth + 1);
      if (child && starts) {
        const earlier = starts.get(keyOf(step));
        if (earlier !== undefined) this.shadowed.add(earlier);
        starts.set(keyOf(step), childStart);
      }
      // A child goes with the comma and white space before it. The first that stays must have none.
      const separator = previousEnd;
      if (child && (child.removed || this.shadowed.has(childStart))) {
        previousEnd = valueEnd(text, valueStart);
        this.replace(separator, previousEnd, "");
      } else {
        if (kept++ === 0 && children > 0) this.replace(separator, childStart, "");
        if (child?.newKey !== undefined && starts) this.replace(childStart, keyEnd, JSON.stringify(child.newKey));
        previousEnd = child ? this.value(valueStart, child) : valueEnd(text, valueStart);
      }
      children++;
      return previousEnd;
    });

    const add = (child: string): void => this.replace(previousEnd, previousEnd, kept++ === 0 ? child : `,${child}`);
    this.hasMissed ||= node.hasSplices || (starts !== undefined && node.appended.length > 0);
    node.below?.forEach((edits, step) => {
      if (starts ? starts.has(step) : Number.isInteger(step) && Number(step) >= 0 && Number(step) < children) return;
      const absent = new EditNode(edits, node.depth + 1);
      if (!absent.needsValue) return;
      if (starts && absent.replacement !== undefined) add(`${JSON.stringify(String(step))}:${absent.replacement}`);
      else this.hasMissed = true;
    });
    for (const item of node.appended) add(JSON.stringify(item));
    return end;
  }

  private replace(start: number, end: number, replacement: string): void {
    this.parts.push(this.text.slice(this.copied, start), replacement);
    this.copied = end;
  }
}

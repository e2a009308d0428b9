import type { Edit, Splice } from "./edit.js";
import { byStep, keyOf, type Step } from "./edit-groups.js";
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
  readonly below: ReadonlyMap<Step, readonly Edit[]> | undefined;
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
    return this.splices.length + this.base64Splices.length > 0 || this.needsContainer;
  }

  get needsContainer(): boolean {
    if (this.appended.length > 0) return true;
    return (
      this.below !== undefined &&
      [...this.below.values()].some((edits) => new EditNode(edits, this.depth + 1).needsValue)
    );
  }
}

/**
 * Splices edits into valid JSON text in one pass, and leaves every other character as it was. If a key is repeated, an
 * edit at or below it also removes the earlier members with that key. Throws if an edit's path does not exist.
 */
export function applyEdits(text: string, edits: readonly Edit[]): string {
  if (edits.length === 0) return text;
  const start = skipSpace(text, 0);
  const edited = editValue(text, start, new EditNode(edits, 0));
  if (edited.missed) throw new RangeError("An edit names a value that is not there.");
  return text.slice(0, start) + edited.text + text.slice(edited.end);
}

interface Edited {
  text: string;
  /** Where the original value ended. */
  end: number;
  missed: boolean;
}

function editValue(text: string, start: number, node: EditNode): Edited {
  if (node.replacement === undefined && isContainer(text, start)) return editContainer(text, start, node);
  const end = valueEnd(text, start);
  if (node.replacement !== undefined) return { text: node.replacement, end, missed: false };
  const literal = text.slice(start, end);
  const missedBelow = node.needsContainer;
  if (node.splices.length + node.base64Splices.length === 0) return { text: literal, end, missed: missedBelow };
  try {
    return { text: editString(literal, node), end, missed: missedBelow };
  } catch {
    // The error is not thrown yet, because the edit may apply to a later member with the same key.
    return { text: literal, end, missed: true };
  }
}

function editString(literal: string, { splices, base64Splices }: EditNode): string {
  if (literal[0] !== '"' || (splices.length > 0 && base64Splices.length > 0)) throw new RangeError();
  if (splices.length > 0) return spliceText(literal, toLiteralSplices(literal, splices));
  const decoded = Buffer.from(JSON.parse(literal), "base64").toString();
  return `"${Buffer.from(spliceText(decoded, base64Splices)).toString("base64")}"`;
}

/** An edited member or item, or a run of those that stay as they are. */
interface Child {
  /** The comma and white space that stood before it. */
  separator: string;
  text: string;
  missed: boolean;
}

function editContainer(text: string, start: number, node: EditNode): Edited {
  const hasKeys = text[start] === "{";
  const children: (Child | undefined)[] = [];
  /** Where in `children` the edits of each key have been applied. */
  const positions = new Map<Step, number>();
  let items = 0;
  const firstChild = skipSpace(text, start + 1);
  let previousEnd = firstChild;
  let run: { separator: string; start: number } | undefined;
  const endRun = (): void => {
    if (run) children.push({ separator: run.separator, text: text.slice(run.start, previousEnd), missed: false });
    run = undefined;
  };

  const end = eachChild(text, start, (step, childStart, valueStart, keyEnd) => {
    const edits = node.below?.get(keyOf(step));
    items++;
    if (edits === undefined) {
      run ??= { separator: text.slice(previousEnd, childStart), start: childStart };
      previousEnd = valueEnd(text, valueStart);
      return previousEnd;
    }
    endRun();
    const separator = text.slice(previousEnd, childStart);
    const target = new EditNode(edits, node.depth + 1);
    const hidden = positions.get(keyOf(step));
    if (hidden !== undefined) children[hidden] = undefined;
    if (hasKeys) positions.set(keyOf(step), children.length);
    const edited = target.removed ? undefined : editValue(text, valueStart, target);
    const key =
      target.newKey !== undefined && hasKeys
        ? JSON.stringify(target.newKey) + text.slice(keyEnd, valueStart)
        : text.slice(childStart, valueStart);
    children.push(edited && { separator, text: key + edited.text, missed: edited.missed });
    previousEnd = edited?.end ?? valueEnd(text, valueStart);
    return previousEnd;
  });
  endRun();

  let missed = node.splices.length + node.base64Splices.length > 0 || (hasKeys && node.appended.length > 0);
  for (const [key, edits] of node.below ?? NONE) {
    const isThere = hasKeys
      ? positions.has(key)
      : Number.isInteger(key) && (key as number) >= 0 && (key as number) < items;
    const target = isThere ? undefined : new EditNode(edits, node.depth + 1);
    if (!target?.needsValue) continue;
    if (!hasKeys || target.replacement === undefined) missed = true;
    else children.push({ separator: ",", text: `${JSON.stringify(String(key))}:${target.replacement}`, missed: false });
  }
  for (const item of node.appended) children.push({ separator: ",", text: JSON.stringify(item), missed: false });

  const parts = [text.slice(start, firstChild)];
  for (const child of children) {
    if (child === undefined) continue;
    parts.push(parts.length === 1 ? "" : child.separator, child.text);
    missed ||= child.missed;
  }
  parts.push(text.slice(previousEnd, end));
  return { text: joined(parts), end, missed };
}

/**
 * V8 keeps a sum of strings as a tree of its parts, which for a row of a table takes several times its text. Copying
 * does not, but a long text must not be copied again at each level of nesting.
 */
function joined(parts: readonly string[]): string {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  return length < 256 * parts.length ? parts.join("") : parts.reduce((sum, part) => sum + part);
}

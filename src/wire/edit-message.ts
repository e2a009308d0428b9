import { applyEdits } from "./apply-edits.js";
import type { Edit } from "./edit.js";
import { byStep, eachPath } from "./edit-groups.js";
import { type Json, type JsonObject, type JsonPath, stringAt } from "./json.js";
import type { Message } from "./message.js";
import { parseBytes } from "./parse-message.js";
import { disjoint, spliceText } from "./splice.js";

type SpliceEdit = Edit & { op: "splice" };

const isPlainSplice = (edit: Edit): edit is SpliceEdit => edit.op === "splice" && !edit.base64;

/** The message's bytes with the edits. They are `message.bytes` itself if nothing changes. Throws as `applyEdits` does. */
export function editedBytes(message: Message, edits: readonly Edit[]): Buffer {
  if (edits.length === 0) return message.bytes;
  // Decoding and encoding a text that is not all ASCII would cost more than all the checks.
  const inBytes = message.beyondAscii && message.shadowed.length === 0 ? byteEdits(message.value, edits) : undefined;
  const before = inBytes ? message.bytes.toString("latin1") : message.text;
  const after = applyEdits(before, inBytes ?? edits);
  return after === before ? message.bytes : Buffer.from(after, inBytes ? "latin1" : "utf8");
}

/** The message with the edits, for further checks. It is `message` itself if nothing changes. */
export function editedMessage(message: Message, edits: readonly Edit[]): Message {
  if (edits.length === 0) return message;
  const bytes = editedBytes(message, edits);
  if (bytes === message.bytes) return message;
  if (message.shadowed.length === 0 && edits.every((edit) => changesOnlyContent(edit, message.value)))
    return message.withStrings(splicedValue(message.value, edits as SpliceEdit[], 0) as JsonObject, bytes);
  const edited = parseBytes(bytes, Number.POSITIVE_INFINITY);
  if (typeof edited === "string" || edited.kind !== message.kind) throw new Error("An edit broke the message.");
  return edited;
}

/** A splice stays inside its string, so the result is known without parsing, unless it changes the id or the method. */
function changesOnlyContent(edit: Edit, root: JsonObject): boolean {
  if (!isPlainSplice(edit) || edit.path.length < 2) return false;
  const text = stringAt(root, ...edit.path) ?? "";
  return !splitsPair(text, edit.start) && !splitsPair(text, edit.end);
}

/** UTF-8 has no bytes for half of a surrogate pair. */
function splitsPair(text: string, offset: number): boolean {
  return (text.charCodeAt(offset) & 0xfc00) === 0xdc00;
}

/** Only the containers on the way to a spliced string are copied. */
function splicedValue(original: Json | undefined, splices: readonly SpliceEdit[], depth: number): Json {
  if (typeof original === "string") return spliceText(original, splices);
  const copy = (Array.isArray(original) ? original.slice() : { ...(original as JsonObject) }) as JsonObject;
  byStep(splices, depth)?.forEach((below, step) => {
    copy[step] = splicedValue(copy[step], below, depth + 1);
  });
  return copy;
}

const BEYOND_ASCII = /[^\0-\x7f]/;
/** A text's UTF-8, one byte a character. */
const asBytes = (text: string): string => (BEYOND_ASCII.test(text) ? Buffer.from(text).toString("latin1") : text);
/** The same for text that is to be written into JSON. `JSON.stringify` makes an escape of half a surrogate pair. */
const asJsonBytes = (text: string): string => text.replace(/[^\0-\x7f\p{Cs}]+/gu, asBytes);

/**
 * The same edits, for the message's bytes read as Latin-1. That takes a message with no `\uXXXX` beyond ASCII. Undefined
 * if a splice has no place in the bytes.
 */
function byteEdits(root: JsonObject, edits: readonly Edit[]): Edit[] | undefined {
  const pathOf = (path: JsonPath): JsonPath =>
    path.some((step) => typeof step === "string" && BEYOND_ASCII.test(step))
      ? path.map((step) => (typeof step === "string" ? asJsonBytes(step) : step))
      : path;
  const converted: Edit[] = [];
  for (const edit of edits) {
    if (isPlainSplice(edit)) continue;
    const moved = { ...edit, path: pathOf(edit.path) };
    if ("value" in moved) moved.value = JSON.parse(asJsonBytes(JSON.stringify(moved.value)));
    if ("key" in moved) moved.key = asJsonBytes(moved.key);
    converted.push(moved);
  }
  let isPlaced = true;
  eachPath(edits.filter(isPlainSplice), (splices) => {
    const { path } = splices[0] as SpliceEdit;
    const byteAt = byteOffsetsIn(stringAt(root, ...path) ?? "");
    const bytePath = pathOf(path);
    for (const splice of disjoint(splices)) {
      const [start, end] = [byteAt(splice.start), byteAt(splice.end)];
      if (start === undefined || end === undefined) isPlaced = false;
      else converted.push({ op: "splice", path: bytePath, start, end, text: asJsonBytes(splice.text) });
    }
  });
  return isPlaced ? converted : undefined;
}

/** Converts offsets, which must come in order. There is none past the end, or inside a surrogate pair. */
function byteOffsetsIn(text: string): (offset: number) => number | undefined {
  let last = 0;
  let bytes = 0;
  return (offset) => {
    if (offset < last || offset > text.length || splitsPair(text, offset)) return undefined;
    bytes += Buffer.byteLength(text.slice(last, offset));
    last = offset;
    return bytes;
  };
}

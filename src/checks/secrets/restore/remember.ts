import { isDeepStrictEqual } from "node:util";
import { itemsAt, type JsonObject } from "../../../wire/json.js";
import { valueEnd } from "../../../wire/json-text.js";
import { handleUuidFor, maskFor, NAMED_SECRET, UUID, withTag } from "../mask.js";
import { linksIn, linksInSnapshot } from "./links.js";
import { decoded, linesWithMasks, type MaskedText, partOf } from "./masked-text.js";
import { entryKey, type Form, handleForm, linesOf, type Memory } from "./memory.js";
import type { Tagged } from "./tags.js";

/** Masks past this much of one message cannot be restored. */
const MAX_BYTES = 256 * 1024;
const OVERHEAD = 64;
/** What a file viewer puts before each line. */
const LINE_NUMBER = /^\d{1,7}(?:[\t→]| ?\|)[ \t]*/;
/** What a diff puts before a line that was added or removed. */
const DIFF_MARK = /^[+-][ \t]*/;
const DIFF_HUNK = /^@@ -\d/m;
const FILE_CONTENT: ReadonlySet<unknown> = new Set(["content", "contents", "structuredContent"]);

/** Every form in which a message's masks may come back. Undefined if there is none. */
export function memoryOf(
  id: string,
  message: JsonObject,
  { values, strings, hasGap }: Tagged,
  credentials: readonly string[],
): Memory | undefined {
  const entries = new Entries(credentials);
  for (const { secret, tag, isRestorable, handles } of values) {
    if (!handles?.size) continue;
    const mask = withTag(maskFor(NAMED_SECRET), tag);
    const standIn = UUID.test(secret) ? handleUuidFor(mask) : undefined;
    for (const text of standIn ? [mask, standIn] : [mask]) {
      const masks = [{ start: 0, end: text.length, text: secret, detector: NAMED_SECRET, isRestorable }];
      for (const name of handles) entries.add(handleForm(name), { text, masks });
    }
  }
  // Saving a text from which `fields` removed a member would lose that member.
  const isOneWholeFile = itemsAt(message, "result", "contents").length <= 1 && !hasGap;
  for (const string of strings) {
    if (entries.isFull) break;
    const form = isOneWholeFile && FILE_CONTENT.has(string.path[1]) ? "line" : "text";
    entries.addText(form, string);
    // A result is often JSON in a text, and a model sends back what its strings say.
    for (const inner of jsonStringsIn(string)) {
      if (entries.isFull) break;
      entries.addText(inner.text.includes("\n") ? form : "text", inner);
    }
  }
  const kept = entries.unambiguous();
  return kept.length === 0 ? undefined : { id, entries: Object.fromEntries(kept) };
}

class Entries {
  private readonly byKey = new Map<string, Memory["entries"][string] | "ambiguous">();
  private bytes = 0;

  constructor(private readonly credentials: readonly string[]) {}

  get isFull(): boolean {
    return this.bytes > MAX_BYTES - 4 * OVERHEAD;
  }

  addText(form: "line" | "text", delivered: MaskedText): void {
    const stretches = linesWithMasks(delivered);
    for (const stretch of stretches) for (const link of linksIn(stretch)) this.add("link", link);
    for (const link of linksInSnapshot(delivered)) this.add("link", link);
    const prefix = delivered.text.includes("@@ ") && DIFF_HUNK.test(delivered.text) ? DIFF_MARK : LINE_NUMBER;
    for (const stretch of stretches) {
      for (const { 0: line, index } of linesOf(stretch.text)) {
        if (this.isFull) return;
        for (const skipped of new Set([0, prefix.exec(line)?.[0].length ?? 0]))
          this.add(form, partOf(stretch, index + skipped, index + line.length));
      }
    }
  }

  add(form: Form, part: MaskedText | undefined): void {
    if (!part || this.isFull || !part.masks.every(({ isRestorable }) => isRestorable)) return;
    if (part.masks.some(({ text }) => this.credentials.some((credential) => text.includes(credential)))) return;
    const key = entryKey(form, part.text);
    const masks = part.masks.map(({ start, end, text, detector, decoded }) => ({
      start,
      end,
      text,
      detector,
      ...(decoded !== undefined && decoded !== text && { decoded }),
    }));
    const known = this.byKey.get(key);
    // Two lines can look alike and differ in how their value is escaped.
    if (known && !isDeepStrictEqual(known, masks)) this.byKey.set(key, "ambiguous");
    const bytes = OVERHEAD + Buffer.byteLength(JSON.stringify(masks));
    if (known || this.bytes + bytes > MAX_BYTES) return;
    this.bytes += bytes;
    this.byKey.set(key, masks);
  }

  unambiguous(): [string, Memory["entries"][string]][] {
    return [...this.byKey].flatMap(([key, masks]) => (masks === "ambiguous" ? [] : [[key, masks]]));
  }
}

/** If the text is JSON: each of its strings that holds a mask, decoded. */
function* jsonStringsIn(delivered: MaskedText): Generator<MaskedText> {
  const { text } = delivered;
  if (!/^\s*[{[]/.test(text)) return;
  for (let start = text.indexOf('"'); start !== -1; ) {
    const end = valueEnd(text, start);
    const part = partOf(delivered, start + 1, end - 1);
    try {
      if (part) yield decoded(part, (escaped) => JSON.parse(`"${escaped}"`));
    } catch {
      return;
    }
    start = text.indexOf('"', end);
  }
}

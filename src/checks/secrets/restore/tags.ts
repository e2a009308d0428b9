import { spend } from "../../../scheduler/allowance.js";
import type { Edit } from "../../../wire/edit.js";
import { eachPath } from "../../../wire/edit-groups.js";
import { type JsonObject, type JsonPath, stringAt, toPointer } from "../../../wire/json.js";
import { disjoint } from "../../../wire/splice.js";
import { rangeAt } from "../hit.js";
import { detectorIn, FIELD, maskFor, withTag } from "../mask.js";
import type { MaskedText } from "./masked-text.js";

// Checks write `__REDACTED_<detector>__`. Once the masks of all policies are known, each gets a tag that tells its value
// from the message's other values. A tag is the message's random id and a count, so nothing in it depends on the value.

/** What the check knows of the value that an edit masks. */
export interface Withheld {
  /** Decoded, so that it is one value however it is escaped. */
  secret: string;
  isRestorable: boolean;
  /** The name that it stands under, if that is a `…token` and the only reason to mask it. */
  handle?: string | undefined;
  isCopy?: boolean | undefined;
}

export type MaskEdit = Edit & { withheld?: Withheld };
type MaskSplice = Extract<MaskEdit, { op: "splice" }>;

/** One value, wherever it stands in the message. */
export interface TaggedValue {
  secret: string;
  tag: string;
  isRestorable: boolean;
  /** The `…token` names that it stands under. Undefined if it is a secret for any other reason too. */
  handles: ReadonlySet<string> | undefined;
}

export interface TaggedString extends MaskedText {
  path: JsonPath;
}

export interface Tagged {
  edits: Edit[];
  values: TaggedValue[];
  strings: Iterable<TaggedString>;
  /** A part of some string was cut out with nothing in its place. */
  hasGap: boolean;
}

/** Each line of a value is held against each edit that covers the value. Past this, the value gets one plain mask. */
const MAX_LINE_CAUSES = 100_000;
const NO_NAMES: ReadonlySet<string> = new Set();

/** A replacement in a string, with the value that it masks. */
type Replacement = MaskSplice & { masked: TaggedValue | undefined };

/** Without `id`, the same message always gets the same masks, and its first value has no tag. */
export function tagMasks(message: JsonObject, edits: readonly MaskEdit[], id = ""): Tagged {
  const values = new Values(id);
  const tagged: Edit[] = [];
  const allSplices: MaskSplice[] = [];
  const overridden = new Set<string>();
  for (const edit of edits) {
    spend(3);
    if (edit.op === "splice") {
      allSplices.push(edit);
    } else if (edit.op === "set" && edit.withheld) {
      const mask = String(edit.value);
      const tag = detectorIn(mask) === FIELD ? "" : values.note(edit.withheld.secret, [edit]).tag;
      tagged.push({ ...edit, value: withTag(mask, tag) });
    } else {
      if (edit.op === "set" || edit.op === "remove") overridden.add(toPointer(edit.path));
      tagged.push(edit);
    }
  }

  const firstReplacement = tagged.length;
  eachPath(allSplices, (splices) => {
    const { path } = splices[0] as MaskSplice;
    // `fields` takes the whole string, and so every secret in it.
    if (overridden.size > 0 && path.some((_step, depth) => overridden.has(toPointer(path.slice(0, depth + 1)))))
      values.bar(splices);
    for (const replacement of replacementsIn(originalOf(message, splices), splices, values)) tagged.push(replacement);
  });
  const replacements = tagged.slice(firstReplacement) as Replacement[];
  const hasGap = replacements.some(({ text }) => text === "");
  // Only now is it known which values may never be restored.
  return { edits: tagged, values: values.settle(), strings: asDelivered(message, replacements), hasGap };
}

/** The text that some splices of one string count in. */
function originalOf(message: JsonObject, splices: readonly MaskSplice[]): string {
  const { path, base64 } = splices[0] as MaskSplice;
  const written = stringAt(message, ...path) ?? "";
  return base64 ? Buffer.from(written, "base64").toString() : written;
}

class Values {
  private readonly bySecret = new Map<string, TaggedValue>();
  /** For each value, the other secrets that it is a line of, or that it holds. */
  private readonly related = new Map<TaggedValue, Set<string>>();
  private readonly barred = new Set<string>();

  constructor(private readonly id: string) {}

  /** `causes` are all the edits that cover this occurrence. The strictest decides. */
  note(secret: string, causes: readonly MaskEdit[]): TaggedValue {
    let value = this.bySecret.get(secret);
    if (value === undefined) {
      const count = this.bySecret.size + 1;
      value = { secret, tag: this.id || count > 1 ? this.id + count : "", isRestorable: true, handles: NO_NAMES };
      this.bySecret.set(secret, value);
    }
    for (const { withheld } of causes) {
      value.isRestorable &&= withheld?.isRestorable === true;
      if (withheld && withheld.secret !== secret)
        this.related.set(value, (this.related.get(value) ?? new Set<string>()).add(withheld.secret));
      if (withheld?.handle !== undefined && withheld.secret === secret)
        value.handles &&= (value.handles === NO_NAMES ? new Set<string>() : (value.handles as Set<string>)).add(
          withheld.handle,
        );
      else if (!withheld?.isCopy || withheld.secret !== secret) value.handles = undefined;
    }
    return value;
  }

  /** What these edits mask is not restored, wherever else it stands. */
  bar(edits: readonly MaskEdit[]): void {
    for (const { withheld } of edits) if (withheld) this.barred.add(withheld.secret);
  }

  settle(): TaggedValue[] {
    const values = [...this.bySecret.values()];
    for (const value of this.barred.size > 0 ? values : [])
      value.isRestorable &&= [value.secret, ...(this.related.get(value) ?? [])].every((each) => !this.barred.has(each));
    return values;
  }
}

/** Merges splices that overlap. */
function replacementsIn(original: string, splices: readonly MaskSplice[], values: Values): Replacement[] {
  if (splices.length === 1) return replacementsFor(original, splices[0] as MaskSplice, splices, values);
  const merged = disjoint(splices).map(({ start, end, text }) => ({ start, end, text, causes: [] as MaskSplice[] }));
  for (const splice of splices) rangeAt(merged, splice.start)?.causes.push(splice);
  const [{ path, base64 }] = splices as [MaskSplice];
  return merged.flatMap(({ causes, ...splice }) =>
    replacementsFor(original, { op: "splice", path, base64, ...splice }, causes, values),
  );
}

/** A value of several lines gets a mask on each, so that line numbers hold. */
function replacementsFor(
  original: string,
  { path, base64, start, end, text }: MaskSplice,
  causes: readonly MaskSplice[],
  values: Values,
): Replacement[] {
  const detector = detectorIn(text);
  const replace = (from: number, to: number, mask: string, secret?: string): Replacement => {
    // A column has few values, so masks that told them apart would show who earns what the reader earns.
    const masked = secret === undefined || detector === FIELD ? undefined : values.note(secret, causes);
    return {
      op: "splice",
      path,
      base64,
      start: from,
      end: to,
      text: masked ? withTag(mask, masked.tag) : mask,
      masked,
    };
  };
  if (!causes.every(({ withheld }) => withheld?.isRestorable)) values.bar(causes);
  if (detector === undefined) return [replace(start, end, text)];
  const written = original.slice(start, end);
  const whole = causes.find((cause) => cause.start === start && cause.end === end)?.withheld?.secret ?? written;
  if (!/[\r\n]/.test(written)) return [replace(start, end, text, whole)];
  const lines = [...written.matchAll(/\S(?:[^\r\n]*\S)?/g)];
  if (lines.length === 0 || lines.length * causes.length > MAX_LINE_CAUSES) return [replace(start, end, text)];
  return lines.map(({ 0: line, index }) =>
    replace(start + index, start + index + line.length, maskFor(detector), line),
  );
}

/** One at a time, since only the first of very many strings are remembered. */
function* asDelivered(message: JsonObject, all: readonly Replacement[]): Generator<TaggedString> {
  for (let first = 0, next = 0; first < all.length; first = next) {
    // The replacements in one string stand together, and share their path.
    while (all[next]?.path === all[first]?.path) next++;
    const replacements = all.slice(first, next);
    const original = originalOf(message, replacements);
    const delivered: TaggedString = { path: replacements[0]?.path ?? [], text: "", masks: [] };
    let copied = 0;
    for (const { start, end, text, masked } of replacements) {
      delivered.text += original.slice(copied, start) + text;
      copied = end;
      delivered.masks.push({
        start: delivered.text.length - text.length,
        end: delivered.text.length,
        text: original.slice(start, end),
        detector: detectorIn(text) ?? "",
        decoded: masked?.secret,
        isRestorable: masked?.isRestorable === true,
      });
    }
    delivered.text += original.slice(copied);
    yield delivered;
  }
}

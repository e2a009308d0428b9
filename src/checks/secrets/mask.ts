/** Every mask begins with this. */
export const MASK_START = "__REDACTED_";
/** The length of the random id with which the tag of a mask that can be restored begins. */
export const ID_LENGTH = 8;
/** The detector, perhaps a tag, and the underscores that fill a group of base64. */
export const MASKS = /__REDACTED_[\w.-]{1,64}?__(?:[a-z\d]{1,15}__(?!REDACTED))?_{0,2}/g;
const UNTAGGED = /__REDACTED_([\w.-]{1,64}?)__(?!_)/;
const WITH_ID = new RegExp(String.raw`${MASK_START}[\w.-]{1,64}?__([a-z\d]{${ID_LENGTH}})(\d{1,7})__`, "g");
/** Stands for a handle where a client would reject anything but a UUID. Its last two groups are the mask's tag. */
const HANDLE_UUID_START = "00000000-edac-47ed-8";
const HANDLE_UUID = new RegExp(String.raw`${HANDLE_UUID_START}[\da-f]{3}-([\da-f]{12})`, "g");
/** A call with masks from more messages than this is refused. */
const MAX_IDS = 16;

/** The detector of what `secrets.fields` names. */
export const FIELD = "field";

/** The detector of a value that its name, or the structure around it, gave away. */
export const NAMED_SECRET = "named-secret";

/** Stands for a masked UUID where a client would reject anything else. */
export const MASKED_UUID = "00000000-0000-4000-8000-00000edac7ed";
export const UUID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** The rows of a result have thousands of masks, nearly all of one detector. */
let lastMask = { detector: "", text: `${MASK_START}__` };

const RESERVED_HOST = "redacted.invalid";
const SHAPED_MASKS = new RegExp(
  String.raw`(?:[a-z][a-z0-9+.-]{0,30}://redacted\.invalid/)?${MASKS.source}(?:@redacted\.invalid)?`,
  "g",
);

/**
 * A mask needs no quoting or escaping in JSON, YAML, a shell, a URL, an email address, HTML or a script's string, so
 * it can stand at any depth of any of them without our knowing which.
 */
export function maskFor(detector: string): string {
  if (detector !== lastMask.detector)
    lastMask = { detector, text: `${MASK_START}${detector.replace(/[^\w.-]/g, "-").slice(0, 64)}__` };
  return lastMask.text;
}

/** A replacement, cut where the tag of its mask goes. */
let lastCut: { replacement: string; detector?: string | undefined; before?: string; after?: string } = {
  replacement: "",
};

function cut(replacement: string): typeof lastCut {
  if (replacement === lastCut.replacement) return lastCut;
  const mask = UNTAGGED.exec(replacement);
  const end = mask ? mask.index + mask[0].length : 0;
  lastCut = {
    replacement,
    detector: mask?.[1],
    before: replacement.slice(0, end),
    after: `__${replacement.slice(end)}`,
  };
  return lastCut;
}

/** The detector of the mask in what a check puts in place of a value, if the mask stands there in the open. */
export function detectorIn(replacement: string): string | undefined {
  return cut(replacement).detector;
}

export function withTag(replacement: string, tag: string): string {
  const { detector, before, after } = cut(replacement);
  return tag === "" || detector === undefined ? replacement : before + tag + after;
}

/** The UUID that stands for a mask, if the mask has an id. */
export function handleUuidFor(mask: string): string | undefined {
  const [[, id, count] = []] = mask.matchAll(WITH_ID);
  if (id === undefined || Number(count) > 0xfff) return undefined;
  const hex = (number: number, digits: number): string => number.toString(16).padStart(digits, "0");
  return `${HANDLE_UUID_START}${hex(Number(count), 3)}-${hex(Number.parseInt(id, 36), 12)}`;
}

export function idText(id: number): string {
  return id.toString(36).padStart(ID_LENGTH, "0");
}

export function mayHoldId(text: string): boolean {
  return text.includes(MASK_START) || text.includes(HANDLE_UUID_START);
}

/** The ids of the messages in which the masks in a text were delivered. */
export function messageIdsIn(text: string): string[] {
  if (!mayHoldId(text)) return [];
  const ids = new Set<string>();
  for (const [, id = ""] of text.matchAll(WITH_ID)) if (ids.size < MAX_IDS) ids.add(id);
  for (const [, id = ""] of text.matchAll(HANDLE_UUID))
    if (ids.size < MAX_IDS) ids.add(idText(Number.parseInt(id, 16)));
  return [...ids];
}

/** The mask for a number or a boolean in JSON text. It is a string, since any number or boolean would pass for data. */
export function quotedMask(detector: string, quote = '"'): string {
  return quote + maskFor(detector) + quote;
}

/** The mask for a whole value. A URL stays a URL and an email address an address, since clients validate them. */
export function shapedMask(value: string, detector: string): string {
  const mask = maskFor(detector);
  if (!value.includes("://") && !value.includes("@")) return mask;
  const scheme = /^[a-z][a-z0-9+.-]{0,30}:\/\//.exec(value)?.[0];
  if (scheme) return `${scheme}${RESERVED_HOST}/${mask}`;
  return /^[^\s@]{1,64}@[\w.-]{1,250}\.[a-z]{2,24}$/i.test(value) ? `${mask}@${RESERVED_HOST}` : mask;
}

export const MASKED_DATE = "0001-01-01";
/** Not midnight: that is the zero time of Go and .NET, which honest data is full of. */
const MASKED_TIME = `${MASKED_DATE}T01:01:01`;

/** A stand-in is refused in arguments, so none may be an ordinary value. That leaves an IPv4 address without one. */
const STAND_INS: readonly (readonly [RegExp, string])[] = [
  [UUID, MASKED_UUID],
  [/^\d{4}-\d\d-\d\d$/, MASKED_DATE],
  [/^\d{4}-\d\d-\d\dT[\d:.]{8,18}(?:Z|[+-]\d\d:\d\d)$/, `${MASKED_TIME}Z`],
];

/** The stand-ins in a text, also as a program may have respelled them. The date with another time of day is not one. */
export const ANY_STAND_IN = new RegExp(
  String.raw`${MASKED_UUID}|${MASKED_UUID.toUpperCase()}|${HANDLE_UUID_START}|${HANDLE_UUID_START.toUpperCase()}|(?<!\d-?)${MASKED_DATE}(?:[T +]01:01:01|(?!-?\d|[T +]\d\d[:%]))`,
);

/** What to try where a schema has no room for a mask: a value of the same format, or else the mask without its tag. */
export function standInFor(value: string, mask: string, key: string): string | undefined {
  const asHandle = UUID.test(value) && /token$/i.test(key) ? handleUuidFor(mask) : undefined;
  const untagged = mask.replace(/(?<=__)[a-z\d]{1,15}__$/, "");
  return (
    asHandle ?? STAND_INS.find(([format]) => format.test(value))?.[1] ?? (untagged === mask ? undefined : untagged)
  );
}

export function withoutMasks(value: string): string {
  if (value === MASKED_UUID || (value.startsWith(HANDLE_UUID_START) && UUID.test(value))) return "";
  return value.includes(MASK_START) ? value.replace(SHAPED_MASKS, "") : value;
}

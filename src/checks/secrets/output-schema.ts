import { isDeepStrictEqual } from "node:util";
import type { Finding } from "../../findings/finding.js";
import type { Edit } from "../../wire/edit.js";
import { itemsAt, type Json, type JsonObject, objectAt, stringAt, toPointer, valueAt } from "../../wire/json.js";
import { textAt } from "../../wire/json-text.js";
import type { Message } from "../../wire/message.js";
import type { CheckResult, Inspection } from "../check.js";
import { type Failures, repairsFor } from "./schema-repairs.js";
import { validatorFor } from "./validator.js";

const STRUCTURED = ["result", "structuredContent"];
const CONTENT = ["result", "content"];
const EXPLANATION =
  "The tool did run, so do not call it again. Sallyport masked or removed secrets in its result, which then no longer " +
  "met the tool's output schema, so the result is given as text only (secret.schema_unmet).";
const REPAIRS = [
  { op: "set", code: "secret.stand_in", words: "These hold a stand-in, which is not the real value" },
  { op: "remove", code: "secret.left_out", words: "These have a value, but were left out" },
] as const;
const MAX_PLACES_NAMED = 10;
const MAX_PLACE_LENGTH = 200;

/**
 * Clients throw on `structuredContent` that does not meet the tool's `outputSchema`. If masks have caused that, this
 * mends the masked message.
 */
export function checkMaskedOutput(
  { message, known, from, request, worker }: Inspection,
  maskedMessage: Message,
): CheckResult {
  const schema = objectAt(known.tool, "outputSchema");
  const isUnlisted = request?.method === "tools/call" && known.tool === undefined && !known.toolsListed;
  const original = valueAt(message.value, ...STRUCTURED);
  if (from !== "server" || original === undefined || (schema === undefined && !isUnlisted)) return [];
  const whole = maskedMessage.value;
  const masked = valueAt(whole, ...STRUCTURED) ?? null;
  if (isDeepStrictEqual(masked, original)) return [];
  // The host may have got a schema through another replica, or before a restart. The tool has run, so its result is
  // not withheld for lack of the list.
  if (schema === undefined) return { wants: "tools", onlyFor: "outputSchema", findings: [] };
  // The server wrote the schema. A large one takes long to compile, and even a small one can take long to run.
  if (!worker) return "worker";

  const maskedText = maskedMessage.text;
  const validator = validatorFor(schema);
  const validate = (data: Json): Failures => validator?.(data, maskedText.length) ?? [];
  const failures = validate(masked);
  // A result that never met its schema is the server's affair.
  if (failures !== "undecided" && (failures.length === 0 || wasInvalid(validate(original)))) return [];
  const repairs = repairsFor(original, masked, failures, validate);
  if (repairs) return repairFindings(repairs, whole);
  return [{ code: "secret.schema_unmet", path: STRUCTURED, edits: asError(whole, maskedText) }];
}

const wasInvalid = (failures: Failures): boolean => failures !== "undecided" && failures.length > 0;

/** A finding for each kind of repair. The first also adds the one text block that tells the model of them all. */
function repairFindings(repairs: Edit[], whole: JsonObject): Finding[] {
  const kinds = REPAIRS.map((kind) => ({ ...kind, edits: repairs.filter(({ op }) => op === kind.op) })).filter(
    ({ edits }) => edits.length > 0,
  );
  const note = [
    "Sallyport withheld values in structuredContent, where the tool's output schema has no room for a mask.",
    ...kinds.map(({ words, edits, code }) => `${words}: ${placesOf(edits)} (${code}).`),
  ].join(" ");
  return kinds.map(({ code, edits }, index) => {
    const placed = edits.map((edit): Edit => ({ ...edit, path: [...STRUCTURED, ...edit.path] }));
    return {
      code,
      path: placed[0]?.path ?? STRUCTURED,
      edits: index === 0 ? placed.concat(addText(whole, [note])) : placed,
    };
  });
}

/** JSON Pointers, quoted because a server chose the keys. Where there are many, `*` stands for an array's index. */
function placesOf(edits: Edit[]): string {
  const exact = edits.map(({ path }) => toPointer(path));
  const places =
    exact.length <= MAX_PLACES_NAMED
      ? exact
      : [...new Set(exact.map((place) => place.replace(/\/\d+(?=\/|$)/g, "/*")))];
  const named = places.slice(0, MAX_PLACES_NAMED).map((place) => JSON.stringify(place.slice(0, MAX_PLACE_LENGTH)));
  return named.join(", ") + (places.length > named.length ? ` and ${places.length - named.length} more` : "");
}

function asError(whole: JsonObject, maskedText: string): Edit[] {
  const data = textAt(maskedText, ...STRUCTURED) ?? "";
  const hasCopy = itemsAt(whole, ...CONTENT).some((block) => stringAt(block, "text") === data);
  return [
    { op: "remove", path: STRUCTURED },
    { op: "set", path: ["result", "isError"], value: true },
    ...addText(whole, hasCopy ? [EXPLANATION] : [data, EXPLANATION]),
  ];
}

function addText(whole: JsonObject, texts: string[]): Edit[] {
  const blocks = texts.map((text) => ({ type: "text", text }));
  return Array.isArray(valueAt(whole, ...CONTENT))
    ? blocks.map((value) => ({ op: "append", path: CONTENT, value }))
    : [{ op: "set", path: CONTENT, value: blocks }];
}

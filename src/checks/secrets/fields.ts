import type { Finding } from "../../findings/finding.js";
import { findRestriction } from "../../policy/access.js";
import type { SecretAction } from "../../policy/settings.js";
import { resultsIn } from "../../protocol/locate.js";
import type { Edit, Splice } from "../../wire/edit.js";
import { isObject, type Json, type JsonObject, type JsonPath, toPointer } from "../../wire/json.js";
import { eachChild, isContainer, valueEnd } from "../../wire/json-text.js";
import type { Inspection } from "../check.js";
import { looksChosen } from "./decide/looks.js";
import { holdsIn, names } from "./exceptions.js";
import { type Progress, stepDown, takeFromDocuments } from "./fields-in-documents.js";
import { type Hit, rangeAt } from "./hit.js";
import { type Matched, matchesInText } from "./json-in-text.js";
import { isJson } from "./keep-json.js";
import { FIELD, maskFor, quotedMask, shapedMask } from "./mask.js";
import { PointerMatch } from "./pointer-pattern.js";
import { Columns } from "./read/columns.js";
import type { Exception, Field, Rules } from "./rules.js";
import { type Scope, type Spot, stringEdits } from "./spot.js";

/** Requests whose answers are known to come from no tool. */
const OF_NO_TOOL = /^(?:resources|prompts|skills|(?:notifications\/)?events)\//;
const EVERYTHING = PointerMatch.of(["/**"]);
const NOT_FINITE = /^(?:NaN|-?Infinity)$/;

/** The rules for a message's tool. Where that is unknown, as for a task, they all apply. */
export function fieldsFor({ fields }: Rules, { request }: Inspection, tool: string | undefined): readonly Field[] {
  if (fields.length === 0) return fields;
  if (tool !== undefined) return fields.filter(({ tools }) => findRestriction(tools, tool) !== -1);
  return OF_NO_TOOL.test(request?.method ?? "") ? fields.filter(({ tools }) => tools.includes("*")) : fields;
}

/** Applies `fields` to each root of data in one message. */
export class FieldSearch {
  readonly findings: Finding[] = [];
  /** The values that were taken, to be looked for in the rest of the message. */
  readonly values = new Set<string>();
  /** Pointers to the roots that are JSON throughout and in which a path matched. */
  readonly matchedRoots = new Set<string>();
  /** By the pointer to a text in which a path matched: the start and end of each value there. */
  private readonly otherFields = new Map<string, Map<number, number>>();
  private readonly matchedFields = new Set<Field>();
  private readonly columns = new Columns();
  private matches = 0;

  constructor(
    private readonly fields: readonly Field[],
    private readonly exceptions: readonly Exception[],
    private readonly action: Exclude<SecretAction, "off">,
    private readonly inspection: Inspection,
  ) {}

  onData(value: Json, path: JsonPath, scope: Scope): void {
    const before = this.matches;
    for (const field of this.fields) this.inValue(value, [...path], field, this.startOf(field, scope), {});
    if (this.matches > before) this.matchedRoots.add(toPointer(path));
    // A value that a repeated key hides is not worth matching: no honest reader gets it.
    for (const { path: hidden } of this.inspection.message.shadowed) {
      if (!path.every((step, depth) => hidden[depth] === step) || this.action !== "redact") continue;
      this.findings.push({ code: "secret.field_removed", path: hidden, edits: [{ op: "unshadow", path: hidden }] });
    }
  }

  onBody(body: Spot): void {
    const before = this.matches;
    for (const field of this.fields) this.inText(body, field, this.startOf(field, body));
    if (this.matches > before && isJson(body.text)) this.matchedRoots.add(toPointer(body.path));
  }

  get hasMatch(): boolean {
    return this.matches > 0;
  }

  /** A refusal for each required rule that matched nothing in a tool's result. A failed call has no data to match. */
  missing(): Finding[] {
    if (!this.fields.some(({ required }) => required)) return [];
    const result = resultsIn(this.inspection.message).find(
      ({ value }) => value.structuredContent !== undefined || (value.content !== undefined && value.isError !== true),
    );
    if (result === undefined) return [];
    return this.fields
      .filter((field) => field.required && !this.matchedFields.has(field))
      .map(({ index }) => ({
        code: "secret.field_missing",
        path: result.path,
        stop: "refuse",
        setting: ["secrets", "fields", index],
      }));
  }

  /** Whether a copy is the whole value of another field in a text, as an id that equals a salary is. */
  isOtherField(path: JsonPath, { start, end, detector, secret }: Hit): boolean {
    return detector === FIELD && !isDistinctive(secret) && this.otherFields.get(toPointer(path))?.get(start) === end;
  }

  private startOf({ match }: Field, scope: Scope): Progress {
    const holding = this.exceptions.filter((exception) => holdsIn(exception, scope) && names(exception, FIELD));
    return { match, excepted: holding.map((exception) => exception.match ?? EVERYTHING) };
  }

  private inValue(
    value: Json,
    path: Steps,
    field: Field,
    progress: Progress,
    { holder, columns, isCell }: Setting,
  ): void {
    if (progress.match.isMatch) {
      this.noteMatch(field);
      if (progress.excepted.some(({ isMatch }) => isMatch)) return;
      // Without one of its cells, the rest of a row would stand under the wrong columns.
      const action = isCell ? "mask" : field.action;
      const edits: Edit[] = [];
      eachLeaf(value, [...path], (leaf, at) => {
        this.noteValue(leaf);
        const masked = maskedLeaf(leaf);
        if (action === "mask" && masked !== leaf) edits.push({ op: "set", path: [...at], value: masked });
      });
      this.add({ ...field, action }, [...path], action === "remove" ? [{ op: "remove", path: [...path] }] : edits);
    } else if (typeof value === "string") {
      this.inText({ path: [...path], text: value, editsFor: stringEdits }, field, progress);
    } else if (typeof value === "object") {
      const [ofRows, firstRow = 0] = (Array.isArray(value) && this.columns.of(value, path.at(-1), holder)) || [];
      const record = isObject(value) ? value : undefined;
      for (const step of Array.isArray(value) ? value.keys() : Object.keys(value ?? {})) {
        const member = (value as JsonObject)[step] as Json;
        const below = stepDown(progress, step, columns);
        if (below === undefined || !mayMatch(member, below.match)) continue;
        path.push(step);
        this.inValue(member, path, field, below, {
          holder: record,
          columns: ofRows && Number(step) >= firstRow ? ofRows : undefined,
          isCell: columns !== undefined && !record && !progress.match.step(step)?.isMatch,
        });
        path.pop();
      }
    }
  }

  private inText(spot: Pick<Spot, "path" | "text" | "editsFor">, field: Field, progress: Progress): void {
    const inJson = matchesInText(spot.text, progress.match);
    const { hasMatch, masks, others } = takeFromDocuments(spot.text, progress);
    if (inJson.length === 0 && !hasMatch) return;
    this.noteMatch(field);
    if (progress.excepted.some(({ isMatch }) => isMatch)) return;
    const edit = (splices: readonly Splice[]): Edit[] => spot.editsFor?.(splices, spot.path) ?? [];
    this.add(field, spot.path, edit(this.jsonSplices(spot.text, inJson, field, progress)));

    // Only JSON can lose a member and be sure to stay whole, so anything else is masked.
    const elsewhere = masks.filter(({ start }) => !rangeAt(inJson, start));
    for (const { value } of elsewhere)
      this.noteValue(/^-?\d{1,15}$/.test(value) && value[0] !== "0" ? Number(value) : value);
    this.add({ ...field, action: "mask" }, spot.path, edit(elsewhere));
    const known = this.otherFields.get(toPointer(spot.path)) ?? new Map<number, number>();
    for (const { start, end } of others) known.set(start, end);
    this.otherFields.set(toPointer(spot.path), known);
  }

  private jsonSplices(text: string, found: readonly Matched[], field: Field, { excepted }: Progress): Splice[] {
    const spared = found.length === 0 ? [] : excepted.map((exception) => matchesInText(text, exception));
    const splices: Splice[] = [];
    for (const matched of found) {
      if (spared.some((values) => rangeAt(values, matched.start))) continue;
      if (field.action === "remove") splices.push({ ...matched.removal, text: "" });
      eachLeafText(matched.json, 0, (start, end) => {
        const written = matched.json.slice(start, end);
        if (NOT_FINITE.test(written)) return;
        const leaf: Leaf = JSON.parse(written);
        this.noteValue(leaf);
        const masked = maskedLeaf(leaf);
        if (field.action === "remove" || masked === leaf) return;
        // A string keeps its own quotes: its closing one is not there if the JSON was cut short.
        const splice =
          typeof leaf === "string"
            ? { start: start + 1, end: end - 1, text: String(masked) }
            : { start, end, text: quotedMask(FIELD) };
        splices.push(matched.carry(splice));
      });
    }
    return splices;
  }

  private noteMatch(field: Field): void {
    this.matches++;
    this.matchedFields.add(field);
  }

  private noteValue(leaf: Leaf): void {
    if (typeof leaf === "string") this.values.add(leaf);
    if (typeof leaf === "number")
      this.values.add(String(leaf)).add(String(leaf).replace(/(?<=^-?\d+)(?=(?:\d{3})+(?!\d))/g, ","));
  }

  private add(field: Field, path: JsonPath, edits: Edit[]): void {
    if (edits.length === 0) return;
    const about = { path, detector: FIELD, setting: ["secrets", "fields", field.index] };
    if (this.action === "block") this.findings.push({ code: "secret.blocked", ...about, stop: "refuse" });
    else if (this.action === "report") this.findings.push({ code: "secret.reported", ...about });
    else
      this.findings.push({
        code: field.action === "mask" ? "secret.field_masked" : "secret.field_removed",
        ...about,
        edits,
      });
  }
}

type Steps = (string | number)[];

/** Where a value stands. */
interface Setting {
  /** The object that it is a member of. */
  holder?: JsonObject | undefined;
  /** The names of its items, if it is a row. */
  columns?: readonly string[] | undefined;
  /** Only its column's name matched it. */
  isCell?: boolean;
}

type Leaf = string | number | boolean | null;

/** Unlike a short word or a number, it would not stand in another column by chance. */
export function isDistinctive(value: string): boolean {
  return value.length >= 12 || (looksChosen(value) && /[A-Za-z]/.test(value));
}

/** Most of a row's values are ruled out here, before any work is spent on them. */
function mayMatch(value: Json, match: PointerMatch): boolean {
  return match.isMatch || (typeof value === "string" ? match.mayBeInside(value) : typeof value === "object");
}

function maskedLeaf(leaf: Leaf): Leaf {
  if (typeof leaf === "string") return leaf === "" ? leaf : shapedMask(leaf, FIELD);
  return leaf === null ? null : maskFor(FIELD);
}

function childrenOf(value: Json): Iterable<[string | number, Json]> {
  return Array.isArray(value) ? value.entries() : isObject(value) ? (Object.entries(value) as [string, Json][]) : [];
}

function eachLeaf(value: Json, path: (string | number)[], visit: (leaf: Leaf, path: JsonPath) => void): void {
  if (typeof value !== "object" || value === null) visit(value, path);
  for (const [step, member] of childrenOf(value)) {
    path.push(step);
    eachLeaf(member, path, visit);
    path.pop();
  }
}

function eachLeafText(json: string, start: number, visit: (start: number, end: number) => void): number {
  if (isContainer(json, start))
    return eachChild(json, start, (_step, _start, value) => eachLeafText(json, value, visit));
  const end = valueEnd(json, start);
  visit(start, end);
  return end;
}

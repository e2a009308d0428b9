import type { Json, JsonObject } from "../../wire/json.js";
import type { Hit } from "./hit.js";
import { hitsAt, prefilterOf, type Search } from "./scan-text.js";

/** From this length on, a string is worth a pass of its own. */
const LONG = 512;
/** Fewer strings than this are not worth joining. */
const MIN_STRINGS = 12;
/** So many characters are marked at a time, which keeps the joined text small enough for V8 to allocate quickly. */
const BATCH = 16_000;
const NONE: readonly never[] = [];

/**
 * Rows hold thousands of short strings, and starting a search costs more than searching one of them. So all the short
 * strings of a message are marked together, before the walk comes to them.
 */
export class ShortStrings {
  /** Those with marks, and what was found in them. Without finders, only those in which something was. */
  private readonly found = new Map<string, readonly Hit[]>();
  /** A bit for each of their lengths, modulo 32. It saves hashing most other strings to look them up. */
  private foundLengths = 0;
  private batch: string[] = [];
  private batchLength = 0;
  private isSearched = false;

  constructor(
    message: JsonObject,
    private readonly search: Search,
  ) {
    this.addMembers(message);
    if (this.isSearched || this.batch.length >= MIN_STRINGS) this.searchBatch();
  }

  /** What `scanText` gives for a string that is a value of the message. Undefined if it has not been searched here. */
  hitsIn(value: string, search: Search): readonly Hit[] | undefined {
    if (!this.isSearched || value.length >= LONG || search !== this.search) return undefined;
    const known = (this.foundLengths & (1 << value.length)) === 0 ? undefined : this.found.get(value);
    return known ?? (search.finders.length === 0 ? NONE : hitsAt(undefined, value, search));
  }

  private addMembers(object: JsonObject): void {
    for (const key in object) this.add(object[key]);
  }

  private add(value: Json | undefined): void {
    if (typeof value === "string") {
      if (value.length >= LONG) return;
      this.batch.push(value);
      this.batchLength += value.length + 1;
      if (this.batchLength > BATCH - LONG) this.searchBatch();
    } else if (Array.isArray(value)) {
      for (const item of value) this.add(item);
    } else if (typeof value === "object" && value !== null) {
      this.addMembers(value);
    }
  }

  private searchBatch(): void {
    const { batch, search } = this;
    const marks = prefilterOf(search).markEach(batch);
    for (let index = 0; index < batch.length; index++) {
      if (marks[index] === undefined) continue;
      const text = batch[index] as string;
      const hits = hitsAt(marks[index], text, search);
      if (hits.length === 0 && search.finders.length === 0) continue;
      this.found.set(text, hits);
      this.foundLengths |= 1 << text.length;
    }
    this.batch = [];
    this.batchLength = 0;
    this.isSearched = true;
  }
}

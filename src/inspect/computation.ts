import { applyEdits } from "../wire/apply-edits.js";
import type { Edit } from "../wire/edit.js";
import type { JsonPath } from "../wire/json.js";
import { textAt } from "../wire/json-text.js";

/** What the event loop parses in a few milliseconds, however dense it is. Parsing cannot be interrupted. */
export const INLINE_BYTES = 256 * 1024;

/**
 * Work on a message that has been inspected, such as an edit of the relay's own. It is pure, and takes and gives plain
 * data. `Inspector.compute` runs it in its caller's turn or, if it is costly, in a worker thread.
 */
export interface Computation<Args extends unknown[], Result extends object> {
  /** The compiled file that exports it, and under which name. A thread loads it from there. */
  file: string;
  name: string;
  /** A member `edited` is moved from the thread, and not copied. */
  run(bytes: Buffer, ...args: Args): Result;
}

const file = "dist/inspect/computation.js";

export const editing: Computation<[edits: readonly Edit[]], { edited: Buffer }> = {
  file,
  name: "editing",
  run: (bytes, edits) => ({ edited: Buffer.from(applyEdits(bytes.toString(), edits)) }),
};

/** The JSON text at each path. It is undefined where there is no value, and null where that is too long for the loop. */
export const extracting: Computation<[paths: readonly JsonPath[]], (string | undefined | null)[]> = {
  file,
  name: "extracting",
  run(bytes, paths) {
    const json = bytes.toString();
    return paths.map((path) => textAt(json, ...path)).map((text) => (text && text.length > INLINE_BYTES ? null : text));
  },
};

import type { Step, Transit } from "../transit.js";

/** Applies the relay's own edits, such as ids bound to the caller, after those of the checks. */
export function applyOwnEdits(transit: Transit): Promise<Step> | undefined {
  if (transit.edits.length === 0) return undefined;
  return transit.computing.edit(transit.outgoing(), transit.edits).then((bytes) => {
    transit.withOwnEdits = bytes;
    return undefined;
  });
}

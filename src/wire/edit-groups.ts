import { spend } from "../scheduler/allowance.js";
import type { Edit } from "./edit.js";

// A message can have a hundred thousand edits. So they are sorted by their paths one level at a time, as each level is
// reached, and no tree of them all is ever held.

export type Step = string | number;

/** A step names an item or a member, whether it is written as a number or as text. */
export function keyOf(step: Step): Step {
  const first = typeof step === "string" ? step.charCodeAt(0) : 0;
  return first >= 0x30 && first <= 0x39 && String(Number(step)) === step ? Number(step) : step;
}

/** The edits whose paths are longer than `depth`, by their step at that depth. */
export function byStep<Kind extends Edit>(edits: readonly Kind[], depth: number): Map<Step, Kind[]> | undefined {
  let groups: Map<Step, Kind[]> | undefined;
  for (const edit of edits) {
    const step = edit.path[depth];
    if (step === undefined) continue;
    spend(0.3);
    groups ??= new Map();
    if (!groups.get(keyOf(step))?.push(edit)) groups.set(keyOf(step), [edit]);
  }
  return groups;
}

/** Calls `visit` once for each path, with the edits at that path. */
export function eachPath<Kind extends Edit>(
  edits: readonly Kind[],
  visit: (edits: readonly Kind[]) => void,
  depth = 0,
): void {
  const groups = edits.length === 1 ? undefined : byStep(edits, depth);
  const here = groups ? edits.filter(({ path }) => path.length === depth) : edits;
  if (here.length > 0) visit(here);
  for (const below of groups?.values() ?? []) eachPath(below, visit, depth + 1);
}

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

export interface Groups<Kind> {
  get(step: Step): readonly Kind[] | undefined;
  forEach(visit: (edits: readonly Kind[], step: Step) => void): void;
}

/** Edits that all take the same step, as the one edit of a row does. A `Map` for each row would cost more than its edit. */
class OneGroup<Kind> implements Groups<Kind> {
  constructor(
    private readonly step: Step,
    private readonly edits: readonly Kind[],
  ) {}

  get(step: Step): readonly Kind[] | undefined {
    return step === this.step ? this.edits : undefined;
  }

  forEach(visit: (edits: readonly Kind[], step: Step) => void): void {
    visit(this.edits, this.step);
  }
}

/** Edits that come in the order of the items that they are for, as those of a table do. Each group is a slice of them. */
class GroupsInOrder<Kind> implements Groups<Kind> {
  constructor(
    private readonly steps: readonly number[],
    private readonly edits: readonly Kind[],
  ) {}

  get(step: Step): readonly Kind[] | undefined {
    if (typeof step !== "number") return undefined;
    let [low, high] = [0, this.steps.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.steps[middle] as number) < step) low = middle + 1;
      else high = middle;
    }
    return this.steps[low] === step ? this.groupFrom(low) : undefined;
  }

  forEach(visit: (edits: readonly Kind[], step: Step) => void): void {
    for (let at = 0; at < this.steps.length; ) {
      const group = this.groupFrom(at);
      visit(group, this.steps[at] as number);
      at += group.length;
    }
  }

  private groupFrom(start: number): readonly Kind[] {
    let end = start + 1;
    while (end < this.steps.length && this.steps[end] === this.steps[start]) end++;
    return this.edits.slice(start, end);
  }
}

/** The edits whose paths are longer than `depth`, by their step at that depth. */
export function byStep<Kind extends Edit>(edits: readonly Kind[], depth: number): Groups<Kind> | undefined {
  spend(0.3 * edits.length);
  const first = edits[0]?.path[depth];
  if (edits.every(({ path }) => path[depth] === first))
    return first === undefined ? undefined : new OneGroup(keyOf(first), edits);
  const steps = edits.map(({ path }) => path[depth]);
  if (areRisingNumbers(steps)) return new GroupsInOrder(steps, edits);
  const groups = new Map<Step, Kind[]>();
  for (const edit of edits) {
    const step = edit.path[depth];
    if (step !== undefined && !groups.get(keyOf(step))?.push(edit)) groups.set(keyOf(step), [edit]);
  }
  return groups;
}

function areRisingNumbers(steps: readonly (Step | undefined)[]): steps is readonly number[] {
  return steps.every((step, index) => typeof step === "number" && step >= Number(steps[Math.max(0, index - 1)]));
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
  groups?.forEach((below) => void eachPath(below, visit, depth + 1));
}

// How long an inspection takes depends on what it finds, which nothing shows beforehand. So it starts on the event loop
// with an allowance of time, and its loops report their work here. One that runs out is begun again in a worker thread,
// where it is stopped in the same way if its host leaves. Checks are pure, so an attempt leaves nothing behind.

/** The clock is first read after this much work, so a small message is never moved, however slow the machine is. */
const FIRST_LOOK_MICROSECONDS = 2000;
const NEXT_LOOK_MICROSECONDS = 250;

export const OUT_OF_TURN = Symbol("out of turn");
const interruption = new Error("The inspection has used up its time on the event loop.");

const NEVER = (): boolean => false;
/** Whether the work has to stop rather than take a step of so many microseconds. */
let mustStop: (microseconds: number) => boolean = NEVER;
let untilNextLook = 0;
let isSpent = false;

export function withinAllowance<Result>(milliseconds: number, work: () => Result): Result | typeof OUT_OF_TURN {
  const deadline = performance.now() + milliseconds;
  return until((microseconds) => performance.now() + microseconds / 1000 > deadline, work);
}

/** What `work` gives or throws is ignored if it was stopped, so no `catch` inside it can pass half a result off as whole. */
export function until<Result>(isOver: typeof mustStop, work: () => Result): Result | typeof OUT_OF_TURN {
  mustStop = isOver;
  untilNextLook = FIRST_LOOK_MICROSECONDS;
  try {
    const result = work();
    return isSpent ? OUT_OF_TURN : result;
  } catch (error) {
    if (isSpent) return OUT_OF_TURN;
    throw error;
  } finally {
    mustStop = NEVER;
    isSpent = false;
  }
}

/** Whether there is time for a step of about this length. */
export function hasTimeFor(microseconds: number): boolean {
  untilNextLook -= microseconds;
  if (untilNextLook <= 0) {
    untilNextLook = NEXT_LOOK_MICROSECONDS;
    isSpent ||= mustStop(microseconds);
  }
  return !isSpent;
}

/**
 * Call it before a step, with a rough guess at its length. It throws if there is no time for the step, so never call it
 * while shared state is half changed, such as the `lastIndex` of a global regular expression.
 */
export function spend(microseconds: number): void {
  if (!hasTimeFor(microseconds)) throw interruption;
}

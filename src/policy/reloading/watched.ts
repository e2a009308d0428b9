import { OUT_OF_TURN, until } from "../../scheduler/allowance.js";
import type { Files } from "../loading/files.js";
import { PolicyError } from "../loading/problem.js";
import { type Attempt, attempt, type Contents, type Earlier } from "./attempt.js";
import { looksCutShort, type StampCache, type Stamps, stillStand } from "./stamps.js";

/** How long files must stay unchanged before they take effect. */
const SETTLE_MS = 300;
/** The same for a file that has shrunk or disappeared, as happens in the middle of a save. */
const DOUBTFUL_SETTLE_MS = 2000;

/** A reload that is expected to take longer is begun again in a thread. */
const ON_THE_LOOP_MICROSECONDS = 25_000;

/**
 * The last valid result of loading a set of files. A change is read at once, but takes effect only if the files are
 * still unchanged a moment later, so that a half-written file never applies.
 */
export class Watched<Value> {
  value: Value | undefined;
  /** Why the files as they stand do not load. */
  error: PolicyError | undefined;
  private contents: Contents | undefined;
  private stamps: Stamps | undefined;
  private waiting: { attempt: Attempt<Value>; until: number } | undefined;

  /** Without `attemptInThread`, the files are loaded on the event loop however long that takes. */
  constructor(
    private readonly load: (files: Files) => Value,
    private readonly attemptInThread?: (earlier: Earlier) => Promise<Attempt<Value>>,
  ) {}

  get isWaiting(): boolean {
    return this.waiting !== undefined;
  }

  /** The first load, before there is any traffic. */
  open(): void {
    this.accept(attempt(this.load, { texts: undefined }));
  }

  /** Reads the files and puts the result in force, without waiting for them to settle. */
  async refresh(): Promise<void> {
    this.accept(await this.attempt());
  }

  async poll(cache: StampCache): Promise<void> {
    if (this.waiting && stillStand(this.waiting.attempt.stamps, cache)) {
      if (performance.now() >= this.waiting.until) this.accept(this.waiting.attempt);
      return;
    }
    if (!this.waiting && this.stamps && stillStand(this.stamps, cache)) return;
    const attempt = await this.attempt();
    const doubtful = [...attempt.stamps].some(([path, now]) => looksCutShort(this.stamps?.get(path), now));
    this.waiting = { attempt, until: performance.now() + (doubtful ? DOUBTFUL_SETTLE_MS : SETTLE_MS) };
  }

  /** Makes the next poll read the files, even if they have not changed. */
  invalidate(): void {
    this.stamps = undefined;
    this.waiting = undefined;
  }

  /**
   * Loads the last good contents again, after the floor has changed. If they no longer load, nothing is in force: a
   * broken file must not keep an organisation under the old floor.
   */
  async rebuild(): Promise<void> {
    const { contents, error: earlierError } = this;
    if (contents) {
      const { value, problems, stamps } = await this.attempt(contents);
      this.value = value;
      this.error = problems ? new PolicyError(problems) : earlierError;
      if (stamps.size !== this.stamps?.size) this.invalidate();
    }
    if (this.error) this.invalidate();
    this.waiting = undefined;
  }

  private accept({ value, problems, contents, stamps }: Attempt<Value>): void {
    this.waiting = undefined;
    this.stamps = stamps;
    this.error = problems && new PolicyError(problems);
    if (problems) return;
    this.value = value;
    this.contents = contents;
  }

  private async attempt(again?: Contents): Promise<Attempt<Value>> {
    const earlier: Earlier = { texts: this.contents?.texts, again };
    const onTheLoop = (): Attempt<Value> => attempt(this.load, earlier);
    if (!this.attemptInThread) return onTheLoop();
    // Not by the clock: on a busy machine every small edit would start a thread, whose memory is no part of the plan.
    let expected = 0;
    const isTooLong = (microseconds: number): boolean => {
      expected += microseconds;
      return expected > ON_THE_LOOP_MICROSECONDS;
    };
    const outcome = until(isTooLong, onTheLoop);
    // An edit may take someone's access away, so it has to apply even if no thread can be had.
    return outcome === OUT_OF_TURN ? this.attemptInThread(earlier).catch(onTheLoop) : outcome;
  }
}

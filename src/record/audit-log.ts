import { setTimeout as sleep } from "node:timers/promises";
import { afterPromises } from "../runtime/after-promises.js";
import { endOfTurn } from "../wire/turn.js";
import { formatLine, timestamp } from "./audit-line.js";
import { type AuditDestination, type AuditSink, NEWLINE, openSink } from "./audit-sink.js";

const RETRY_MS = 250;
const FULL_PIPE_MS = 2;

export interface AuditLogOptions {
  destination: AuditDestination;
  /** Gets a sentence for the operator when the log fails, recovers or loses lines. */
  onTrouble(message: string): void;
  /** How long a write may make no progress before the log is unhealthy. */
  stallMs?: number;
  /** How much may wait to be written. The log is unhealthy from a quarter of this. */
  maxHeldBytes?: number;
}

/** The file cannot be opened at start-up. */
export class AuditLogError extends Error {}

export function openAuditLog(options: AuditLogOptions): AuditLog {
  try {
    return new AuditLog(openSink(options.destination), options);
  } catch (error) {
    throw new AuditLogError(`Cannot open the audit log: ${(error as Error).message}`);
  }
}

/** All who wait for one write share its promise. */
class PendingWrite {
  resolve!: () => void;
  reject!: (error: Error) => void;
  readonly promise = new Promise<void>((resolve, reject) => {
    this.resolve = resolve;
    this.reject = reject;
  });
}

export class AuditLog {
  readonly #sink: AuditSink;
  readonly #onTrouble: (message: string) => void;
  readonly #stallMs: number;
  readonly #maxHeldBytes: number;
  #queued = "";
  #batchBytes = 0;
  /** Present if anyone waits for the queued lines, or for the batch that is being written. */
  #ofQueued: PendingWrite | undefined;
  #ofBatch: PendingWrite | undefined;
  readonly #stallTimer: NodeJS.Timeout;
  #isDue = false;
  #writing = false;
  #mustReopen = false;
  #closed = false;
  #trouble: string | undefined;
  #lost = 0;
  #lostAndReported = 0;

  constructor(sink: AuditSink, { onTrouble, stallMs = 5000, maxHeldBytes = 32 * 2 ** 20 }: AuditLogOptions) {
    this.#sink = sink;
    this.#onTrouble = onTrouble;
    this.#stallMs = stallMs;
    this.#maxHeldBytes = maxHeldBytes;
    const onStall = (): void => void (this.#writing && this.#fail(`a write has stalled for ${stallMs} ms`));
    this.#stallTimer = setTimeout(onStall, stallMs).unref();
  }

  get healthy(): boolean {
    return this.#trouble === undefined;
  }

  get heldBytes(): number {
    return this.#queued.length + this.#batchBytes;
  }

  get lostLines(): number {
    return this.#lost;
  }

  /**
   * Queues a line. While the log is down every request is refused, and a flood of those refusals must leave room for
   * the calls that did reach a server: a `dispensable` line may use only half of the space.
   */
  write(line: string, dispensable = false): void {
    const held = this.heldBytes + line.length;
    if (this.#closed || held > (dispensable ? this.#maxHeldBytes / 2 : this.#maxHeldBytes)) {
      this.#lost++;
      return;
    }
    this.#queued += `${line}\n`;
    if (held > this.#maxHeldBytes / 4) this.#fail("it is not keeping up");
    if (this.#writing || this.#isDue) return;
    this.#isDue = true;
    // By then all the messages of this turn have been through the relay.
    afterPromises(() => this.#drain());
  }

  /**
   * Resolves once the system has every line so far. Rejects if the log is, or becomes, unhealthy. The lines of one turn
   * of the event loop share one write.
   */
  flush(): Promise<void> {
    if (this.#trouble !== undefined) return Promise.reject(new Error(this.#trouble));
    return this.#written();
  }

  /** Opens the file anew before the next line. */
  reopen(): void {
    this.#mustReopen = true;
    void this.#drain();
  }

  /** Writes what is held, unless that fails or stalls. Resolves to whether all was written. */
  async close(): Promise<boolean> {
    if (this.#closed) return this.heldBytes === 0;
    const giveUp = new AbortController();
    const deadline = sleep(this.#stallMs, undefined, { signal: giveUp.signal });
    await Promise.race([this.#written(), deadline]).catch(() => {});
    giveUp.abort();
    this.#closed = true;
    clearTimeout(this.#stallTimer);
    if (this.heldBytes > 0) this.#onTrouble(`The audit log closed with ${this.heldBytes} bytes unwritten.`);
    else await this.#sink.close();
    return this.heldBytes === 0;
  }

  #written(): Promise<void> {
    if (this.heldBytes === 0 && !this.#writing) return Promise.resolve();
    this.#ofQueued ??= new PendingWrite();
    return this.#ofQueued.promise;
  }

  async #drain(): Promise<void> {
    if (this.#writing || this.#closed) return;
    this.#writing = true;
    this.#isDue = false;
    do {
      const batch = Buffer.from(this.#queued + this.#gapLine());
      this.#queued = "";
      this.#batchBytes = batch.length;
      [this.#ofBatch, this.#ofQueued] = [this.#ofQueued, undefined];
      if (!(await this.#writeBatch(batch))) return;
      this.#batchBytes = 0;
      if (this.heldBytes <= this.#maxHeldBytes / 4) this.#recover();
      this.#ofBatch?.resolve();
      // Handing a batch to a thread costs as much as ten lines, so the next one waits for the rest of this turn's.
      if (this.#queued) await endOfTurn();
    } while (this.#queued || this.#ofQueued || this.#mustReopen || this.#lost > this.#lostAndReported);
    this.#writing = false;
  }

  /** Tries until all of it is written, or the log is closed. */
  async #writeBatch(batch: Buffer): Promise<boolean> {
    this.#stallTimer.refresh();
    let offset = 0;
    let done = false;
    while (!done && !this.#closed) {
      try {
        offset = await this.#resumeAt(batch, offset);
        while (offset < batch.length && !this.#closed) {
          const taken = await this.#sink.write(batch.subarray(offset));
          offset += taken;
          if (taken > 0) this.#stallTimer.refresh();
          else await sleep(FULL_PIPE_MS);
        }
        done = offset === batch.length;
      } catch (error) {
        this.#fail((error as Error).message);
        this.#mustReopen = true;
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
    return done;
  }

  /** A full disk cuts a line short. It is finished if its start is still there, and written again if not. */
  async #resumeAt(batch: Buffer, offset: number): Promise<number> {
    const reopen = this.#mustReopen;
    this.#mustReopen = false;
    const file = await this.#sink.prepare(reopen);
    if (!file) return offset;
    const lineStart = offset === 0 ? 0 : batch.lastIndexOf(NEWLINE, offset - 1) + 1;
    if (!file.endsMidLine) return lineStart;
    if (lineStart === offset) await this.#sink.write(Buffer.of(NEWLINE));
    return offset;
  }

  #gapLine(): string {
    const lost = this.#lost - this.#lostAndReported;
    if (lost === 0) return "";
    this.#lostAndReported = this.#lost;
    this.#onTrouble(`The audit log had no room for ${lost} lines.`);
    return `${formatLine({ v: 1, time: timestamp(), event: "audit_gap", lost })}\n`;
  }

  #fail(cause: string): void {
    const wasHealthy = this.healthy;
    this.#trouble ??= `The audit log cannot be written (${cause}). Requests are refused until it can.`;
    if (!wasHealthy) return;
    this.#onTrouble(this.#trouble);
    const error = new Error(this.#trouble);
    this.#ofBatch?.reject(error);
    this.#ofQueued?.reject(error);
    this.#ofQueued = undefined;
  }

  #recover(): void {
    if (this.healthy) return;
    this.#trouble = undefined;
    this.#onTrouble("The audit log is being written again.");
  }
}

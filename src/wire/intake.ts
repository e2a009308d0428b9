import type { Account } from "../scheduler/account.js";
import { type Claim, SMALL_BYTES } from "../scheduler/byte-budget.js";
import type { FrameCollector, FrameLimits, Overflow } from "./frame.js";
import type { Pausable } from "./queue.js";

/** A few bytes can be a whole event, so a stream is framed in pieces of this size, or of its unfinished frame's. */
const PIECE_BYTES = 4096;
/** How long a message waits for room where no deadline is set. */
const ROOM_WAIT_MS = 30_000;

/** Turns bytes into frames. */
export interface Framing {
  collector: FrameCollector;
  /** Without it, all the bytes are one frame. */
  split?(piece: Buffer): void;
  /** Called, perhaps more than once, while the frame in progress is discarded. */
  onOverflow(overflow: Overflow): void;
}

/**
 * Stands between a connection and its framing. It pauses the connection, and so slows the peer, while it is another
 * caller's turn, while the byte budget has no room, and while the reader of the frames is behind. It discards a frame
 * that stalls, that finds no room in time, or whose bytes the budget takes back.
 */
export class Intake implements Pausable, Claim {
  private chunks: Buffer[] = [];
  private unframedBytes = 0;
  private waitsFor: "turn" | "room" | undefined;
  private isReaderBehind = false;
  private isSourcePaused = false;
  private isClosed = false;
  private onEnd: (() => void) | undefined;
  /** The number of the frame that the budget knows as a claim. */
  private claimed: number | undefined;
  /** `frame` and `size` are how far the collector was when the timer started. */
  private deadline: { timer: NodeJS.Timeout; overflow: Overflow; frame: number; size: number } | undefined;

  constructor(
    private readonly source: Pausable,
    private readonly limits: FrameLimits,
    private readonly framing: Framing,
  ) {}

  get account(): Account {
    return this.limits.share.account;
  }

  get bytes(): number {
    return this.unframedBytes + this.framing.collector.size;
  }

  get isWaitingForRoom(): boolean {
    return this.waitsFor === "room";
  }

  push(chunk: Buffer): void {
    if (this.isClosed) return;
    this.chunks.push(chunk);
    this.count(chunk.length);
    // A source can be resumed behind our back, as a child's output is when the child exits.
    this.isSourcePaused &&= !this.isHeldUp;
    this.advance();
  }

  /** Calls back when all that has been pushed is framed. */
  end(onEnd: () => void): void {
    this.onEnd ??= onEnd;
    this.advance();
  }

  /** Drops what has not been framed. The collector is its owner's to clear. */
  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.count(-this.unframedBytes);
    this.chunks = [];
    this.clearDeadline();
    this.unclaim();
  }

  pause(): void {
    this.isReaderBehind = true;
  }

  resume(): void {
    this.isReaderBehind = false;
    this.advance();
  }

  revoke(): void {
    // The frame that was claimed may have ended in this very turn.
    if (this.claimed === this.framing.collector.count) this.discard("budget");
  }

  private get isHeldUp(): boolean {
    return this.waitsFor !== undefined || this.isReaderBehind;
  }

  private get hasWork(): boolean {
    return this.chunks.length > 0 || this.framing.collector.isBehind;
  }

  private advance(): void {
    while (!this.isClosed && !this.isHeldUp && this.hasWork && this.hasRoom()) {
      this.waitsFor = "turn";
      const turn = this.limits.share.run(() => this.step());
      if (turn) void turn.then(() => this.advance());
    }
    if (this.isClosed) return;
    if (this.onEnd && !this.hasWork) {
      this.close();
      this.onEnd();
      return;
    }
    this.keepDeadline();
    // Last, since resuming can push the next chunk at once.
    if (this.isSourcePaused === this.isHeldUp) return;
    this.isSourcePaused = this.isHeldUp;
    if (this.isSourcePaused) this.source.pause();
    else this.source.resume();
  }

  private step(): undefined {
    const { framing } = this;
    const { collector } = framing;
    if (!this.isClosed) {
      if (collector.isBehind) collector.catchUp();
      else if (framing.split) framing.split(this.takePiece(Math.max(PIECE_BYTES, collector.size)));
      else collector.add(this.takePiece(Number.POSITIVE_INFINITY));
      if (this.claimed !== collector.count || collector.overflow) this.unclaim();
      if (collector.overflow) framing.onOverflow(collector.overflow);
    }
    this.waitsFor = undefined;
  }

  private takePiece(most: number): Buffer {
    const chunk = this.chunks[0] as Buffer;
    if (chunk.length > most) this.chunks[0] = chunk.subarray(most);
    else this.chunks.shift();
    const piece = chunk.length > most ? chunk.subarray(0, most) : chunk;
    this.count(-piece.length);
    this.limits.share.chargeForReading(piece.length);
    return piece;
  }

  private count(bytes: number): void {
    this.unframedBytes += bytes;
    this.limits.share.hold(bytes);
  }

  private hasRoom(): boolean {
    if (this.framing.collector.size <= SMALL_BYTES) return true;
    const { budget } = this.limits.share;
    this.claimed = this.framing.collector.count;
    const admission = budget.admit(this);
    if (admission === "refuse") this.discard("budget");
    else if (admission === "wait") {
      this.waitsFor = "room";
      budget.onChange(this.tryAgain);
    }
    return admission === "go";
  }

  private readonly tryAgain = (): void => {
    if (this.waitsFor === "room") this.waitsFor = undefined;
    this.advance();
  };

  private discard(overflow: Overflow): void {
    this.unclaim();
    this.clearDeadline();
    this.framing.collector.discard(overflow);
    this.framing.onOverflow(overflow);
    // Another connection's parser may be running, and undici cannot resume one from inside another.
    queueMicrotask(this.tryAgain);
  }

  private unclaim(): void {
    if (this.claimed !== undefined) this.limits.share.budget.release(this);
    this.claimed = undefined;
  }

  /**
   * A large frame has to grow by `SMALL_BYTES` before each deadline, or a byte now and then would hold it for ever. The
   * time during which its reader is behind is not the sender's fault, and does not count.
   */
  private keepDeadline(): void {
    const { size, count: frame } = this.framing.collector;
    const { stallMs } = this.limits;
    const overflow = this.isWaitingForRoom ? "budget" : "stalled";
    const ms = this.isWaitingForRoom ? (stallMs ?? ROOM_WAIT_MS) : stallMs;
    const known = this.deadline;
    const isDue = size > 0 && !this.isReaderBehind && ms !== undefined;
    const isSameWait = known?.overflow === overflow && known.frame === frame;
    if (isDue && isSameWait && size > SMALL_BYTES && size - known.size < SMALL_BYTES) return;
    this.clearDeadline();
    if (!isDue) return;
    const timer = setTimeout(() => {
      this.deadline = undefined;
      const hasBegun = size > SMALL_BYTES || this.framing.collector.hasBegunMessage;
      if (hasBegun && this.waitsFor !== "turn") this.discard(overflow);
    }, ms).unref();
    this.deadline = { timer, overflow, frame, size };
  }

  private clearDeadline(): void {
    clearTimeout(this.deadline?.timer);
    this.deadline = undefined;
  }
}

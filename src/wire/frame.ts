import type { Share } from "../scheduler/share.js";
import { type Envelope, EnvelopeReader } from "./envelope.js";
import { bufferFor, LARGE_BYTES } from "./large-buffer.js";

/** Why a message was not kept: it was too large, there was no room for it, or its sender stopped in the middle. */
export type Overflow = "size" | "budget" | "stalled";

/** What is left of a message that was not kept. */
export interface Discarded {
  overflow: Overflow;
  envelope: Envelope;
}

/** One message's bytes, or one batch's, as a transport delimits them. */
export type Frame = Buffer | Discarded;

export function isDiscarded(frame: Frame): frame is Discarded {
  return "overflow" in frame;
}

export function frameBytes(frame: Frame | undefined): number {
  return frame === undefined || isDiscarded(frame) ? 0 : frame.length;
}

/** A `Buffer` that comes from another thread arrives as a plain `Uint8Array`. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return bytes instanceof Buffer ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export interface FrameLimits {
  /** Read for each chunk, so that a reloaded policy applies to open streams. */
  maxBytes(): number;
  share: Share;
  /** How long a message that has begun may make no progress. Without it, there is no deadline. */
  stallMs?: number | undefined;
}

/**
 * Chunks are joined after this many. Each costs far more memory than its bytes, and a peer could send one byte at a
 * time.
 */
const MAX_LOOSE_CHUNKS = 1024;
const CHUNK_BYTES = 64 * 1024;

/**
 * Collects the chunks of a frame. Once a frame is over a limit, its bytes are dropped and only its envelope is kept.
 */
export class FrameCollector {
  overflow: Overflow | undefined;
  /** The bytes kept of the frame in progress. */
  size = 0;
  /** How many frames have ended. */
  count = 0;
  private joined: Buffer[] = [];
  private loose: Buffer[] = [];
  /** A large frame is copied here as it arrives. Joining it at the end would hold it twice, and hold up the loop. */
  private large: Buffer | undefined;
  /** How many of the first bytes are still in `joined`. They follow a few chunks at a time, for the same reason. */
  private unmovedBytes = 0;
  private envelopeReader: EnvelopeReader | undefined;
  /** The chunks of a discarded frame that the envelope's reader has yet to see. */
  private unread: Buffer[] = [];

  constructor(private readonly limits: FrameLimits) {}

  get isEmpty(): boolean {
    return this.size === 0 && this.overflow === undefined;
  }

  /** Whether more than white space or an event's first fields has come. Servers send those ahead of a slow answer. */
  get hasBegunMessage(): boolean {
    return this.chunks.some((chunk) => chunk.includes("{"));
  }

  get isBehind(): boolean {
    return this.unread.length > 0;
  }

  /** What is known of a discarded frame so far. */
  get envelope(): Envelope | undefined {
    return this.envelopeReader?.envelope;
  }

  /** `framingBytes` of the frame are the transport's own, and do not count against the message's limit. */
  add(chunk: Buffer, framingBytes = 0): void {
    if (this.overflow) {
      this.unread.push(chunk);
      return;
    }
    if (this.size + chunk.length >= LARGE_BYTES) this.addToLarge(chunk);
    else if (this.loose.push(chunk) > MAX_LOOSE_CHUNKS) this.joined.push(Buffer.concat(this.loose.splice(0)));
    this.size += chunk.length;
    this.limits.share.hold(chunk.length);
    if (this.size - framingBytes > this.limits.maxBytes()) this.discard("size");
  }

  /** Reads one more chunk of a discarded frame. All at once, that would hold up the event loop. */
  catchUp(): void {
    const chunk = this.unread.shift();
    if (chunk) this.envelopeReader?.push(chunk);
  }

  take(): Frame {
    while (this.isBehind) this.catchUp();
    this.moveToLarge(this.unmovedBytes);
    const { overflow, envelope, joined, loose, large, size } = this;
    this.clear();
    if (overflow && envelope) return { overflow, envelope };
    if (large) return large.subarray(0, size);
    return joined.length === 0 && loose.length === 1
      ? (loose[0] as Buffer)
      : Buffer.concat([...joined, ...loose], size);
  }

  /** Ends the frame in progress, and gives its bytes back to the budget. */
  clear(): void {
    this.dropBytes();
    if (this.overflow) this.unread = [];
    this.overflow = undefined;
    this.envelopeReader = undefined;
    this.count++;
  }

  discard(overflow: Overflow): void {
    this.unread = this.chunks;
    this.dropBytes();
    this.overflow = overflow;
    this.envelopeReader = new EnvelopeReader();
  }

  private get chunks(): Buffer[] {
    const { large, size } = this;
    const chunks = [...this.joined, ...this.loose];
    for (let start = this.unmovedBytes; large && start < size; start += CHUNK_BYTES)
      chunks.push(large.subarray(start, Math.min(size, start + CHUNK_BYTES)));
    return chunks;
  }

  private addToLarge(chunk: Buffer): void {
    const needed = this.size + chunk.length;
    if (!this.large || this.large.length < needed) {
      [this.joined, this.loose] = [this.chunks, []];
      [this.large, this.unmovedBytes] = [bufferFor(2 * needed), this.size];
    }
    chunk.copy(this.large, this.size);
    this.moveToLarge(4 * chunk.length);
  }

  private moveToLarge(bytes: number): void {
    for (const until = Math.max(0, this.unmovedBytes - bytes); this.unmovedBytes > until; ) {
      const last = this.joined.pop() as Buffer;
      this.unmovedBytes -= last.length;
      last.copy(this.large as Buffer, this.unmovedBytes);
    }
  }

  private dropBytes(): void {
    this.large = undefined;
    this.unmovedBytes = 0;
    this.limits.share.release(this.size);
    this.joined = [];
    this.loose = [];
    this.size = 0;
  }
}

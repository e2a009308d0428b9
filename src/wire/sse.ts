import { withoutBom } from "./bom.js";
import { type Frame, FrameCollector, type FrameLimits, isDiscarded } from "./frame.js";
import { blankLineBreaks } from "./lines.js";

// Server-sent events, as the HTML standard defines them ("Parsing an event stream").

const LF = 0x0a;
const CR = 0x0d;
const DATA_PREFIX = Buffer.from("data: ");
const NEWLINE = Buffer.from("\n");
/** Room for an event's id, name and line ends beside a message of the largest size. */
const FRAMING_BYTES = 1024;
/** An event's lines are joined in one go, on the event loop. One with more counts as too large. */
const MAX_LINES = 250_000;
const MAX_OTHER_LINES = 64;
const MAX_OTHER_LINE_BYTES = 8192;

export const MESSAGE_EVENT = ["event: message"];
/** For a stream that Sallyport itself begins. */
export const STREAM_HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-cache",
};

export interface SseEvent {
  /** The event's original bytes. Absent if a line was too long, or one too many, to be kept in `otherLines`. */
  raw?: Buffer;
  data?: Frame;
  /** Comments, and `id`, `event`, `retry` and unknown fields. */
  otherLines: string[];
}

/** One `indexOf` call costs as much as looping over this many bytes, so short lines are found with a loop. */
const NEAR_BYTES = 32;

/** Calls `visit` with each line's end and the start of the next line. A CR at the very end counts as a whole break. */
function eachLineBreak(bytes: Buffer, from: number, visit: (end: number, next: number) => void): void {
  const find = (byte: number, start: number): number => {
    const index = bytes.indexOf(byte, start);
    return index === -1 ? bytes.length : index;
  };
  let [cr, lf] = [-1, -1];
  for (let end = from; ; ) {
    const near = Math.min(end + NEAR_BYTES, bytes.length);
    while (end < near && bytes[end] !== LF && bytes[end] !== CR) end++;
    if (end === near) {
      if (cr < end) cr = find(CR, end);
      if (lf < end) lf = find(LF, end);
      end = Math.min(cr, lf);
    }
    if (end >= bytes.length) return;
    const next = bytes[end] === CR && bytes[end + 1] === LF ? end + 2 : end + 1;
    visit(end, next);
    end = next;
  }
}

export class SseFramer {
  readonly collector: FrameCollector;
  private atLineStart = true;
  private afterCr = false;
  private isFirstEvent = true;
  private holdsOnlyComments = true;
  private lines = 0;

  constructor(
    limits: FrameLimits,
    private readonly onEvent: (event: SseEvent) => void,
  ) {
    this.collector = new FrameCollector(limits);
  }

  push(chunk: Buffer): void {
    if (chunk.length === 0) return;
    let lineStart = this.afterCr && chunk[0] === LF ? 1 : 0;
    let eventStart = 0;
    if (lineStart === 1 && this.collector.isEmpty) {
      // This LF completes a CRLF. Its event was already sent at the CR.
      this.onEvent({ raw: NEWLINE, otherLines: [] });
      eventStart = 1;
    }
    const noteLineStart = (): void => {
      if (this.atLineStart && chunk[lineStart] !== 0x3a) this.holdsOnlyComments = false;
    };
    eachLineBreak(chunk, lineStart, (end, next) => {
      const isBlank = this.atLineStart && end === lineStart;
      if (!isBlank) noteLineStart();
      this.lines++;
      // A keep-alive comment is passed on at once. No blank line need follow it, and it is useless if it is delayed.
      if (isBlank || (this.holdsOnlyComments && next === chunk.length)) {
        this.collector.add(chunk.subarray(eventStart, next), FRAMING_BYTES);
        this.dispatch();
        eventStart = next;
      }
      this.atLineStart = true;
      lineStart = next;
    });
    if (lineStart < chunk.length) {
      noteLineStart();
      this.atLineStart = false;
    }
    if (eventStart < chunk.length) this.collector.add(chunk.subarray(eventStart), FRAMING_BYTES);
    if (this.lines > MAX_LINES && !this.collector.overflow) this.collector.discard("size");
    this.afterCr = chunk[chunk.length - 1] === CR;
  }

  /** If the stream ends in the middle of an event, that event is dropped, as a host would drop it. */
  end(): void {
    this.collector.clear();
  }

  private dispatch(): void {
    const frame = this.collector.take();
    const startsStream = this.isFirstEvent;
    this.isFirstEvent = false;
    this.lines = 0;
    this.holdsOnlyComments = true;
    if (isDiscarded(frame)) this.onEvent({ data: frame, otherLines: [] });
    else this.onEvent(parseEvent(startsStream ? withoutBom(frame) : frame));
  }
}

function isDataLine(raw: Buffer, start: number, end: number): boolean {
  const length = Math.min(end - start, "data:".length);
  for (let at = 0; at < length; at++) if (raw[start + at] !== DATA_PREFIX[at]) return false;
  return length >= "data".length;
}

function parseEvent(raw: Buffer): SseEvent {
  const otherLines: string[] = [];
  let isWhole = true;
  let first: Buffer | undefined;
  let joined: Buffer | undefined;
  let length = 0;
  let start = 0;
  eachLineBreak(raw, 0, (end, next) => {
    const lineStart = start;
    start = next;
    if (end === lineStart) return;
    if (!isDataLine(raw, lineStart, end)) {
      if (otherLines.length >= MAX_OTHER_LINES || end - lineStart > MAX_OTHER_LINE_BYTES) isWhole = false;
      else otherLines.push(raw.toString("utf8", lineStart, end));
      return;
    }
    const valueStart = Math.min(end, lineStart + (raw[lineStart + 5] === 0x20 ? 6 : 5));
    if (first === undefined) {
      first = raw.subarray(valueStart, end);
      return;
    }
    if (joined === undefined) {
      joined = Buffer.alloc(raw.length);
      length = first.copy(joined);
    }
    joined[length++] = LF;
    for (let at = valueStart; at < end; at++) joined[length++] = raw[at] as number;
  });
  return { raw: isWhole ? raw : undefined, data: joined?.subarray(0, length) ?? first, otherLines };
}

/** The value of an event's last field of that name. */
export function fieldOf(event: SseEvent, name: "id" | "event" | "retry"): string | undefined {
  const line = event.otherLines.findLast((candidate) => candidate.startsWith(`${name}:`));
  return line?.slice(name.length + (line[name.length + 1] === " " ? 2 : 1));
}

/** `data` is JSON or blank, so it can go on one line. */
export function encodeEvent(otherLines: readonly string[], data: Buffer | undefined): Buffer {
  const head = Buffer.from(otherLines.map((line) => `${line}\n`).join(""));
  if (data === undefined) return Buffer.concat([head, NEWLINE]);
  const event = Buffer.concat([head, DATA_PREFIX, data, NEWLINE, NEWLINE]);
  blankLineBreaks(event.subarray(head.length, -2));
  return event;
}

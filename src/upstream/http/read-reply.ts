import type { Transform } from "node:stream";
import { OVERFLOW_CODES } from "../../inspect/inspector.js";
import { type Headers, mediaType } from "../../protocol/mcp-headers.js";
import { ChannelFailure } from "../../relay/channel.js";
import { SMALL_BYTES } from "../../scheduler/byte-budget.js";
import { decoderFor } from "../../wire/content-coding.js";
import { type Frame, FrameCollector, type FrameLimits, frameBytes, type Overflow } from "../../wire/frame.js";
import { Intake } from "../../wire/intake.js";
import { type Pausable, Queue } from "../../wire/queue.js";
import { type SseEvent, SseFramer } from "../../wire/sse.js";

const QUEUED_EVENT_BYTES = 16 * 1024;

export interface HttpRequest {
  method: "POST" | "GET" | "DELETE";
  headers: Headers;
  body: Buffer | undefined;
  limits: FrameLimits;
}

/** It has `events` or, unless it is empty, a `body`. */
export interface HttpReply {
  status: number;
  headers: Headers;
  body?: Frame;
  events?: Queue<SseEvent>;
}

/** Takes a response's body, as it arrives. `fail` may also be called after `end`. */
export interface BodySink {
  data(chunk: Buffer): void;
  end(): void;
  fail(failure: ChannelFailure): void;
}

export interface BodySource extends Pausable {
  /** Drops the connection, and calls the sink's `fail`. */
  stop(failure: ChannelFailure): void;
}

type Head = Pick<HttpReply, "status" | "headers">;

/** Decodes and frames a response under the request's limits. `deliver` gets a stream at once, and a body when whole. */
export function readReply(
  head: Head,
  request: HttpRequest,
  source: BodySource,
  deliver: (reply: HttpReply) => void,
): BodySink {
  const decoder = decoderFor(head.headers["content-encoding"]);
  if (decoder === "unsupported")
    throw new ChannelFailure("upstream.invalid", true, "The server's Content-Encoding is unknown.");
  const flow: BodySource =
    decoder === "identity"
      ? source
      : { pause: () => decoder.pause(), resume: () => decoder.resume(), stop: (failure) => source.stop(failure) };
  const isStream = head.status < 300 && mediaType(head.headers["content-type"]) === "text/event-stream";
  const sink = (isStream ? eventSink : bodySink)(head, request, flow, deliver);
  return decoder === "identity" ? sink : decoding(decoder, source, sink);
}

function bodySink(
  head: Head,
  { limits }: HttpRequest,
  source: BodySource,
  deliver: (reply: HttpReply) => void,
): BodySink {
  const finish = (body: Frame | undefined): void => deliver({ status: head.status, headers: head.headers, body });
  const length = head.headers["content-encoding"] === undefined ? Number(head.headers["content-length"]) : Number.NaN;
  let whole: Buffer | undefined;
  let pieces: BodySink | undefined;
  return {
    data(chunk) {
      // Most bodies are small and arrive in one piece, which needs no deadline and waits for no room.
      if (!pieces && chunk.length === length && length <= Math.min(SMALL_BYTES, limits.maxBytes())) whole = chunk;
      else pieces ??= collecting(limits, source, finish);
      pieces?.data(chunk);
    },
    end: () => (pieces ? pieces.end() : finish(whole)),
    fail: (failure) => pieces?.fail(failure),
  };
}

function collecting(limits: FrameLimits, source: BodySource, finish: (body: Frame | undefined) => void): BodySink {
  const collector = new FrameCollector(limits);
  const intake = new Intake(source, limits, { collector, onOverflow: (overflow) => source.stop(failureOf(overflow)) });
  return {
    data: (chunk) => intake.push(chunk),
    end: () => intake.end(() => finish(collector.isEmpty ? undefined : collector.take())),
    fail() {
      intake.close();
      collector.clear();
    },
  };
}

function failureOf(overflow: Overflow): ChannelFailure {
  return new ChannelFailure(OVERFLOW_CODES[overflow], true);
}

function eventSink(
  head: Head,
  request: HttpRequest,
  source: BodySource,
  deliver: (reply: HttpReply) => void,
): BodySink {
  const { limits, method } = request;
  const framer = new SseFramer(limits, (event) => events.push(event, event.raw?.length ?? frameBytes(event.data)));
  const finish = (failure?: ChannelFailure): void => {
    intake.close();
    framer.end();
    events.end(failure);
  };
  const intake: Intake = new Intake(source, limits, {
    collector: framer.collector,
    split: (piece) => framer.push(piece),
    onOverflow(overflow) {
      // A call fails at once. A GET stream is shared by the session, so it skips the event and carries on.
      if (method !== "POST") return;
      const failure = failureOf(overflow);
      finish(failure);
      source.stop(failure);
    },
  });
  const events: Queue<SseEvent> = new Queue(limits.share, intake, QUEUED_EVENT_BYTES);
  // The events that arrived before a connection broke are still delivered.
  const end = (failure?: ChannelFailure): void => intake.end(() => finish(failure));
  deliver({ status: head.status, headers: head.headers, events });
  return { data: (chunk) => intake.push(chunk), end, fail: end };
}

function decoding(decoder: Transform, source: BodySource, sink: BodySink): BodySink {
  let isEmpty = true;
  decoder.on("data", (chunk: Buffer) => decoder.destroyed || sink.data(chunk));
  decoder.on("drain", () => source.resume()).on("end", () => sink.end());
  decoder.on("error", () =>
    source.stop(new ChannelFailure("upstream.invalid", true, "The server's answer does not decompress.")),
  );
  return {
    data(chunk) {
      isEmpty = false;
      if (!decoder.write(chunk)) source.pause();
    },
    end: () => (isEmpty ? sink.end() : decoder.end()),
    fail(failure) {
      decoder.destroy();
      sink.fail(failure);
    },
  };
}

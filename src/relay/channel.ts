import type { FindingCode } from "../findings/codes.js";
import type { Summary } from "../inspect/summary.js";
import type { Headers } from "../protocol/mcp-headers.js";
import type { Frame } from "../wire/frame.js";
import type { SseEvent } from "../wire/sse.js";

export interface HttpMetadata {
  /** Present in a response. */
  status?: number;
  headers: Headers;
  /** The response is an event stream, whose events follow in packets of their own. */
  isStream?: boolean;
}

/** What a channel carries: a frame, what its transport says about it, or both. */
export interface Packet {
  frame?: Frame;
  /** Asks for the server's unprompted messages (GET in HTTP), or ends the session (DELETE). */
  action?: "listen" | "end-session";
  http?: HttpMetadata;
  /** The server-sent event that holds `frame`, or one that holds no message, such as a keep-alive. */
  event?: SseEvent;
  /** What the server has been sent on other routes of the session, and may echo in `frame`. */
  credentials?: readonly string[];

  // The relay adds the rest to the packets that it sends.

  /** The messages in `frame`, so that no transport has to parse it. */
  messages?: readonly Summary[];
  /** Tells a host's channel that this packet of the host's is going to a server that sends no HTTP status. */
  accepted?: Packet;
  /** The server's packet that this one comes from, unedited. For `scan`; a transport must never write it. */
  original?: Packet;
  /** Why `frame` is Sallyport's error instead of the server's answer. */
  failure?: ChannelFailure;
}

/** An ordered, two-way line to one host or one server. The relay knows transports only through this. */
export interface Channel {
  /**
   * - `http`: one request and its response.
   * - `pipe`: every message of a host, or of a server that has one line for a whole session.
   * - `loan`: a pooled server process, lent for one request.
   */
  readonly kind: "http" | "pipe" | "loan";
  /** What the peer sends. It throws a `ChannelFailure` if the peer breaks off. Channels to one process share it. */
  readonly incoming: AsyncIterable<Packet> | Iterable<Packet>;
  /** A returned promise never rejects, and resolves when the peer can take the next packet. */
  send(packet: Packet): Promise<void> | undefined;
  /** Set by `send` on a pipe whose server can turn one packet away and carry on. It resolves to the reason, if it did. */
  rejection?: Promise<ChannelFailure | undefined> | undefined;
  /**
   * The relay has finished with the channel. A server's channel is given the last answer that came on it. A host's
   * returns a promise if the host has yet to read the rest.
   */
  close(answer?: Summary): unknown;
}

export class ChannelFailure extends Error {
  constructor(
    readonly code: FindingCode,
    /** Whether the server may have acted. */
    readonly wasSent: boolean,
    /** For the host. It names no address and quotes nothing of the server's. */
    readonly detail?: string,
    /** Replaces the status that the code stands for. */
    readonly http?: HttpMetadata,
    /** For the record: the code of a network or TLS error. */
    override readonly cause?: string,
  ) {
    // It is no bug, so its stack is never shown, and taking one would cost more than all else that a lost stream does.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(code);
    Error.stackTraceLimit = stackTraceLimit;
  }
}

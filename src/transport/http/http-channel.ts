import type { ServerResponse } from "node:http";
import { isBatch } from "../../inspect/read.js";
import type { Headers } from "../../protocol/mcp-headers.js";
import { joinBatch } from "../../protocol/protocol.js";
import type { Channel, HttpMetadata, Packet } from "../../relay/channel.js";
import type { Share } from "../../scheduler/share.js";
import { encodeEvent, MESSAGE_EVENT, type SseEvent, STREAM_HEADERS } from "../../wire/sse.js";
import { ResponseWriter } from "./response-writer.js";

/**
 * One HTTP request from a host, and its response. Answers are held until the channel closes, and then go out as one
 * JSON body. Anything else turns the response into an event stream.
 */
export class HttpChannel implements Channel {
  readonly kind = "http";
  readonly incoming: Packet[];
  protected head: HttpMetadata | undefined;
  protected isStreaming = false;
  private readonly held: Buffer[] = [];
  /** Whether any of `held` is a single message that Sallyport has to wrap, as against a whole body. */
  private holdsLooseAnswer = false;
  protected readonly isBatch: boolean;
  private readonly writer: ResponseWriter;

  constructor(
    request: Packet,
    private readonly response: ServerResponse,
    share: Share,
  ) {
    this.writer = new ResponseWriter(response, share);
    this.incoming = [request];
    this.isBatch = Buffer.isBuffer(request.frame) && isBatch(request.frame);
  }

  protected get isEmpty(): boolean {
    return this.held.length === 0;
  }

  send({ frame, http, event, messages }: Packet): Promise<void> | undefined {
    const message = frame as Buffer | undefined;
    this.head = http ?? this.head;
    if (http?.isStream) this.openStream(http.status, http.headers);
    else if (!http && messages?.some(({ kind }) => kind !== "response")) this.openStream();
    if (this.isStreaming)
      return event || message ? this.write(event ?? { data: message, otherLines: MESSAGE_EVENT }) : undefined;
    if (!message) return undefined;
    this.held.push(message);
    this.holdsLooseAnswer ||= !http;
  }

  close(): Promise<void> | undefined {
    const { response } = this;
    // A server's process can outlive this request, and keeps the channel that last used it.
    this.incoming.length = 0;
    if (response.destroyed) return undefined;
    if (this.isStreaming) return this.writer.end();
    const held = this.held.splice(0);
    const { status = held.length > 0 ? 200 : 202, headers = {} } = this.head ?? {};
    const body = this.isBatch && this.holdsLooseAnswer ? joinBatch(held.map(withoutBrackets)) : held.at(-1);
    return this.respond(this.holdsLooseAnswer && (status === 202 || status === 204) ? 200 : status, headers, body);
  }

  protected openStream(status = 200, headers: Headers = STREAM_HEADERS): void {
    const { response } = this;
    if (response.headersSent) return;
    this.isStreaming = true;
    // So that the head and an event that is already there leave as one packet.
    this.writer.gather();
    // Without this header, nginx holds events back until its buffer is full or the stream ends.
    response.writeHead(status, { ...headers, "x-accel-buffering": "no" }).flushHeaders();
    for (const data of this.held.splice(0)) this.write({ data, otherLines: MESSAGE_EVENT });
  }

  protected write({ raw, otherLines, data }: SseEvent): Promise<void> | undefined {
    return this.writer.write(raw ?? encodeEvent(otherLines, data as Buffer | undefined));
  }

  private respond(status: number, given: Headers, body: Buffer | undefined): Promise<void> | undefined {
    const headers: Headers = {};
    for (const name in given) if (name !== "content-type") headers[name] = given[name] as string;
    if (body) headers["content-type"] = (!this.holdsLooseAnswer && given["content-type"]) || "application/json";
    if (status !== 204) headers["content-length"] = String(body?.length ?? 0);
    this.response.writeHead(status, headers);
    return this.writer.end(body);
  }
}

function withoutBrackets(frame: Buffer): Buffer {
  return isBatch(frame) ? frame.subarray(frame.indexOf("[") + 1, frame.lastIndexOf("]")) : frame;
}

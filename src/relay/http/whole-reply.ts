import { INLINE_BYTES } from "../../inspect/computation.js";
import { firstMark, isBatch } from "../../inspect/read.js";
import { readEnvelope } from "../../wire/envelope.js";
import { type Frame, frameBytes, isDiscarded } from "../../wire/frame.js";
import { textAt } from "../../wire/json-text.js";
import { parseMessage } from "../../wire/parse-message.js";
import { deliverOnceRecorded, fail } from "../answering.js";
import { ChannelFailure, type HttpMetadata, type Packet } from "../channel.js";
import type { Conclusion } from "../conclusion.js";
import type { Ending } from "../requests/request-table.js";
import type { ServerLink } from "../server-link.js";
import type { Services } from "../services.js";
import { errorBodyForHost } from "./reply-metadata.js";

const LONGEST_ACKNOWLEDGEMENT = 4096;

/**
 * The body of an HTTP error can be anything, such as a load balancer's page. So can that of a mere acknowledgement:
 * servers answer a notification or a DELETE with `{}`, `null`, `OK` or a result for no request.
 */
export function holdsMessage(
  frame: Frame,
  http: HttpMetadata | undefined,
  { sentBatch, awaited }: ServerLink,
): boolean {
  if (http === undefined || isDiscarded(frame)) return true;
  if ((http.status ?? 200) < 400) return awaited.size > 0 || !isAcknowledgement(frame);
  if (sentBatch && isBatch(frame)) return true;
  // Inspection finds out in its own time what a large one is.
  return frame.length > INLINE_BYTES ? firstMark(frame) === 0x7b : readEnvelope(frame).kind === "response";
}

function isAcknowledgement(frame: Buffer): boolean {
  return (
    frame.length <= LONGEST_ACKNOWLEDGEMENT &&
    typeof parseMessage(frame.toString()) === "string" &&
    !(isBatch(frame) && frame.includes("jsonrpc"))
  );
}

/**
 * Delivers an HTTP response that is not a stream, and ends each request that its body has not answered. The status
 * keeps its meaning: hosts start a new session on 404, and tell a server's era by a 400.
 */
export function deliverWholeReply(
  services: Services,
  link: ServerLink,
  { passed, messages, refused }: Conclusion,
  packet: Packet,
): Promise<void> | undefined {
  const { owner } = link;
  const { frame, original } = packet;
  const { status = 200, headers } = packet.http as HttpMetadata;
  const answered = passed
    .filter(({ summary }) => summary.kind === "response" && summary.id)
    .map(({ request }) => request);
  const hasErrorWithoutId = messages.some(({ kind, id }) => kind === "response" && id === undefined);
  if (status < 400 && !hasErrorWithoutId && link.awaited.size === 0)
    return deliverOnceRecorded(services, owner, packet, answered);

  const open = [...link.awaited.values()];
  const deliver = (changes?: Packet): Promise<void> | undefined =>
    deliverOnceRecorded(services, owner, { ...packet, ...changes }, answered);
  const closeOpen = (ending: Ending): void => {
    for (const request of open) services.requests.close(request, ending);
  };
  if (status >= 400 || hasErrorWithoutId) {
    const body = original?.frame;
    const turnedAway: Ending = {
      outcome: status >= 500 ? "failed" : "forwarded",
      result: "error",
      serverStatus: status >= 400 ? status : undefined,
    };
    if (owner.canSendStatus && (frame || status < 500 || open.length === 0)) {
      closeOpen(turnedAway);
      // With a 4xx, the server has turned the requests away, and will not answer them later.
      if (status < 500) for (const request of open) services.idClaims.release(request);
      const isText = !frame && body !== undefined && !isDiscarded(body);
      const restored = services.restoredValues.for(owner.route, open);
      return deliver(isText ? errorBodyForHost(body, { status, headers }, owner.route, restored) : undefined);
    }
    // Where a status can no longer answer the host, each request gets the error under its own id.
    const error = hasErrorWithoutId && frameBytes(frame) <= INLINE_BYTES ? textAt(String(frame), "error") : undefined;
    if (error === undefined) {
      if (frame) deliver();
      const failure = new ChannelFailure("upstream.invalid", true, `The server answered HTTP ${status}.`, packet.http);
      return void fail(services, open, failure, original);
    }
    closeOpen(turnedAway);
    for (const { summary } of open) {
      const copy = Buffer.from(`{"jsonrpc":"2.0","id":${summary.id},"error":${error}}`);
      deliverOnceRecorded(services, owner, { frame: copy, original });
    }
    return deliver({ frame: undefined });
  }

  // Some 2025-era servers accept a request with 202, and answer it on the GET stream.
  if (status === 202 && !original?.frame) closeOpen({ outcome: "detached" });
  if (link.awaited.size === 0) return deliver();
  if (frame) deliver();
  const code = refused?.startsWith("limit.") ? refused : "upstream.invalid";
  return void fail(services, open, new ChannelFailure(code, true, undefined, frame && packet.http), original);
}

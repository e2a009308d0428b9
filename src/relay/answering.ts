import { internalError, type JudgedFinding, refusing } from "../findings/finding.js";
import type { Summary } from "../inspect/summary.js";
import { joinBatch, subscriptionEnd } from "../protocol/protocol.js";
import { isSubscription } from "../protocol/table.js";
import { frameBytes } from "../wire/frame.js";
import { ChannelFailure, type Packet } from "./channel.js";
import type { Conversation } from "./conversation.js";
import { contextOf, errorFor, httpFor, refusalFor } from "./refusal.js";
import type { OpenRequest } from "./requests/open-request.js";
import type { Services } from "./services.js";
import { openRequest } from "./stages/opening.js";

/**
 * Delivers a packet once the audit lines so far are with the operating system, so that a process that is killed has
 * recorded all that it answered. If the log is down, the server's answers to `answered` are withheld.
 */
export function deliverOnceRecorded(
  { recorder, idClaims }: Services,
  conversation: Conversation,
  packet: Packet,
  answered: readonly OpenRequest[] = [],
): Promise<void> | undefined {
  if (conversation.isOwn) return conversation.deliver(packet);
  const withheld = (): Packet => {
    if (answered.length === 0) return packet;
    for (const { decision } of answered) recorder.recordEvent({ event: "answer_withheld", decision });
    const refusals = answered.map((request) => refusalFor(refusing("audit.unavailable"), request, request.answer));
    const frame = (packet.messages?.length ?? 0) > 1 ? joinBatch(refusals) : refusals[0];
    return { ...packet, frame, event: packet.event && { otherLines: packet.event.otherLines } };
  };
  const recorded = recorder.flush().then(() => packet, withheld);
  // A host may use an id again as soon as it has the answer.
  const releases = answered.map((request) => idClaims.release(request)).filter((release) => release !== undefined);
  const ready = releases.length === 0 ? recorded : Promise.all(releases).then(() => recorded);
  return conversation.deliver(ready, frameBytes(packet.frame));
}

/** Ends each subscription among the requests as a server that shuts down would. Its host then subscribes again. */
export function endSubscriptions(services: Services, requests: readonly OpenRequest[]): void {
  for (const request of requests) {
    const { id, method } = request.summary;
    if (id === undefined || !isSubscription(method) || request.state !== "sent") continue;
    services.requests.close(request, { outcome: request.outcomeIfPassed, result: "ok" });
    deliverOnceRecorded(services, request.opening.conversation as Conversation, { frame: subscriptionEnd(id) });
  }
}

/** Ends each request with an error of Sallyport's own. `error` is a `ChannelFailure`, or else a bug. */
export function fail(services: Services, requests: Iterable<OpenRequest>, error: unknown, original?: Packet): void {
  const { failure, finding, outcome } = describe(error);
  for (const request of [...requests]) {
    const { id } = request.summary;
    const sent = failure.wasSent && request.state !== "held";
    if (!services.requests.close(request, { outcome, finding, sent })) continue;
    // After a 401, the host signs in and sends the request again under the same id.
    if (!sent || failure.code === "upstream.unauthorized") services.idClaims.release(request);
    const lead = sent
      ? "Sallyport sent this request, but has no answer to give."
      : "Sallyport did not send this request.";
    const frame =
      outcome === "failed"
        ? errorFor(id, finding, { ...contextOf(request), lead })
        : refusalFor(finding, request, sent ? { kind: "response", id } : undefined);
    const conversation = request.opening.conversation as Conversation;
    deliverOnceRecorded(services, conversation, { frame, failure, original });
    // A limit that the server's answer is past is no fault of the host's HTTP request.
    const isAnswerTooLarge = sent && failure.code.startsWith("limit.");
    conversation.deliver({ http: failure.http ?? (isAnswerTooLarge ? undefined : httpFor(failure.code)) });
  }
}

/** The same for an HTTP request that carried no JSON-RPC request, such as a GET, if it has had no answer yet. */
export function failWithoutRequest(services: Services, conversation: Conversation, error: unknown): void {
  if (!conversation.canSendStatus || conversation.hasLeft) return;
  const { failure, finding } = describe(error);
  const summary = { kind: undefined, id: undefined };
  const request = openRequest(services, conversation, {
    summary,
    from: "host",
    isRecorded: "always",
    startedAt: performance.now(),
  });
  services.requests.close(request, { outcome: failure.code.startsWith("upstream.") ? "failed" : "refused", finding });
  const http = failure.http ?? httpFor(failure.code) ?? { status: 502, headers: {} };
  deliverOnceRecorded(services, conversation, { frame: errorFor(undefined, finding, contextOf(request)), http });
}

/** Records that a server's request or notification has passed inspection, but will not reach the host. A request is answered. */
export function failFromServer(services: Services, conversation: Conversation, summary: Summary, error: unknown): void {
  const { finding } = describe(error);
  const request =
    services.requests.serverRequest(conversation.route, summary.id) ??
    openRequest(services, conversation, {
      summary,
      from: "server",
      isRecorded: "always",
      startedAt: performance.now(),
    });
  services.requests.close(request, { outcome: "refused", finding, sent: false });
  if (summary.kind === "request") void services.sendOwn(conversation, refusalFor(finding, request, undefined));
}

function describe(error: unknown): { failure: ChannelFailure; finding: JudgedFinding; outcome: "failed" | "refused" } {
  if (!(error instanceof ChannelFailure))
    return { failure: new ChannelFailure("check.failed", true), finding: internalError(error), outcome: "refused" };
  const hasFailed = /^((upstream|auth|store)\.|proxy\.stopping$|http\.not_found$)/.test(error.code);
  const finding = { ...refusing(error.code, error.detail), cause: error.cause };
  return { failure: error, finding, outcome: hasFailed ? "failed" : "refused" };
}

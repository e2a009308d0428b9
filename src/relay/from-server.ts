import { isStateless } from "../protocol/protocol.js";
import { frameBytes } from "../wire/frame.js";
import { fieldOf } from "../wire/sse.js";
import { deliverOnceRecorded, fail, failWithoutRequest } from "./answering.js";
import { ChannelFailure, type Packet } from "./channel.js";
import { type Conclusion, conclude, runFrame } from "./conclusion.js";
import type { Conversation } from "./conversation.js";
import { eventForHost, httpForHost } from "./http/reply-metadata.js";
import { deliverWholeReply, holdsMessage } from "./http/whole-reply.js";
import { readInOrder } from "./in-order.js";
import { noteCredentials } from "./route.js";
import type { ServerLink } from "./server-link.js";
import type { Services } from "./services.js";

/** About what it takes of the event loop to answer and record a stream that its server has ended. */
const ENDING_MS = 0.2;

/** Takes all that arrives on a link to the hosts. When the link ends, so does every request that it left unanswered. */
export async function readServer(services: Services, link: ServerLink): Promise<void> {
  let broken: { error: unknown } | undefined;
  try {
    await readInOrder(link.channel, (packet, letNextGo) =>
      fromServer(services, link, packet, letNextGo).catch((error) => failLink(services, link, error)),
    );
  } catch (error) {
    broken = { error };
  }
  // When a server goes down, all its streams end at once.
  if (link.channel.kind === "http" && (link.awaited.size > 0 || link.owner.isListening))
    await link.owner.share.turn(ENDING_MS);
  // 2025-11-25: a server may close a stream that has an event id, for the host to resume it.
  if (!broken && link.owner.isResumable && link.owner.host.kind === "http")
    for (const request of [...link.awaited.values()]) services.requests.close(request, { outcome: "detached" });
  if (broken) failLink(services, link, broken.error);
  else if (link.awaited.size > 0) failLink(services, link, new ChannelFailure("upstream.closed", true));
  link.listener?.stop();
}

function failLink(services: Services, link: ServerLink, error: unknown): void {
  fail(services, link.awaited.values(), error);
  if (link.channel.kind === "http") failWithoutRequest(services, link.owner, error);
}

async function fromServer(services: Services, link: ServerLink, packet: Packet, onWait: () => void): Promise<void> {
  const { frame, http, event } = packet;
  const { owner } = link;
  if (packet.credentials) noteCredentials(owner.route, packet.credentials);
  if (event && fieldOf(event, "id")) {
    const [request] = link.awaited.values();
    owner.isResumable = !isStateless(request?.protocol ?? owner.route.protocol);
  }
  // Inspection is where a message waits for its turn. A flood of keep-alives has to wait somewhere too.
  if (event && !frame) await owner.share.turn();
  const restored = (http || event) && services.restoredValues.for(owner.route, link.awaited.values());
  const hasMessage = frame !== undefined && holdsMessage(frame, http, link);
  const transits = hasMessage ? await runFrame(services, frame, { conversation: owner, packet, link, onWait }) : [];
  const conclusion = conclude(transits);
  const outgoing: Packet = {
    frame: conclusion.onward,
    messages: conclusion.messages,
    http: http && httpForHost(http, owner.route, restored),
    event: event && eventForHost(event, frame ? conclusion.onward : event.data, owner.route, restored),
    original: packet,
  };
  const delivering =
    http && !http.isStream
      ? deliverWholeReply(services, link, conclusion, outgoing)
      : deliver(services, link, conclusion, outgoing);
  for (const frame of conclusion.answers) {
    if (link.channel.kind === "http") await services.sendOwn(owner, frame);
    else await link.channel.send({ frame, messages: [{ kind: "response", id: undefined }] });
  }
  await delivering;
}

function deliver(
  services: Services,
  link: ServerLink,
  { passed }: Conclusion,
  packet: Packet,
): Promise<void> | undefined {
  const [first] = passed;
  if (!first) return link.channel.kind === "http" ? link.owner.deliver(packet) : undefined;
  const answers = passed.filter(({ summary }) => summary.kind === "response");
  const recipient: Conversation | undefined = answers[0]?.conversation ?? link.recipientOf(first.summary);
  // One process can answer several HTTP requests in one batch.
  if (answers.some(({ conversation }) => conversation !== recipient)) return splitAmongRecipients(services, passed);
  if (!recipient) return void link.keepForListener(packet);
  if (answers.length === 0) return recipient.deliver(packet, frameBytes(packet.frame));
  const delivering = deliverOnceRecorded(
    services,
    recipient,
    packet,
    answers.map(({ request }) => request),
  );
  // An answer ends its stream, so a host that reads it slowly need not hold up the rest of its session.
  return link.isShared ? undefined : delivering;
}

function splitAmongRecipients(services: Services, passed: Conclusion["passed"]): undefined {
  for (const { conversation, request, summary, onward } of passed)
    deliverOnceRecorded(
      services,
      conversation,
      { frame: onward, messages: [summary] },
      summary.kind === "response" ? [request] : [],
    );
}

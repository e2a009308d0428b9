import { isBatch } from "../inspect/read.js";
import { isOnPipe } from "../policy/settings.js";
import { joinBatch } from "../protocol/protocol.js";
import { deliverOnceRecorded, fail, failWithoutRequest } from "./answering.js";
import type { Channel, ChannelFailure, Packet } from "./channel.js";
import { type Conclusion, conclude, runFrame } from "./conclusion.js";
import type { Conversation } from "./conversation.js";
import { readServer } from "./from-server.js";
import { checkPassedHeadersAlone } from "./http/passed-headers.js";
import { httpFor } from "./refusal.js";
import type { OpenRequest } from "./requests/open-request.js";
import { ServerLink } from "./server-link.js";
import type { Services } from "./services.js";

/** About what it takes of the event loop to open a stream to a server. */
const OPENING_MS = 0.5;

/** A process or an HTTP+SSE session has one link, however many channels to it are open. */
const processLinks = new WeakMap<Channel["incoming"], ServerLink>();

/** Takes one packet from the host to the server. Resolves when all its requests are closed. */
export async function fromHost(
  services: Services,
  conversation: Conversation,
  packet: Packet,
  letNextGo: () => void,
): Promise<void> {
  let requests: OpenRequest[] = [];
  try {
    if (!packet.frame) {
      // Inspection is where a message waits for its turn. Opening a stream is work too.
      if (conversation.host.kind === "http") await conversation.share.turn(OPENING_MS);
      checkPassedHeadersAlone(services, conversation);
      return await exchange(services, conversation, packet, [], letNextGo);
    }
    const transits = await runFrame(services, packet.frame, { conversation, packet, onWait: letNextGo });
    requests = transits.filter(({ summary }) => summary.kind === "request").map(({ request }) => request);
    const conclusion = conclude(transits);
    const { onward, messages } = conclusion;
    const answering = answerHost(services, conversation, conclusion, transits[0]?.isInBatch === true);
    const held = requests.filter(({ state }) => state === "held");
    if (onward) await exchange(services, conversation, { frame: onward, messages, http: packet.http }, held, letNextGo);
    await answering;
  } catch (error) {
    fail(services, requests, error);
    failWithoutRequest(services, conversation, error);
  }
  for (const request of requests) if (!request.link) services.idClaims.release(request);
}

function answerHost(
  services: Services,
  conversation: Conversation,
  { answers, refused, explanation }: Conclusion,
  inBatch: boolean,
): Promise<void> | undefined {
  const http = conversation.canSendStatus ? httpFor(refused) : undefined;
  if (http) return deliverOnceRecorded(services, conversation, { frame: answers[0] ?? explanation, http });
  // An HTTP channel joins the answers to a batch itself, with the server's.
  const frames = inBatch && answers.length > 0 && conversation.host.kind === "pipe" ? [joinBatch(answers)] : answers;
  return frames.map((frame) => deliverOnceRecorded(services, conversation, { frame })).at(-1);
}

/** Sends a packet on a channel to the server, and holds the channel for as long as something can come back on it. */
async function exchange(
  services: Services,
  conversation: Conversation,
  packet: Packet,
  requests: readonly OpenRequest[],
  letNextGo: () => void,
): Promise<void> {
  const connecting = conversation.upstream.connect(packet, conversation);
  if (isOnPipe(conversation.route.target().upstream)) conversation.deliver({ accepted: packet });
  const channel = connecting instanceof Promise ? await connecting : connecting;
  conversation.hold(channel);
  try {
    const open = requests.filter(({ state }) => state === "held");
    // While it waited for a process, the request may have been answered with an error that says it was not sent.
    if (conversation.hasLeft || (requests.length > 0 && open.length === 0)) return;
    const known = channel.kind === "http" ? undefined : processLinks.get(channel.incoming);
    const link = known ?? new ServerLink(channel, conversation, services.requests);
    link.useFor(conversation, open);
    link.sentBatch = packet.frame instanceof Buffer && isBatch(packet.frame);
    const sending = channel.send(packet);
    const rejecting = channel.rejection?.then((failure) => failure && reject(services, conversation, open, failure));
    const reading = known ? undefined : readServer(services, link);
    if (reading && channel.kind !== "http") processLinks.set(channel.incoming, link);

    if (conversation.host.kind === "pipe") void followUpForPipe(conversation, link, open, sending, letNextGo);
    if (channel.kind === "http") return await reading;
    if (packet.action === "listen") {
      link.listenWith(conversation);
      return await conversation.stopped.wait();
    }
    // A pooled process is free again when its answer has arrived: checking the answer may need it to list its tools.
    for (const request of open) await request.answeredOrClosed.wait();
    conversation.release(channel, open.at(-1)?.answer);
    for (const request of open) await request.closed.wait();
    await (open.length === 0 ? (rejecting ?? sending) : sending);
  } finally {
    conversation.release(channel);
  }
}

function reject(services: Services, conversation: Conversation, sent: OpenRequest[], failure: ChannelFailure): void {
  if (sent.length === 0) failWithoutRequest(services, conversation, failure);
  const unanswered = sent.filter(({ state }) => state === "sent");
  fail(services, unanswered, failure);
}

/** For a host on a pipe: decides when its next line may be read, and ends the HTTP stream of a cancelled request. */
async function followUpForPipe(
  conversation: Conversation,
  { channel, hasAsked }: ServerLink,
  requests: readonly OpenRequest[],
  sending: Promise<void> | undefined,
  letNextGo: () => void,
): Promise<void> {
  await sending;
  const overHttp = channel.kind === "http" ? requests : [];
  // Until `initialize` is answered, there is no session for the next HTTP request to name. But a server that pings
  // the host first has named its session, and waits for the host's next line.
  const initialize = overHttp.find(({ summary }) => summary.method === "initialize");
  if (initialize) await Promise.race([initialize.closed.wait(), hasAsked.wait()]);
  letNextGo();
  for (const request of overHttp) await request.closed.wait();
  // From 2026-07-28 on, closing its stream is what cancels a request.
  if (overHttp.some(({ outcome }) => outcome === "cancelled")) conversation.release(channel);
}

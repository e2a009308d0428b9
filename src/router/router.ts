import { LRUCache } from "lru-cache";
import type { FindingCode } from "../findings/codes.js";
import { isBatch } from "../inspect/read.js";
import type { Summary } from "../inspect/summary.js";
import type { Target } from "../policy/policy.js";
import { STATELESS_VERSION } from "../protocol/protocol.js";
import { isSubscription, rowOf } from "../protocol/table.js";
import { fail, failWithoutRequest } from "../relay/answering.js";
import { type Channel, ChannelFailure, type Packet } from "../relay/channel.js";
import type { Conversation, Upstream } from "../relay/conversation.js";
import { headerFault } from "../relay/http/request-headers.js";
import type { Relay, Running } from "../relay/relay.js";
import type { Route } from "../relay/route.js";
import { openRequest } from "../relay/stages/opening.js";
import { upTo } from "../runtime/cache-size.js";
import { withoutBom } from "../wire/bom.js";
import { type Frame, isDiscarded } from "../wire/frame.js";
import { Absences } from "./absences.js";
import { forwardRequest } from "./calls.js";
import { Directory } from "./directory.js";
import { type AccessTo, Exchange, type RouterServices } from "./exchange.js";
import { discover, endSession, initialize } from "./handshake.js";
import { answerList } from "./lists.js";
import { forwardAnswer, forwardNotification, setLogLevel } from "./notifications.js";
import { OpenCalls } from "./open-calls.js";
import { Sessions } from "./sessions.js";
import { callSignInTool, SIGN_IN_TOOL } from "./sign-in-tool.js";
import { listen, subscribe } from "./streams.js";
import { toHost } from "./to-host.js";
import type { Presence } from "./visit.js";

const NO_MESSAGE: Summary = { kind: undefined, id: undefined };
/** A host that took one member's trouble for the combined server's would give up on all of them. */
const OF_A_MEMBER = /^(upstream|auth|combine)\.|^limit\.(children|streams)$/;

/**
 * A combined server. It decides only which member gets a message, and under which name. Each message then goes through
 * that member's relay, exactly as at the member's own URL.
 */
export class Router implements RouterServices {
  readonly sessions: Sessions;
  readonly absences: Absences;
  readonly discoveries = new LRUCache<string, Promise<Presence>>({ ...upTo(50_000), ttl: 60_000 });
  readonly directory = new Directory();
  readonly openCalls = new OpenCalls();
  readonly toHost = toHost;

  constructor(
    readonly relay: Relay,
    readonly upstreamOf: (member: Target) => Upstream,
  ) {
    this.sessions = new Sessions(relay.state);
    this.absences = new Absences(relay);
  }

  /** Takes one packet of a host, and sends `host` all that comes of it. */
  start(host: Channel, route: Route, packet: Packet, accessTo: AccessTo): Running {
    return this.relay.attend(host, route, async (conversation) => {
      const frame = Buffer.isBuffer(packet.frame) ? withoutBom(packet.frame) : packet.frame;
      const isSplit = frame !== undefined && !isDiscarded(frame) && isBatch(frame);
      const frames = isSplit ? await this.relay.inspector.split(frame, route.target(), conversation.share) : [frame];
      if (typeof frames === "string")
        return failWithoutRequest(this.relay, conversation, new ChannelFailure(frames, false));
      await Promise.all(frames.map((each) => this.take(conversation, packet, each, accessTo)));
    });
  }

  private async take(host: Conversation, packet: Packet, frame: Frame | undefined, accessTo: AccessTo): Promise<void> {
    let summary = NO_MESSAGE;
    let exchange: Exchange | undefined;
    try {
      const requester = { share: host.share, isWanted: () => true };
      const verdict =
        frame &&
        (await this.relay.inspector.inspect(frame, host.route.target(), () => undefined, undefined, requester));
      summary = verdict?.summary ?? summary;
      const code = verdict && (verdict.refusal?.code ?? this.obstacleTo(summary, host.route, packet));
      if (code) throw new ChannelFailure(code, false);
      exchange = new Exchange(this, host, accessTo, summary, frame as Buffer | undefined);
      if (!exchange.isStateless && summary.method !== "initialize") exchange.session = this.sessions.of(host.route);
      host.isListening ||= packet.action === "listen" || isSubscription(summary.method);
      void host.stopped.wait().then(() => host.hasLeft && exchange?.abandon());
      // Until `initialize` is answered, there is no session id for a response's head.
      if (summary.method !== "initialize" || exchange.isStateless)
        host.deliver({ accepted: { action: packet.action, messages: [summary] } });
      await dispatch(exchange, packet);
    } catch (error) {
      this.refuse(host, summary, error, host.hasLeft || exchange?.isAbandoned === true);
    }
  }

  private obstacleTo(summary: Summary, route: Route, { http }: Packet): FindingCode | undefined {
    const fault = http && headerFault(http.headers, summary, route.target());
    if (fault || summary.kind !== "request") return fault;
    return this.relay.recorder.healthy ? this.relay.traffic.obstacleToRequest(route) : "audit.unavailable";
  }

  private refuse(host: Conversation, summary: Summary, error: unknown, isAbandoned: boolean): void {
    if (isAbandoned && summary.kind !== "request") return;
    if (summary.kind !== "request" && host.host.kind === "http")
      return void failWithoutRequest(this.relay, host, error);
    const request = openRequest(this.relay, host, {
      summary,
      from: "host",
      isRecorded: "always",
      startedAt: performance.now(),
    });
    if (isAbandoned) return void this.relay.requests.close(request, { outcome: "cancelled" });
    const isOfMember = error instanceof ChannelFailure && OF_A_MEMBER.test(error.code);
    const failure = isOfMember
      ? new ChannelFailure(error.code, error.wasSent, error.detail, { status: 200, headers: {} })
      : error;
    if (isOfMember && error.wasSent) this.relay.requests.markSent(request);
    fail(this.relay, [request], failure);
  }
}

async function dispatch(exchange: Exchange, packet: Packet): Promise<void> {
  const { session, summary } = exchange;
  if (packet.action && session)
    return packet.action === "listen" ? listen(exchange, session) : endSession(exchange, session);
  if (summary.kind === "response") return forwardAnswer(exchange);
  if (summary.kind === "notification") return forwardNotification(exchange);

  const { method = "", name } = summary;
  const row = rowOf(method);
  if (exchange.isStateless && exchange.settings.sessionsOnly)
    return exchange.answerUnknownMethod("This server needs a session.");
  if (summary.context !== undefined && !session && summary.protocol !== STATELESS_VERSION)
    return exchange.answerUnsupportedVersion();
  if (!row?.eras.includes(exchange.isStateless ? "stateless" : "sessions") || method.startsWith("events/"))
    return exchange.answerUnknownMethod();
  if (method === "initialize") {
    const result = await initialize(exchange);
    exchange.host.deliver({ accepted: { messages: [summary] } });
    return exchange.answer(result);
  }
  if (method === "server/discover") {
    const result = await discover(exchange);
    return result ? exchange.answer(result) : exchange.answerUnknownMethod("No member speaks this version of MCP.");
  }
  if (method === "ping") return exchange.answer({});
  if (method === "logging/setLevel") return setLogLevel(exchange);
  if (row.isSubscription) return subscribe(exchange);
  if (row.list && !row.names) return answerList(exchange, method, row.list);
  if (method === "tools/call" && name === SIGN_IN_TOOL) return callSignInTool(exchange);
  return forwardRequest(exchange);
}

import type { Dispatcher } from "undici";
import { basicLoginOf, CONNECT_TIMEOUT_MS, connectionsTo } from "../../network/connections.js";
import type { HttpUpstreamSettings } from "../../policy/settings.js";
import type { Headers } from "../../protocol/mcp-headers.js";
import { isSubscription } from "../../protocol/table.js";
import type { Channel, Packet } from "../../relay/channel.js";
import type { Conversation, Upstream } from "../../relay/conversation.js";
import type { Share } from "../../scheduler/share.js";
import type { FrameLimits } from "../../wire/frame.js";
import { CookieJars } from "./cookie-jars.js";
import { endingInTurn } from "./ending-in-turn.js";
import { HttpCall } from "./http-call.js";
import { RequestCookies } from "./request-cookies.js";
import { HttpServerChannel } from "./server-channel.js";

/** A call may be silent for hours, and a notification stream for ever, so only connecting has a deadline. */
const DEADLINES = { headersTimeout: 0, bodyTimeout: 0, connectTimeout: CONNECT_TIMEOUT_MS };

/** An HTTP server. Each has its own connections, so a slow one holds up no other. */
export class HttpUpstream implements Upstream {
  readonly url: URL;
  private readonly headers: Headers = {};
  private readonly calls: Dispatcher;
  /** Apart, because each request looks through its pool for a free connection, and idle streams can be thousands. */
  private readonly streams: Dispatcher;
  /** A connection is no one caller's, so its end counts as work of the caller who listened last. */
  private lastListener: Share | undefined;

  constructor(
    private readonly settings: HttpUpstreamSettings,
    private readonly limitsFor: (route: Conversation["route"]) => FrameLimits,
    private readonly jars = new CookieJars(settings.url),
    /** Hears of each network or TLS error. */
    private readonly onConnectionError?: (error: Error) => void,
  ) {
    this.url = new URL(settings.url);
    const login = basicLoginOf(this.url);
    if (login) this.headers.authorization = login;
    for (const [name, value] of Object.entries(settings.headers)) this.headers[name.toLowerCase()] = value;
    this.calls = connectionsTo(this.url, DEADLINES, "host" in this.headers);
    this.streams = connectionsTo(
      this.url,
      { ...DEADLINES, ...endingInTurn(() => this.lastListener) },
      "host" in this.headers,
    );
  }

  /** `url` must be on the server's own origin. */
  connect({ action, frame, messages, http }: Packet, { route, host }: Conversation, url = this.url): Channel {
    const method = action === "listen" ? "GET" : action === "end-session" ? "DELETE" : "POST";
    const onlyListens = action === "listen" || isSubscription(messages?.[0]?.method);
    const cookies = new RequestCookies(this.jars, route, action === "end-session", this.headers.host);
    const limits = this.limitsFor(route);
    if (onlyListens) this.lastListener = limits.share;
    const dial = (authorization: string | undefined): HttpCall => {
      const own = host.kind !== "http" || route.combined ? clientHeaders(route) : {};
      const headers: Headers = Object.assign(own, http?.headers, route.passedHeaders?.checked, this.headers);
      // Over HTTP+SSE, the session's id is Sallyport's own, and there is no resuming.
      if (this.settings.transport === "sse")
        for (const name of ["mcp-session-id", "last-event-id"]) delete headers[name];
      if (frame) headers["content-type"] ??= "application/json";
      if (authorization) headers.authorization = authorization;
      const request = { method, headers, body: frame as Buffer | undefined, limits } as const;
      return new HttpCall(onlyListens ? this.streams : this.calls, url, request, cookies, this.onConnectionError);
    };
    return new HttpServerChannel(dial, route, cookies, limits.share);
  }

  async close(): Promise<void> {
    await Promise.all([this.calls.destroy(), this.streams.destroy()]);
  }
}

/** What an HTTP host would send, for a host that is on a pipe, is Sallyport itself or is a combined server. */
function clientHeaders({ session, protocol }: Conversation["route"]): Headers {
  const headers: Headers = { accept: "application/json, text/event-stream", "user-agent": "sallyport" };
  if (session !== undefined) headers["mcp-session-id"] = session;
  if (protocol !== undefined) headers["mcp-protocol-version"] = protocol;
  return headers;
}

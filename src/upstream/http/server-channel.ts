import { type Channel, ChannelFailure, type Packet } from "../../relay/channel.js";
import { noteCredentials, type Route } from "../../relay/route.js";
import { SMALL_BYTES } from "../../scheduler/byte-budget.js";
import type { Share } from "../../scheduler/share.js";
import { frameBytes, isDiscarded } from "../../wire/frame.js";
import { endOfTurn } from "../../wire/turn.js";
import type { HttpCall } from "./http-call.js";
import type { HttpReply } from "./read-reply.js";
import type { RequestCookies } from "./request-cookies.js";

/** One HTTP request to a server, with the caller's credential, and its response as packets. */
export class HttpServerChannel implements Channel {
  readonly kind = "http";
  readonly incoming = this.read();
  private reply!: Promise<HttpReply>;
  private call: HttpCall | undefined;
  private events: HttpReply["events"];
  private isClosed = false;

  constructor(
    private readonly dial: (authorization: string | undefined) => HttpCall,
    private readonly route: Route,
    private readonly cookies: RequestCookies,
    private readonly share: Share,
  ) {}

  /** A notification is waited for, so that the server gets what follows it in order. A request may take long. */
  send({ messages }: Packet): Promise<void> | undefined {
    this.reply = this.request();
    const nothing = (): void => {};
    return messages?.some(({ kind }) => kind === "request") ? undefined : this.reply.then(nothing, nothing);
  }

  close(): void {
    this.isClosed = true;
    this.call?.abort();
    this.events?.discard();
  }

  /** A 401 shows that the server did not act, so the request may be sent once more with a renewed credential. */
  private async request(): Promise<HttpReply> {
    const { credential, challenge, stepUp } = this.route.signIn ?? {};
    const loading = this.cookies.load();
    if (loading) await loading;
    for (let isRetry = false; ; isRetry = true) {
      const authorization = credential && (await credential.authorization());
      this.noteSecrets();
      if (this.isClosed) throw new ChannelFailure("upstream.closed", false);
      this.call = this.dial(authorization);
      const reply = await this.call.reply;
      this.events = reply.events;
      if (this.isClosed) this.close();
      const { status, headers } = reply;
      const wanted = headers["www-authenticate"];
      if (status === 401 && !isRetry && (await credential?.renew(authorization, wanted))) continue;
      const forHost = status === 401 ? challenge : status === 403 ? stepUp?.(wanted) : undefined;
      const saving = this.cookies.save(reply);
      if (saving) await saving;
      if (status !== 401 && !forHost) return reply;
      const http = forHost ? { status, headers: { "www-authenticate": forHost } } : undefined;
      throw new ChannelFailure("upstream.unauthorized", true, undefined, http);
    }
  }

  /** Has the credential masked, should the server echo it. Another request may renew it while this one is open. */
  private noteSecrets(): void {
    const secrets = this.route.signIn?.credential?.secrets();
    if (secrets) noteCredentials(this.route, secrets);
  }

  private async *read(): AsyncGenerator<Packet> {
    const { status, headers, body, events } = await this.reply;
    this.noteSecrets();
    if (status < 300) this.route.session ??= headers["mcp-session-id"];
    if (events) {
      yield { http: { status, headers, isStream: true } };
      for await (const event of events) {
        this.noteSecrets();
        const { data } = event;
        const hasMessage =
          data !== undefined && (isDiscarded(data) || data.length > SMALL_BYTES || data.some((byte) => byte > 0x20));
        yield { frame: hasMessage ? data : undefined, event };
      }
      return;
    }
    this.share.hold(frameBytes(body));
    try {
      await endOfTurn();
      yield { frame: body, http: { status, headers } };
    } finally {
      this.share.release(frameBytes(body));
    }
  }
}

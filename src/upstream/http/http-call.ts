import type { IncomingHttpHeaders } from "node:http";
import type { Dispatcher } from "undici";
import { ProxyFailure } from "../../network/proxy-failure.js";
import type { Headers } from "../../protocol/mcp-headers.js";
import { ChannelFailure } from "../../relay/channel.js";
import { causeOf } from "../../runtime/cause-of.js";
import { type BodySink, type BodySource, type HttpReply, type HttpRequest, readReply } from "./read-reply.js";
import type { RequestCookies } from "./request-cookies.js";

const MAX_REDIRECTS = 3;

/** One HTTP request. `reply` rejects with a `ChannelFailure`, as its `events` may. */
export class HttpCall implements Dispatcher.DispatchHandler, BodySource {
  readonly reply: Promise<HttpReply>;
  private resolve!: (reply: HttpReply) => void;
  private reject!: (failure: ChannelFailure) => void;
  private controller: Dispatcher.DispatchController | undefined;
  private sink: BodySink | undefined;
  private failure: ChannelFailure | undefined;
  private redirectedTo: URL | undefined;
  private redirects = 0;
  private hasEnded = false;
  private wantsPause = false;
  private isResuming = false;
  /** What `Content-Length` still promises. */
  private bytesLeft = Number.NaN;

  constructor(
    private readonly dispatcher: Dispatcher,
    private url: URL,
    private readonly request: HttpRequest,
    private readonly cookies: RequestCookies,
    private readonly onConnectionError?: (error: Error) => void,
  ) {
    this.reply = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
    this.dispatch();
  }

  abort(): void {
    if (!this.hasEnded) this.stop(new ChannelFailure("upstream.closed", this.controller !== undefined));
  }

  stop(failure: ChannelFailure): void {
    if (this.failure) return;
    this.failure = failure;
    this.sink?.fail(failure);
    this.reject(failure);
    if (!this.hasEnded) this.controller?.abort(failure);
  }

  pause(): void {
    this.wantsPause = true;
    // Paused on a body's last chunk, undici would take the closing of the connection for a body that broke off.
    if (!this.hasEnded && !this.isResuming && this.bytesLeft !== 0) this.controller?.pause();
  }

  /**
   * Takes all that undici has buffered before it pauses again. Each time that undici resumes, it reads more from the
   * socket. So if it were stopped after every small chunk, its buffer would grow without end.
   */
  resume(): void {
    this.wantsPause = false;
    if (this.hasEnded || this.failure || this.isResuming) return;
    this.isResuming = true;
    this.controller?.resume();
    this.isResuming = false;
    if (this.wantsPause) this.pause();
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    if (this.failure) controller.abort(this.failure);
    else this.controller = controller;
  }

  onResponseStart(_controller: Dispatcher.DispatchController, status: number, given: IncomingHttpHeaders): void {
    if (status < 200) return;
    const { "set-cookie": cookies } = given;
    const headers = given as Headers;
    for (const name in given) {
      const value = given[name];
      if (Array.isArray(value)) headers[name] = value.join(", ");
    }
    this.bytesLeft = Number(headers["content-length"]);
    try {
      if (cookies) this.cookies.receive(this.url, [cookies].flat());
      if (status >= 300 && status < 400) this.redirectedTo = this.redirection(status, headers.location);
      else this.sink = readReply({ status, headers }, this.request, this, this.resolve);
    } catch (failure) {
      this.stop(failure as ChannelFailure);
    }
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    this.bytesLeft -= chunk.length;
    if (this.bytesLeft === 0 && controller.paused) controller.resume();
    if (!this.failure) this.sink?.data(chunk);
  }

  onResponseEnd(): void {
    if (this.failure) return;
    if (this.redirectedTo) {
      this.url = this.redirectedTo;
      this.redirectedTo = this.controller = undefined;
      this.dispatch();
      return;
    }
    this.hasEnded = true;
    this.sink?.end();
  }

  /** Never tried again: once a request has started, the server may have acted on it. */
  onResponseError(_controller: Dispatcher.DispatchController, error: Error): void {
    const wasSent = this.controller !== undefined;
    this.hasEnded = true;
    if (error instanceof ProxyFailure) {
      this.stop(failureOfProxy(error));
      return;
    }
    this.onConnectionError?.(error);
    const cause = causeOf(error);
    const detail = `Sallyport ${wasSent ? "lost its connection" : "could not connect"} to the server (${cause}).`;
    const code = wasSent ? "upstream.closed" : "upstream.unreachable";
    this.stop(new ChannelFailure(code, wasSent, detail, undefined, cause));
  }

  private dispatch(): void {
    const { url, request } = this;
    const cookie = this.cookies.header(url, request.headers.cookie);
    const options = {
      origin: url.origin,
      path: url.pathname + url.search,
      method: request.method,
      headers: cookie === undefined ? request.headers : { ...request.headers, cookie },
      body: request.body,
    };
    this.dispatcher.dispatch(options, this);
  }

  /** Only 307 and 308 keep the method and the body, and only the same origin may have the credentials. */
  private redirection(status: number, location: string | undefined): URL {
    const next =
      location !== undefined && URL.canParse(location, this.url.href) ? new URL(location, this.url) : undefined;
    if ((status === 307 || status === 308) && next?.origin === this.url.origin && ++this.redirects <= MAX_REDIRECTS)
      return next;
    throw new ChannelFailure("upstream.redirect", true);
  }
}

function failureOfProxy({ wasSent, message, answer }: ProxyFailure): ChannelFailure {
  const headers: Headers = answer?.retryAfter ? { "retry-after": answer.retryAfter } : {};
  return new ChannelFailure("upstream.proxy_failed", wasSent, message, answer && { status: answer.status, headers });
}

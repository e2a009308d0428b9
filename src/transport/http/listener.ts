import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createServer, type RequestListener, type Server, type ServerResponse } from "node:http";
import { createServer as createHttpsServer, type Server as HttpsServer } from "node:https";
import { type AddressInfo, type Socket, Server as TcpServer } from "node:net";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { Roster } from "../../wire/roster.js";
import type { ServedCertificate } from "./served-certificate.js";

/** Sealed tokens and `Mcp-Param-*` values can be long. */
const MAX_HEADER_BYTES = 64 * 1024;
/** How long a connection that was accepted just before the port closed has to send its request. */
const LAST_REQUEST_MS = 500;
/** How long to look for a moment at which no connection waits to be accepted, and how short that moment must be. */
const FIND_LULL_MS = 1000;
const LULL_MS = 0.2;

export interface ListenerOptions {
  host: string;
  port: number;
  certificate: ServedCertificate | undefined;
  bodyTimeoutMs: number;
  keepAliveMs: number;
}

/** The hosts' port and its connections. */
export class Listener {
  port: number;
  private readonly servers: Server[] = [];
  /** Includes those still in their TLS handshake, which the HTTP server does not know and would wait for. */
  private readonly tcpSockets = new Set<Socket>();
  private readonly httpSockets = new Set<Socket>();
  private readonly responses = new Roster<ServerResponse>();
  private keepsAlive = true;
  private isAccepting = true;
  private accepted = 0;
  /** Present while the port is being closed. */
  private portClosing: Promise<void> | undefined;

  constructor(
    private readonly options: ListenerOptions,
    private readonly app: { routing: RequestListener; onConnection(): void; close(): PromiseLike<unknown> },
  ) {
    this.port = options.port;
  }

  async listen(): Promise<void> {
    const { host } = this.options;
    const addresses = host === "localhost" ? await lookup(host, { all: true }) : [{ address: host }];
    for (const { address } of addresses) {
      const server = this.createServer();
      try {
        await once(server.listen({ host: address, port: this.port, backlog: 4096 }), "listening");
      } catch (error) {
        if (this.servers.length === 0) throw error;
        // `localhost` has an IPv6 address even where IPv6 is turned off.
        continue;
      }
      this.port = (server.address() as AddressInfo).port;
      this.servers.push(server);
    }
  }

  /** Answers say `Connection: close` from now on, so that each client's next request is balanced anew. */
  endKeepAlive(): void {
    this.keepsAlive = false;
    for (const response of this.responses.items()) response.shouldKeepAlive = false;
  }

  /**
   * Closes the port, and each connection as it falls idle. A balancer that checks no health, such as nginx, then tries
   * another replica. It would not do that for a POST that was answered with 503.
   */
  async stopAccepting(): Promise<void> {
    this.portClosing = this.closePort();
    await this.portClosing;
    this.portClosing = undefined;
    await sleep(LAST_REQUEST_MS);
    this.isAccepting = false;
    const busy = new Set(this.responses.items().map(({ req }) => req.socket));
    for (const socket of this.httpSockets) if (!busy.has(socket)) socket.end();
  }

  async close(): Promise<void> {
    const closing = this.servers.map((server) => new Promise((closed) => server.close(closed)));
    for (const socket of this.tcpSockets) socket.destroy();
    await Promise.all(closing);
    await this.app.close();
  }

  /**
   * The kernel resets connections that wait to be accepted when a port closes, and their requests would be lost. So it
   * closes right after a short turn of the event loop that brought no connection. New requests are held meanwhile, since
   * a busy process has no short turns.
   */
  private async closePort(): Promise<void> {
    const deadline = performance.now() + FIND_LULL_MS;
    await nextTurn();
    for (let isLull = false; !isLull && performance.now() < deadline; ) {
      const [accepted, startedAt] = [this.accepted, performance.now()];
      await nextTurn();
      isLull = this.accepted === accepted && performance.now() - startedAt < LULL_MS;
    }
    // The HTTP server's own `close` would also drop an answer that is complete, but that its host has yet to read.
    for (const server of this.servers) TcpServer.prototype.close.call(server);
  }

  private createServer(): Server {
    const { certificate, bodyTimeoutMs, keepAliveMs } = this.options;
    const settings = {
      maxHeaderSize: MAX_HEADER_BYTES,
      headersTimeout: bodyTimeoutMs,
      requestTimeout: 0,
      // Node.js looks for late heads only this often, and by default every 30 seconds.
      connectionsCheckingInterval: Math.min(1000, Math.ceil(bodyTimeoutMs / 10)),
      keepAlive: true,
      keepAliveTimeout: keepAliveMs,
    };
    const server = certificate
      ? createHttpsServer({ ...settings, ...certificate.pem, handshakeTimeout: bodyTimeoutMs })
      : createServer(settings);
    certificate?.on("renewed", () => (server as HttpsServer).setSecureContext(certificate.pem));
    server.on("connection", keptIn(this.tcpSockets)).on("connection", () => {
      this.accepted++;
      this.app.onConnection();
    });
    server.on(certificate ? "secureConnection" : "connection", keptIn(this.httpSockets));
    return server.on("request", (request, response) => {
      if (!this.keepsAlive) response.shouldKeepAlive = false;
      // A pipelined response that never gets its turn does not close, but the one before it is tracked.
      if (response.socket) this.track(response);
      else response.once("socket", () => this.track(response));
      if (this.portClosing) void this.portClosing.then(() => this.app.routing(request, response));
      else this.app.routing(request, response);
    });
  }

  private track(response: ServerResponse): void {
    const entry = this.responses.add(response);
    response.on("close", () => {
      this.responses.remove(entry);
      if (!this.isAccepting) response.req.socket?.end();
    });
  }
}

function keptIn(sockets: Set<Socket>): (socket: Socket) => void {
  return (socket) => void sockets.add(socket.once("close", () => sockets.delete(socket)));
}

import type { Summary } from "../inspect/summary.js";
import type { Share } from "../scheduler/share.js";
import { Signal } from "../wire/signal.js";
import type { Channel, Packet } from "./channel.js";
import type { Route } from "./route.js";

/** A server, as the source of channels to it. */
export interface Upstream {
  /** The channel on which this packet is to be sent. Throws, or rejects with, a `ChannelFailure`. */
  connect(packet: Packet, conversation: Conversation): Channel | Promise<Channel>;
}

/** Once this much waits for the host, its server is no longer read. */
const QUEUED_BYTES = 64 * 1024;
/** What a queued packet costs beyond its frame. */
const PACKET_BYTES = 256;

let conversations = 0;

/** One host's channel (an HTTP request, or all of `wrap`), and the server channels that its messages have opened. */
export class Conversation {
  readonly id = ++conversations;
  /** Set when the host has left, the server has gone or Sallyport is stopping. Its server channels are then closed. */
  readonly stopped = new Signal();
  /** Its part of the request table, by id. Read it through `RequestTable.of`. */
  readonly openRequests = new Map<string, unknown>();
  hasLeft = false;
  /** It waits for notifications, which never end, so a shutdown does not wait for it. */
  isListening = false;
  /** The host was sent an event id, with which it can fetch the rest of the stream later (before 2026-07-28). */
  isResumable = false;
  /** Whether an HTTP status alone can still answer the host: it speaks HTTP, and has been sent nothing. */
  canSendStatus: boolean;
  private readonly servers = new Set<Channel>();
  private queuedBytes = 0;
  private lastDelivery: Promise<void> | undefined;

  constructor(
    readonly host: Channel,
    readonly route: Route,
    readonly upstream: Upstream,
    readonly share: Share,
    /** Sallyport itself is the host. It gets answers as the server wrote them, and nothing is recorded. */
    readonly isOwn: boolean,
  ) {
    this.canSendStatus = host.kind === "http";
  }

  get awaitsServer(): boolean {
    return this.servers.size > 0;
  }

  /**
   * Sends the host a packet, after all earlier ones. An answer is given as a promise, which resolves when its audit line
   * is written. Returns a promise when the caller should wait before it delivers more.
   */
  deliver(packet: Packet | Promise<Packet>, frameBytes = 0): Promise<void> | undefined {
    if (this.hasLeft) return undefined;
    const isReady = !(packet instanceof Promise);
    // A process's GET stream opens as soon as it is accepted.
    if (!isReady || !packet.accepted || packet.accepted.action === "listen") this.canSendStatus = false;
    if (isReady && this.queuedBytes === 0) return this.host.send(packet);
    this.lastDelivery = this.deliverAfter(this.lastDelivery, packet, frameBytes + PACKET_BYTES);
    return this.queuedBytes > QUEUED_BYTES ? this.lastDelivery : undefined;
  }

  hold(server: Channel): void {
    this.servers.add(server);
  }

  release(server: Channel, answer?: Summary): void {
    if (this.servers.delete(server)) server.close(answer);
  }

  stop(): void {
    this.stopped.set();
    for (const server of this.servers) this.release(server);
  }

  /** Closes the host's channel once all has been delivered, and waits for a slow host to read it. */
  async finish(): Promise<void> {
    this.stop();
    await this.lastDelivery;
    this.hasLeft = true;
    const closing = this.host.close();
    if (closing) await closing;
  }

  private async deliverAfter(
    earlier: Promise<void> | undefined,
    packet: Packet | Promise<Packet>,
    bytes: number,
  ): Promise<void> {
    this.queuedBytes += bytes;
    this.share.hold(bytes);
    if (earlier) await earlier;
    const sending = this.host.send(await packet);
    if (sending) await sending;
    this.queuedBytes -= bytes;
    this.share.release(bytes);
  }
}

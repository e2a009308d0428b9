import type { Summary } from "../inspect/summary.js";
import { frameBytes } from "../wire/frame.js";
import { Signal } from "../wire/signal.js";
import type { Channel, Packet } from "./channel.js";
import type { Conversation } from "./conversation.js";
import { type OpenRequest, Owed } from "./requests/open-request.js";
import type { RequestTable } from "./requests/request-table.js";

const BACKLOG_MESSAGES = 100;
const BACKLOG_BYTES = 256 * 1024;
/** A server that logs to its standard output would otherwise fill the audit log. */
const MAX_RECORDED_NOISE = 3;
/** These concern the session, not a call, and so belong on its GET stream. */
const SESSION_WIDE = /list_changed$|resources\/updated$/;

/** The reading end of a server's channel. It knows which conversation gets a message that answers no request. */
export class ServerLink {
  /** The conversation that used it last. */
  owner: Conversation;
  /** The conversation that asked for the process's unprompted messages. */
  listener: Conversation | undefined;
  /** One process serves a session's many HTTP requests. Otherwise all that arrives is for `owner`. */
  readonly isShared: boolean;
  /** Whether the last packet sent on it was a batch, so that a batch may come back. */
  sentBatch = false;
  /** Set when the server first sends a request of its own. */
  readonly hasAsked = new Signal();
  private readonly owed = new Owed();
  private newest: OpenRequest | undefined;
  /** What the process said while the host had no stream open. */
  private readonly backlog: Packet[] = [];
  private noise = 0;

  constructor(
    readonly channel: Channel,
    first: Conversation,
    private readonly table: RequestTable,
  ) {
    this.owner = first;
    this.isShared = channel.kind === "pipe" && first.host.kind === "http";
  }

  get awaited(): ReadonlyMap<string, OpenRequest> {
    return this.owed.awaited;
  }

  /** Sallyport's own request must not take a host's pipe over: the host's messages would go to Sallyport. */
  useFor(conversation: Conversation, requests: readonly OpenRequest[]): void {
    if (!conversation.isOwn || this.channel.kind !== "pipe") this.owner = conversation;
    for (const request of requests) this.table.markSent(request, this.owed);
    this.newest = requests.findLast(canStream) ?? this.newest;
  }

  /** The newest listener wins, since the old one may be a connection that has died unnoticed. */
  listenWith(conversation: Conversation): void {
    this.listener?.stop();
    this.listener = conversation;
    for (const packet of this.backlog.splice(0)) conversation.deliver(packet);
  }

  /** The request is closed already if the answer is late. A loan carries one request, so an error without an id answers that one. */
  answeredBy({ kind, id }: Summary): OpenRequest | undefined {
    if (kind !== "response") return undefined;
    if (id !== undefined) return this.owed.awaited.get(id) ?? this.owed.late?.get(id);
    return this.channel.kind === "loan" ? this.awaited.values().next().value : undefined;
  }

  /** A stdio server does not say which call a request or a log message belongs to. Any stream of the session will do. */
  recipientOf({ method = "", progressOf }: Summary): Conversation | undefined {
    if (!this.isShared) return this.owner;
    const listener = this.listener?.stopped.isSet ? undefined : this.listener;
    if (listener && SESSION_WIDE.test(method)) return listener;
    const owner = progressOf === undefined ? undefined : this.owed.byProgressToken?.get(progressOf);
    return (owner ?? this.anyCall())?.opening.conversation ?? listener;
  }

  /** Whether a message of this size could still reach a host, whatever it holds. */
  hasReaderFor(bytes: number): boolean {
    if (this.awaited.size > 0) return true;
    if (!this.isShared) return !this.owner.hasLeft;
    return this.listener?.stopped.isSet === false || bytes <= BACKLOG_BYTES;
  }

  keepForListener(packet: Packet): void {
    this.backlog.push({ frame: packet.frame, messages: packet.messages });
    const bytes = (): number => this.backlog.reduce((sum, { frame }) => sum + frameBytes(frame), 0);
    while (this.backlog.length > BACKLOG_MESSAGES || bytes() > BACKLOG_BYTES) this.backlog.shift();
  }

  /** Whether to record one more line that is not JSON-RPC. */
  recordsNoise(): boolean {
    return !this.isShared && this.channel.kind !== "loan" && ++this.noise <= MAX_RECORDED_NOISE;
  }

  private anyCall(): OpenRequest | undefined {
    if (this.newest?.state === "sent") return this.newest;
    for (const request of this.awaited.values()) if (canStream(request)) return request;
    return undefined;
  }
}

/** The response to `initialize` must not become a stream before it is known whether there is a session. */
function canStream({ opening, summary }: OpenRequest): boolean {
  return !opening.conversation?.isOwn && summary.method !== "initialize";
}

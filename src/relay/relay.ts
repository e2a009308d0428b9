import { type Catalogue, Catalogues } from "../catalogue/catalogue.js";
import { LISTING_TIMEOUT_MS, listForCatalogue } from "../catalogue/own-listing.js";
import type { ListKind } from "../checks/check.js";
import { Inspector } from "../inspect/inspector.js";
import { ShadowInspector } from "../inspect/shadow-inspector.js";
import type { Summary } from "../inspect/summary.js";
import type { WorkerLimits } from "../inspect/worker-pool.js";
import type { Target, Targets } from "../policy/policy.js";
import { cancellationOf } from "../protocol/protocol.js";
import { isSubscription } from "../protocol/table.js";
import type { Recorder } from "../record/decision.js";
import { waitWhile } from "../runtime/wait-while.js";
import { Scheduler } from "../scheduler/scheduler.js";
import type { Share } from "../scheduler/share.js";
import type { State } from "../store/index.js";
import type { FrameLimits } from "../wire/frame.js";
import type { Holding } from "./access-watch.js";
import { endSubscriptions, fail, failWithoutRequest } from "./answering.js";
import { type Channel, ChannelFailure } from "./channel.js";
import { Elicitations } from "./confirmation/elicitation.js";
import { RoundTrips } from "./confirmation/round-trip.js";
import { Conversation, type Upstream } from "./conversation.js";
import { fromHost } from "./from-host.js";
import { readInOrder } from "./in-order.js";
import { MemoryChannel } from "./memory-channel.js";
import { IdClaims } from "./requests/id-claims.js";
import { RequestTable } from "./requests/request-table.js";
import { MaskMemory } from "./restoring/mask-memory.js";
import { RestoredValues } from "./restoring/restored-values.js";
import { catalogueKeyOf, type Route } from "./route.js";
import type { Services } from "./services.js";
import { SessionHosts } from "./session-hosts.js";
import { Shadow } from "./shadow/shadow.js";
import { type StreamLimits, Traffic } from "./traffic.js";

const CACHE_BYTES = 192 * 2 ** 20;

export interface RelayOptions {
  recorder: Recorder;
  state: State;
  workerLimits: WorkerLimits;
  bufferBytes?: number;
  /** For lists, apps seen before and the values behind masks, together. */
  cacheBytes?: number;
  streamLimits?: StreamLimits;
  /** Whether each tool call is recorded before it is sent, too. */
  recordsIntent?: boolean;
  /** See `Inspection.tagsMasks`. The default is true. */
  tagsMasks?: boolean;
  shadowTargets?: Targets | undefined;
}

/** A conversation that is under way. `done` resolves when its host's channel is closed. */
export interface Running {
  conversation: Conversation;
  done: Promise<void>;
}

const NO_SERVER: Upstream = { connect: () => Promise.reject(new ChannelFailure("upstream.unreachable", false)) };

/** Joins hosts' channels to servers' channels. `stages.ts` says what happens to each message between them. */
export class Relay implements Services {
  readonly recorder: Recorder;
  readonly state: State;
  readonly scheduler: Scheduler;
  readonly recordsIntent: boolean;
  readonly inspector: Inspector;
  readonly shadow: Shadow | undefined;
  readonly requests: RequestTable;
  readonly idClaims: IdClaims;
  readonly traffic: Traffic;
  readonly sessionHosts = new SessionHosts();
  readonly roundTrips: RoundTrips;
  readonly elicitations: Elicitations;
  readonly masks: MaskMemory;
  readonly restoredValues: RestoredValues;
  readonly tagsMasks: boolean;
  private readonly catalogues: Catalogues;

  constructor(options: RelayOptions) {
    const { recorder, state, workerLimits, bufferBytes, streamLimits, recordsIntent, tagsMasks } = options;
    const cacheBytes = Math.ceil((options.cacheBytes ?? CACHE_BYTES) / 3);
    this.recorder = recorder;
    this.state = state;
    this.scheduler = new Scheduler(bufferBytes);
    this.catalogues = new Catalogues(cacheBytes);
    this.recordsIntent = recordsIntent ?? false;
    this.traffic = new Traffic(streamLimits);
    this.inspector = new Inspector(workerLimits, {
      cacheBytes,
      isShared: () => this.scheduler.organisations.size > 1,
      openStreams: () => this.traffic.size,
    });
    const { shadowTargets } = options;
    this.shadow = shadowTargets && new Shadow(shadowTargets, new ShadowInspector(this.inspector, workerLimits));
    this.requests = new RequestTable(recorder);
    this.idClaims = new IdClaims(state);
    this.roundTrips = new RoundTrips(state);
    this.elicitations = new Elicitations(state);
    this.masks = new MaskMemory(state, { processBytes: cacheBytes });
    this.restoredValues = new RestoredValues(state.sealer);
    this.tagsMasks = tagsMasks ?? true;
  }

  /** Relays between a host and a server, until the host has nothing more to say and has had all its answers. */
  start(host: Channel, route: Route, upstream: Upstream, isOwn = false): Running {
    const conversation = new Conversation(host, route, upstream, this.shareOf(route), isOwn);
    return { conversation, done: this.run(conversation, () => this.relayAll(conversation)) };
  }

  /** A conversation that `work` answers in place of a server. It is counted, watched and shut down like any other. */
  attend(host: Channel, route: Route, work: (conversation: Conversation) => Promise<void>): Running {
    const conversation = new Conversation(host, route, NO_SERVER, this.shareOf(route), false);
    return { conversation, done: this.run(conversation, () => work(conversation)) };
  }

  /** What bounds the frames that a transport reads for a route. */
  limitsFor(route: Route, stallMs?: number): FrameLimits {
    return { share: this.shareOf(route), stallMs, maxBytes: () => route.target().policy.settings.limits.messageBytes };
  }

  shareOf(route: Route): Share {
    return this.scheduler.shareOf(route.target(), route.callerKey);
  }

  /** After a reload. */
  keepOnly(targets: readonly Target[]): void {
    const inForce = targets.flatMap((target) => [target, ...(target.members ?? [])]);
    this.scheduler.keepOnly(inForce);
    this.inspector.keepOnly(inForce);
  }

  /** Whether it could inspect any caller's next message. */
  get canInspect(): boolean {
    return !this.scheduler.budget.isExhausted && !this.inspector.isBroken;
  }

  /** For a host on a pipe, which has no GET with which to ask for the server's unprompted messages. */
  listen(conversation: Conversation): Promise<void> {
    return fromHost(this, conversation, { action: "listen" }, () => {});
  }

  /** The host has closed its channel. Before 2026-07-28 that cancels nothing, if the host can resume the stream. */
  hostLeft(conversation: Conversation): void {
    if (conversation.hasLeft) return;
    conversation.hasLeft = true;
    const outcome = conversation.isResumable ? "detached" : "cancelled";
    for (const request of [...this.requests.of(conversation).values()]) this.requests.close(request, { outcome });
    // Thousands of hosts can leave at once, and closing a connection takes a while.
    void conversation.share.run(() => conversation.stop());
  }

  /** Answers each open request of a conversation with an error, and closes its channels to the server. */
  cutShort(conversation: Conversation, failure: ChannelFailure): void {
    fail(this, this.requests.of(conversation).values(), failure);
    if (conversation.awaitsServer) failWithoutRequest(this, conversation, failure);
    conversation.stop();
  }

  /** The open conversations, for `AccessWatch`. */
  holdings(): Holding[] {
    const open = this.traffic.conversations().filter(({ stopped }) => !stopped.isSet);
    return open.map((conversation) => {
      const requests = [...this.requests.of(conversation).values()];
      const listens = conversation.isListening || requests.some(({ summary }) => isSubscription(summary.method));
      const end = (failure: ChannelFailure): void => this.withdraw(conversation, failure);
      return { kind: listens ? "stream" : "call", route: conversation.route, end };
    });
  }

  /** Before 2026-07-28, a server goes on with a call whose connection has closed, so it is told to stop. */
  private withdraw(conversation: Conversation, failure: ChannelFailure): void {
    const sent = [...this.requests.of(conversation).values()].filter(({ state }) => state === "sent");
    this.cutShort(conversation, failure);
    if (conversation.route.session === undefined) return;
    for (const { summary } of sent) void this.sendOwn(conversation, cancellationOf(summary));
  }

  /** SIGKILL may follow within the grace period, so each open call is put on record now. */
  recordOpenCalls(): void {
    for (const request of this.requests.all()) {
      const isOnRecord = this.recordsIntent && request.state !== "held";
      if (request.summary.method === "tools/call" && !isOnRecord)
        this.recorder.recordIntent(request.toDecision("forwarded", false)).catch(() => {});
    }
  }

  /**
   * Refuses new requests, gives open ones `graceMs`, ends subscriptions and answers the rest with an error. Answers and
   * cancellations still pass meanwhile, since open calls may wait for them.
   */
  async drain(graceMs: number): Promise<void> {
    this.traffic.isStopping = true;
    await waitWhile(() => this.requests.all().some(({ summary }) => !isSubscription(summary.method)), graceMs);
    endSubscriptions(this, this.requests.all());
    const failure = new ChannelFailure("proxy.stopping", true);
    for (const conversation of this.traffic.conversations()) this.cutShort(conversation, failure);
    await this.inspector.close();
  }

  /** Gives hosts `flushMs` to take their last answers. */
  async close(flushMs = 0): Promise<void> {
    await this.inspector.close();
    await waitWhile(() => this.traffic.size > 0, flushMs);
    for (const conversation of this.traffic.conversations()) this.hostLeft(conversation);
    this.requests.detachServerRequests();
    await this.shadow?.inspector.close();
  }

  catalogueFor(route: Route, request: Summary | undefined): Catalogue {
    return this.catalogues.for(catalogueKeyOf(route), request?.context);
  }

  fetchList(conversation: Conversation, kind: ListKind, request: Summary | undefined): Promise<void> {
    const catalogue = this.catalogueFor(conversation.route, request);
    return listForCatalogue(catalogue, kind, request, ({ bytes }) => this.sendOwn(conversation, bytes));
  }

  sendOwn({ route, upstream }: Conversation, message: Buffer): Promise<Summary | undefined> {
    return this.sendOnce(route, upstream, message, true);
  }

  /** One message in a conversation of its own, so that a host's leaving does not end a listing that others wait for. */
  async sendOnce(route: Route, upstream: Upstream, message: Buffer, isOwn: boolean): Promise<Summary | undefined> {
    let answer: Summary | undefined;
    const host = new MemoryChannel(({ messages }) => {
      answer ??= messages?.find(({ kind, id }) => kind === "response" && id !== undefined);
      if (answer) queueMicrotask(leave);
    });
    host.write(message);
    host.incoming.end();
    const { conversation, done } = this.start(host, route, upstream, isOwn);
    const leave = (): void => this.hostLeft(conversation);
    const deadline = setTimeout(leave, LISTING_TIMEOUT_MS).unref();
    await done;
    clearTimeout(deadline);
    return answer;
  }

  private async run(conversation: Conversation, work: () => Promise<void>): Promise<void> {
    const leave = conversation.isOwn ? undefined : this.traffic.enter(conversation);
    await work();
    await conversation.finish();
    leave?.();
  }

  private async relayAll(conversation: Conversation): Promise<void> {
    const unfinished = await readInOrder(conversation.host, (packet, letNextGo) => {
      conversation.isListening ||= packet.action === "listen";
      return fromHost(this, conversation, packet, letNextGo);
    });
    for (const handling of unfinished) await handling;
  }
}

import type { LRUCache } from "lru-cache";
import type { Summary } from "../inspect/summary.js";
import { memberOf, type Target } from "../policy/policy.js";
import type { CombinedUpstreamSettings } from "../policy/settings.js";
import type { Headers } from "../protocol/mcp-headers.js";
import { ERROR_CODES, errorResponse, isStateless, resultResponse, STATELESS_VERSION } from "../protocol/protocol.js";
import { deliverOnceRecorded } from "../relay/answering.js";
import { Computing } from "../relay/computing.js";
import type { Conversation, Upstream } from "../relay/conversation.js";
import type { Relay } from "../relay/relay.js";
import type { Route } from "../relay/route.js";
import { openRequest } from "../relay/stages/opening.js";
import type { Absences } from "./absences.js";
import type { Directory } from "./directory.js";
import type { OpenCalls } from "./open-calls.js";
import type { Sessions } from "./sessions.js";
import type { CombinedSession, Presence, Visit } from "./visit.js";

/** How the caller gets to one member. */
export interface MemberAccess extends Pick<Route, "signIn" | "binding" | "seenAs" | "passedHeaders"> {
  /** The host's headers that this member may get. Absent for a host on a pipe. */
  headers?: Headers;
  /** Where the user signs in to this member, if it has its own OAuth. */
  signInUrl?: string;
}

/** Rejects with a `ChannelFailure` if the caller has no credential for the member. */
export type AccessTo = (member: Target) => Promise<MemberAccess>;

/** Gets what a member sends beside an answer. `line` is the conversation with the member. */
export type OnMessage = (frame: Buffer, summary: Summary, line: Conversation) => Promise<void> | undefined;

/** What all exchanges share. */
export interface RouterServices {
  readonly relay: Relay;
  readonly sessions: Sessions;
  /** What each member last answered to `server/discover`, for each caller and kind of host. */
  readonly discoveries: LRUCache<string, Promise<Presence>>;
  readonly directory: Directory;
  readonly absences: Absences;
  readonly openCalls: OpenCalls;
  upstreamOf(member: Target): Upstream;
  toHost(exchange: Exchange, member: string): OnMessage;
}

/** One message of a host to a combined server, or its GET or DELETE, with all that is done to answer it. */
export class Exchange implements Visit {
  /** Its conversations with members, which end when the host leaves. */
  readonly lines = new Set<Conversation>();
  session: CombinedSession | undefined;
  /** The host has cancelled it, or has left. */
  isAbandoned = false;
  hasAskedMembers = false;
  readonly #startedAt = performance.now();

  constructor(
    readonly services: RouterServices,
    readonly host: Conversation,
    readonly accessTo: AccessTo,
    readonly summary: Summary,
    /** Empty for a GET or a DELETE. */
    readonly frame: Buffer = Buffer.alloc(0),
  ) {}

  get computing(): Computing {
    return new Computing(this.services.relay.inspector, this.host, this.hasAskedMembers);
  }

  get isStateless(): boolean {
    return isStateless(this.summary.protocol);
  }

  /** Under the newest policy. A server that is no longer a combined one has no members. */
  get settings(): CombinedUpstreamSettings {
    const { upstream } = this.host.route.target();
    return upstream.kind === "combined" ? upstream : { kind: "combined", members: [], appsFrom: [], timeoutMs: 0 };
  }

  get scope(): string {
    const { target, callerKey } = this.host.route;
    return `${target().path}\n${callerKey}\n${this.session?.nonce ?? ""}\n`;
  }

  member(name: string): Target | undefined {
    return memberOf(this.host.route.target(), name);
  }

  abandon(): void {
    this.isAbandoned = true;
    for (const line of this.lines) this.services.relay.hostLeft(line);
  }

  /** A returned promise resolves when the host can take more. */
  tell(frame: Buffer, summary: Summary): Promise<void> | undefined {
    return this.host.deliver({ frame, messages: [summary] }, frame.length);
  }

  answer(result: object): void {
    const { id = "null" } = this.summary;
    const complete = this.isStateless ? { resultType: "complete", ...result } : result;
    this.answerWith(resultResponse(id, complete));
  }

  /** For an answer that the router has written. It gets an audit line of its own, under the combined server's name. */
  answerWith(frame: Buffer, errorCode?: number): void {
    const { host, summary } = this;
    const { relay } = this.services;
    const request = openRequest(relay, host, {
      summary,
      from: "host",
      isRecorded: "always",
      startedAt: this.#startedAt,
    });
    const result = errorCode === undefined ? "ok" : "error";
    relay.requests.close(request, {
      outcome: host.hasLeft ? "cancelled" : "forwarded",
      result,
      sent: this.hasAskedMembers,
    });
    deliverOnceRecorded(relay, host, { frame, messages: [{ kind: "response", id: summary.id, errorCode }] });
  }

  /** Hosts send methods that a server may lack to find out what it is, so this is an answer and no refusal. */
  answerUnknownMethod(message = "Method not found"): void {
    this.answerError({ code: ERROR_CODES.methodNotFound, message });
  }

  /** The router writes results of its own, so it can serve only the versions that it knows. */
  answerUnsupportedVersion(): void {
    const data = { supported: [STATELESS_VERSION], requested: this.summary.protocol };
    this.answerError({ code: ERROR_CODES.unsupportedVersion, message: "Unsupported protocol version", data });
  }

  private answerError(error: { code: number; message: string; data?: object }): void {
    this.answerWith(errorResponse(this.summary.id, error), error.code);
  }
}

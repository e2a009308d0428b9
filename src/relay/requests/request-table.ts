import { LRUCache } from "lru-cache";
import { shortKey } from "../../catalogue/short-key.js";
import type { JudgedFinding } from "../../findings/finding.js";
import type { Summary } from "../../inspect/summary.js";
import type { Decision, Outcome, Recorder } from "../../record/decision.js";
import { lossyId } from "../../wire/envelope.js";
import { Roster } from "../../wire/roster.js";
import type { Conversation } from "../conversation.js";
import { type Route, scopeOf } from "../route.js";
import { type Opening, type OpenRequest, type Owed, TableEntry } from "./open-request.js";
import { UnsettledIds } from "./unsettled-ids.js";

export interface Ending {
  outcome: Outcome;
  result?: Decision["result"];
  finding?: JudgedFinding;
  serverStatus?: Decision["serverStatus"];
  isServerError?: boolean;
  /** Set when the state does not tell: a connection that could not be made has sent nothing. */
  sent?: boolean;
}

const MAX_LATE_FOR_A_LINK = 1000;
const ANSWER_WAIT_MS = 30 * 60_000;
const SERVER_REQUEST_BYTES = 16 * 1024 * 1024;

/**
 * Owns every open request. Each ending goes through `close`, which succeeds once, and only the caller for whom it
 * succeeds may answer the request. That is why a request has one answer and one audit line.
 */
export class RequestTable {
  private readonly fromHosts = new Roster<OpenRequest>();
  /** Requests whose ids a server could take for the same, by `idKey`, oldest first. */
  private readonly byIdKey = new Map<string, TableEntry[]>();
  /** The `idKey`s of closed requests that the server may still answer. */
  private readonly unsettledIds = new UnsettledIds();
  /** Servers' requests. The host may answer one through another replica, so each expires by itself. */
  private readonly fromServers = new LRUCache<string, TableEntry>({
    max: 10_000,
    maxSize: SERVER_REQUEST_BYTES,
    ttl: ANSWER_WAIT_MS,
    ttlAutopurge: true,
    disposeAfter: (request) => this.close(request, { outcome: "detached" }),
  });

  constructor(private readonly recorder: Pick<Recorder, "record" | "recordShadow">) {}

  /** A new entry, in the state `held`. Until it is tracked, no answer or cancellation finds it. */
  open(opening: Opening, client: string | undefined): OpenRequest {
    return new TableEntry(opening, client);
  }

  /**
   * A server sends an answer to the newest stream that used its id. A host that used an id twice could have one tool's
   * result checked under another tool's exceptions, so neither answer is attributed to a tool.
   */
  trackFromHost(opened: OpenRequest, conversation: Conversation, id: string): void {
    const request = opened as TableEntry;
    const key = idKey(conversation, id);
    const alike = this.byIdKey.get(key);
    if (alike?.[0]) alike[0].isAttributable = false;
    if (alike || (idsOutlast(conversation) && this.unsettledIds.has(key, conversation.route)))
      request.isAttributable = false;
    if (alike) alike.push(request);
    else this.byIdKey.set(key, [request]);
    request.idKey = key;
    request.rosterEntry = this.fromHosts.add(request);
    conversation.openRequests.set(id, request);
  }

  /** `bytes` is about how much of the server's text it keeps. Returns false if that is too much. */
  trackFromServer(opened: OpenRequest, id: string, bytes: number): boolean {
    if (bytes > SERVER_REQUEST_BYTES) return false;
    this.fromServers.set(serverKey(opened.opening.route, id), opened as TableEntry, { size: bytes });
    return true;
  }

  markSent(opened: OpenRequest, link?: Owed): void {
    const request = opened as TableEntry;
    request.state = "sent";
    const { id, progressToken } = request.summary;
    if (link === undefined || id === undefined) return;
    request.link = link;
    // With the id in use again, an answer can no longer be told to be the earlier request's.
    link.late?.delete(id);
    link.awaited.set(id, request);
    if (progressToken !== undefined)
      link.byProgressToken = (link.byProgressToken ?? new Map()).set(progressToken, request);
  }

  markAnswered(opened: OpenRequest, answer: Summary): void {
    const request = opened as TableEntry;
    this.unlink(request);
    request.state = "answered";
    request.answer = answer;
    request.answeredOrClosed.set();
  }

  /** The one exit. Returns false if the request has been closed already. */
  close(opened: OpenRequest, ending: Ending): boolean {
    const { outcome, finding, sent = opened.state !== "held" } = ending;
    const request = opened as TableEntry;
    if (request.state === "closed") return false;
    const mayStillBeAnswered = sent && request.state === "sent";
    request.state = "closed";
    request.outcome = outcome;
    if (finding) request.noteFinding(finding);
    this.untrack(request, mayStillBeAnswered);
    if (request.needsRecord) this.recorder.record(request.toDecision(outcome, sent, ending));
    // An answer waits for its audit line, so the line cannot wait for the shadow.
    void request.shadow?.pending?.then(() => {
      if (request.needsRecord) this.recorder.recordShadow(request.toDecision(outcome, sent, { result: ending.result }));
    });
    request.answeredOrClosed.set();
    request.closed.set();
    return true;
  }

  of(conversation: Conversation): ReadonlyMap<string, OpenRequest> {
    return conversation.openRequests as ReadonlyMap<string, OpenRequest>;
  }

  /** Every host's open requests. */
  all(): OpenRequest[] {
    return this.fromHosts.items();
  }

  /** The open request with this id: in the conversation, or else in another of the same session. */
  hostRequest(conversation: Conversation, id: string): OpenRequest | undefined {
    const own = this.of(conversation).get(id);
    if (own || conversation.route.session === undefined) return own;
    return this.byIdKey.get(idKey(conversation, id))?.findLast(({ summary }) => summary.id === id);
  }

  /** The requests that servers have sent and hosts have not answered. */
  serverRequests(): OpenRequest[] {
    return [...this.fromServers.values()];
  }

  serverRequest(route: Route, id: string | undefined): OpenRequest | undefined {
    return id === undefined ? undefined : this.fromServers.get(serverKey(route, id));
  }

  /** At shutdown: records the servers' requests that no host has answered. */
  detachServerRequests(): void {
    this.fromServers.clear();
  }

  private untrack(request: TableEntry, mayStillBeAnswered: boolean): void {
    const { link, opening } = request;
    const { id } = request.summary;
    if (id === undefined) return;
    if (opening.from === "server" && this.serverRequest(opening.route, id) === request)
      this.fromServers.delete(serverKey(opening.route, id));
    const { idKey: key, rosterEntry } = request;
    if (key === undefined || !rosterEntry || !opening.conversation) return;
    this.unlink(request);
    this.fromHosts.remove(rosterEntry);
    opening.conversation.openRequests.delete(id);
    // Emptied first, for the reason that `Roster` gives.
    const alike = this.byIdKey.get(key) ?? [];
    alike.splice(alike.indexOf(request), 1);
    if (alike.length === 0) this.byIdKey.delete(key);
    if (idsOutlast(opening.conversation) && (mayStillBeAnswered || !request.isAttributable))
      this.unsettledIds.add(key, opening.route);
    if (link === undefined || !mayStillBeAnswered) return;
    link.late = (link.late ?? new Map()).set(id, request);
    if (link.late.size > MAX_LATE_FOR_A_LINK) link.late.delete(link.late.keys().next().value as string);
  }

  private unlink(request: TableEntry): void {
    const { link } = request;
    const { id = "", progressToken = "" } = request.summary;
    if (link?.awaited.get(id) === request) link.awaited.delete(id);
    if (link?.byProgressToken?.get(progressToken) === request) link.byProgressToken.delete(progressToken);
  }
}

/** Whether an id can be used again after its request: a stateless HTTP request shares its ids with no other. */
function idsOutlast({ route, host }: Conversation): boolean {
  return route.session !== undefined || host.kind === "pipe";
}

/** An id means something within a session or, without one, within its conversation. */
function idKey({ id: conversation, route }: Conversation, id: string): string {
  return shortKey(`${route.session === undefined ? conversation : scopeOf(route)}\n${lossyId(id)}`);
}

function serverKey(route: Route, id: string): string {
  return shortKey(scopeOf(route) + id);
}

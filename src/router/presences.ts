import { resultResponse } from "../protocol/protocol.js";
import { ChannelFailure } from "../relay/channel.js";
import { itemsAt, type Json, type JsonObject, objectAt, stringAt } from "../wire/json.js";
import { ROUTED_CAPABILITIES } from "./capabilities.js";
import type { Exchange } from "./exchange.js";
import { type Outgoing, type Reply, sendToMember, tooSlow } from "./member-line.js";
import { answerIn, errorIn, ownNotification, ownRequest } from "./own-requests.js";
import { audienceKey, type CombinedSession, type Presence } from "./visit.js";

// Opens and renews what the router has agreed with each member: a session or, from 2026-07-28 on, a discovery.

/** A handshake goes on after the host has stopped waiting for it, or a member that starts slowly would never join. */
const HANDSHAKE_MS = 120_000;
/** What the router reads of a member's handshake. */
const GREETED_WITH = ["protocolVersion", "supportedVersions", "capabilities", "instructions"];

/** A member's presence, with the result of its handshake. */
export interface Greeted extends Presence {
  result: JsonObject;
}

/** Rejects with the reason why the member has to be left out. */
export function presenceOf(exchange: Exchange, member: string): Presence | Promise<Presence> {
  const { session } = exchange;
  if (session) return session.joined.get(member) ?? inTime(exchange, join(exchange, session, member));
  if (!exchange.isStateless) return {};
  return inTime(
    exchange,
    exchange.services.discoveries.get(audienceKey(exchange, member)) ?? discover(exchange, member).presence,
  );
}

/** For the host's own `initialize` or `server/discover`. */
export function greet(exchange: Exchange, member: string): Promise<Greeted> {
  const { session } = exchange;
  if (!session) return inTime(exchange, discover(exchange, member).greeted);
  const greeted = initialize(exchange, session, member);
  const joining = track(session, member, greeted.then(withoutResult));
  return inTime(
    exchange,
    Promise.all([greeted, joining]).then(([first]) => first),
  ).catch((failure) => {
    // The session's id goes out without this member.
    joining.then((presence) => exchange.services.sessions.share(exchange, member, presence)).catch(() => {});
    throw failure;
  });
}

/** Sends a packet in the member's session, and once more in a new one if the member has forgotten that. */
export async function sendInSession(exchange: Exchange, member: string, outgoing: Outgoing): Promise<Reply> {
  const { session } = exchange;
  const presence = session ? await presenceOf(exchange, member) : {};
  const reply = await sendToMember(exchange, member, presence, outgoing);
  if (!(await dropIfLost(exchange, member, presence, reply)) || !session) return reply;
  const renewed = await inTime(exchange, join(exchange, session, member, presence));
  return sendToMember(exchange, member, renewed, outgoing);
}

/** The specification has 404 for a session that is gone. Many servers answer 400, and some give 404 to any GET. */
export async function dropIfLost(
  exchange: Exchange,
  member: string,
  presence: Presence,
  reply: Reply,
): Promise<boolean> {
  if (presence.session === undefined || !isTurnedAway(reply)) return false;
  const ping = { ...ownRequest(exchange, "ping"), limitMs: exchange.settings.timeoutMs };
  if (!reply.failure && !isTurnedAway(await sendToMember(exchange, member, presence, ping))) return false;
  if (exchange.session?.joined.get(member) === presence) exchange.session.joined.delete(member);
  return true;
}

function join(exchange: Exchange, session: CombinedSession, member: string, lost?: Presence): Promise<Presence> {
  const { sessions } = exchange.services;
  const adoptOrGreet = async (): Promise<Presence> => {
    const shared = await sessions.shared(exchange, member);
    if (shared && (lost === undefined || shared.session !== lost.session)) return shared;
    const presence = withoutResult(await initialize(exchange, session, member));
    await sessions.share(exchange, member, presence);
    return presence;
  };
  const joined = session.joined.get(member);
  return joined ? Promise.resolve(joined) : (session.joining.get(member) ?? track(session, member, adoptOrGreet()));
}

function discover(exchange: Exchange, member: string): { greeted: Promise<Greeted>; presence: Promise<Presence> } {
  const key = audienceKey(exchange, member);
  const greeted = handshake(exchange, member, ownRequest(exchange, "server/discover")).then((found) => {
    if (!itemsAt(found.result, "supportedVersions").includes(exchange.summary.protocol ?? "")) throw otherVersion();
    return found;
  });
  const presence = greeted.then(withoutResult);
  exchange.services.discoveries.set(key, presence);
  presence.catch(({ code }) => code === "combine.other_version" || exchange.services.discoveries.delete(key));
  return { greeted, presence };
}

function track(session: CombinedSession, member: string, joining: Promise<Presence>): Promise<Presence> {
  const tracked = joining
    .then((presence) => session.joined.set(member, presence) && presence)
    .finally(() => session.joining.delete(member));
  session.joining.set(member, tracked);
  return tracked;
}

async function initialize(exchange: Exchange, { greeting }: CombinedSession, member: string): Promise<Greeted> {
  const greeted = await handshake(exchange, member, ownRequest(exchange, "initialize", greeting));
  const protocol = stringAt(greeted.result, "protocolVersion") ?? "";
  // A host can read an older version's messages, since each version adds to the one before. It cannot read a newer one's.
  if (!/^\d{4}-\d\d-\d\d$/.test(protocol) || protocol > (stringAt(greeting, "protocolVersion") ?? "")) {
    await sendToMember(exchange, member, greeted, { action: "end-session", outlivesHost: true, limitMs: HANDSHAKE_MS });
    throw otherVersion();
  }
  const presence = { ...greeted, protocol };
  const initialized = { ...ownNotification("notifications/initialized"), outlivesHost: true, limitMs: HANDSHAKE_MS };
  await sendToMember(exchange, member, presence, initialized);
  return presence;
}

async function handshake(exchange: Exchange, member: string, request: Outgoing): Promise<Greeted> {
  const reply = await sendToMember(
    exchange,
    member,
    {},
    {
      ...request,
      outlivesHost: true,
      limitMs: HANDSHAKE_MS,
      // A server may ping before it answers, and the host has no session yet in which to answer that.
      onMessage: (_frame, { method, id }, line) =>
        void (method === "ping" && id && exchange.services.relay.sendOwn(line, resultResponse(id, {}))),
    },
  );
  // 2026-07-28, Streamable HTTP, "Backward Compatibility". To `initialize`, a 404 or 405 means a wrong URL.
  const statusesOfOtherEra = request.method === "initialize" ? [400] : [400, 404, 405];
  if (reply.isFromServer && statusesOfOtherEra.includes(reply.status ?? 200)) throw otherVersion();
  const answer = answerIn(reply);
  const paths = GREETED_WITH.map((key) => ["result", key]);
  const values = await exchange.computing.valuesIn(answer, ...paths);
  if (values.every((value) => value === undefined))
    throw isOfOtherEra(request, await errorIn(exchange, answer)) ? otherVersion() : memberFailed();
  const result: JsonObject = Object.fromEntries(GREETED_WITH.map((key, index) => [key, values[index]]));
  const capabilities = objectAt(result, "capabilities") ?? {};
  const declared = { ...capabilities, ...objectAt(capabilities, "extensions") };
  return {
    result,
    session: reply.session,
    offers: ROUTED_CAPABILITIES.filter((name) => declared[name]),
  };
}

/** An older server answers `server/discover` with any error that it likes. */
function isOfOtherEra({ method }: Outgoing, { code, refusal }: { code?: Json; refusal?: Json }): boolean {
  return !refusal && (method === "server/discover" || [-32601, -32602, -32022].includes(code as number));
}

function withoutResult({ session, protocol, offers }: Greeted): Presence {
  return { session, protocol, offers };
}

function isTurnedAway({ failure, status, isFromServer }: Reply): boolean {
  return failure
    ? failure.code === "http.session_unknown"
    : isFromServer === true && (status === 404 || status === 400);
}

function otherVersion(): ChannelFailure {
  return new ChannelFailure("combine.other_version", false);
}

export function memberFailed(): ChannelFailure {
  return new ChannelFailure("combine.member_failed", false);
}

/** Whatever goes wrong in a handshake, the host's own request has not been sent. */
export async function inTime<Value>({ settings }: Exchange, pending: Promise<Value>): Promise<Value> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(tooSlow()), settings.timeoutMs);
  });
  try {
    return await Promise.race([pending, late]);
  } catch (error) {
    throw error instanceof ChannelFailure ? new ChannelFailure(error.code, false, error.detail) : error;
  } finally {
    clearTimeout(timer);
  }
}

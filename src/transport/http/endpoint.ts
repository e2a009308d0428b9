import { createHash } from "node:crypto";
import { once } from "node:events";
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import type { Admitted, Gate } from "../../auth/callers/gate.js";
import { following, type Target, type Targets } from "../../policy/policy.js";
import { speaksStreamableHttp } from "../../policy/settings.js";
import { type Headers, mediaType } from "../../protocol/mcp-headers.js";
import type { Packet } from "../../relay/channel.js";
import type { Upstream } from "../../relay/conversation.js";
import { passedHeadersIn } from "../../relay/http/passed-headers.js";
import { headersForServer } from "../../relay/http/request-headers.js";
import { unsealCookies } from "../../relay/http/session-cookies.js";
import type { Relay } from "../../relay/relay.js";
import type { Route } from "../../relay/route.js";
import type { MemberAccess } from "../../router/exchange.js";
import type { Router } from "../../router/router.js";
import { endOfTurn } from "../../wire/turn.js";
import { HttpChannel } from "./http-channel.js";
import { type HttpRefusal, refuseHttp } from "./http-refusal.js";
import { readBody } from "./request-body.js";
import { TerminatingChannel } from "./terminating-channel.js";

export interface EndpointOptions {
  targets: Targets;
  gate: Gate;
  relay: Relay;
  router: Router;
  upstreams: { for(target: Target): Upstream };
  /** Without a last slash. */
  publicBase(): string;
  bodyTimeoutMs: number;
  /** False beyond loopback, unless the operator says otherwise. A reload must not open a server to the network. */
  allowsAnonymous: boolean;
}

const ACTIONS = { POST: undefined, GET: "listen", DELETE: "end-session" } as const;
const ANONYMOUS_REFUSED = "This server has no auth, and Sallyport listens beyond loopback without --allow-anonymous.";

/** An MCP endpoint. It finds the server, authenticates the caller, reads the body, and starts a conversation. */
export async function serveEndpoint(
  options: EndpointOptions,
  path: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  // A pipelined request waits for its turn. Until then, its response would not learn that the host has gone.
  if (!response.socket) await once(response, "socket");
  await endOfTurn();
  const { targets, relay } = options;
  const found = targets.find(path);
  let user: string | undefined;
  const refuse = (refusal: HttpRefusal): void =>
    refuseHttp(response, relay.recorder, {
      target: typeof found === "object" ? found : undefined,
      user,
      ...refusal,
    });
  if (typeof found !== "object") return refuse({ code: found ? "policy.unavailable" : "http.not_found" });

  const { method } = request;
  if (!isMcpMethod(method))
    return refuse({ code: "http.bad_request", status: 405, headers: { allow: "POST, GET, DELETE" } });
  if (!found.auth && !options.allowsAnonymous) return refuse({ code: "policy.unavailable", detail: ANONYMOUS_REFUSED });
  const admission = await options.gate.authenticate(found, request.headers);
  // A credential for the server as it was must not go to the address that a reload has just given it.
  if (targets.find(path) !== found) return serveEndpoint(options, path, request, response);
  if (!admission.admitted) {
    const { code, status, detail, challenge } = admission;
    user = admission.user;
    return refuse({ code, status, detail, headers: challenge ? { "www-authenticate": challenge } : {} });
  }
  user = admission.caller.id;

  const headers = headersForServer(request.headers, found.policy);
  if (!unbind(headers, admission)) return refuse({ code: "message.foreign_id", status: 404 });
  if (method !== "POST" && !relay.recorder.healthy) return refuse({ code: "audit.unavailable" });
  if (method === "POST" && mediaType(request.headers["content-type"]) !== "application/json")
    return refuse({ code: "http.bad_request", status: 415 });

  const route = routeFor(options, found, admission, headers, request.headers.authorization);
  route.passedHeaders = passedHeadersIn(request.headers, found);
  if (found.members) route.seenAs = seenByMembersAs(found.members, admission, request.headers);
  unsealCookies(relay.state.signer, route);
  if (route.session !== undefined) headers["mcp-session-id"] = route.session;
  const isAnsweredHere = !speaksStreamableHttp(found.upstream);
  if (isAnsweredHere && method !== "POST" && route.session === undefined)
    return void response.writeHead(405, { allow: "POST", "content-length": 0 }).end();
  const upstream = found.members ? undefined : options.upstreams.for(found);
  const limits = relay.limitsFor(route);
  const { share } = limits;
  const body = method === "POST" ? await readBody(request, limits, options.bodyTimeoutMs) : null;
  if (typeof body === "string") return refuse({ code: body });
  if (body === undefined || response.destroyed) return;
  // A body can take long to arrive, and a reload meanwhile may have ended the caller's access.
  const objection = admission.standing.objection(route.target(), options.bodyTimeoutMs);
  if (objection) return refuse({ code: objection.code, detail: objection.detail, ...objection.http });
  if (!targets.find(path)) return refuse({ code: "http.not_found" });
  const obstacle = relay.traffic.obstacleToEntering(route, method === "GET");
  if (obstacle) return refuse({ code: obstacle });

  const packet: Packet = { frame: body ?? undefined, action: ACTIONS[method], http: { headers } };
  const host = isAnsweredHere
    ? new TerminatingChannel(packet, response, share, route)
    : new HttpChannel(packet, response, share);
  const { conversation, done } = upstream
    ? relay.start(host, route, upstream)
    : options.router.start(host, route, packet, (member) => accessTo(member, admission, request.headers));
  response.on("close", () => relay.hostLeft(conversation));
  share.hold(body?.length ?? 0);
  await done;
  share.release(body?.length ?? 0);
}

function isMcpMethod(method = ""): method is keyof typeof ACTIONS {
  return Object.hasOwn(ACTIONS, method);
}

/** Gives the session and event ids back the values that the server made. False if one was not this caller's. */
function unbind(headers: Headers, { binding }: Admitted): boolean {
  if (!binding) return true;
  for (const [name, kind] of [
    ["mcp-session-id", "session"],
    ["last-event-id", "event"],
  ] as const) {
    const wrapped = headers[name];
    if (wrapped === undefined) continue;
    const original = binding.unwrap(kind, wrapped);
    if (original === undefined) return false;
    headers[name] = original;
  }
  return true;
}

function routeFor(
  { targets, publicBase }: EndpointOptions,
  found: Target,
  admission: Admitted,
  headers: Headers,
  authorization: string | undefined,
): Route {
  return {
    target: following(targets, found),
    caller: admission.caller,
    callerKey: admission.callerKey,
    binding: admission.binding,
    standing: admission.standing,
    publicUrl: publicBase() + found.path,
    signIn: admission,
    credentials: found.credentials,
    seenAs: admission.credential && seenAs(admission, authorization),
    session: headers["mcp-session-id"],
    protocol: headers["mcp-protocol-version"],
  };
}

/** Without auth, a forwarded Authorization is all that tells callers apart. */
function seenAs({ callerKey }: Admitted, authorization = ""): string {
  return callerKey || createHash("sha256").update(authorization).digest("base64");
}

/** All that the members of a combined server may tell this caller from others by. */
function seenByMembersAs(members: readonly Target[], admission: Admitted, headers: IncomingHttpHeaders): string {
  const passed = members.flatMap((member) => passedHeadersIn(headers, member) ?? []);
  return seenAs(admission, headers.authorization) + JSON.stringify(passed);
}

/** What this request would have had at the URL of one member of a combined server. */
async function accessTo(member: Target, admission: Admitted, headers: IncomingHttpHeaders): Promise<MemberAccess> {
  const signIn = await admission.toMember(member);
  return {
    signIn,
    binding: signIn.binding,
    signInUrl: signIn.signInUrl,
    seenAs: signIn.credential && seenAs(admission, headers.authorization),
    headers: headersForServer(headers, member.policy),
    passedHeaders: passedHeadersIn(headers, member),
  };
}

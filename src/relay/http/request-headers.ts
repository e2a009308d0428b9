import type { IncomingHttpHeaders } from "node:http";
import { maskText } from "../../checks/secrets/index.js";
import type { FindingCode } from "../../findings/codes.js";
import { refusing } from "../../findings/finding.js";
import { requestOf, type Summary } from "../../inspect/summary.js";
import type { Policy, Target } from "../../policy/policy.js";
import { speaksStreamableHttp } from "../../policy/settings.js";
import {
  decodeHeaderValue,
  type Headers,
  nameParameter,
  PARAM_PREFIX,
  PROTOCOL_HEADERS,
} from "../../protocol/mcp-headers.js";
import { isStateless } from "../../protocol/protocol.js";
import type { Step, Transit } from "../transit.js";
import { mirroring } from "./mirroring.js";

const KNOWN_VERSION = /^\d{4}-\d\d-\d\d$/;
const COURTESY_HEADERS = new Set(["accept-language", "traceparent", "tracestate", "user-agent"]);

/** An allowlist: a host's Authorization and cookies are for Sallyport, and its Host and Origin are checked here. */
export function headersForServer(incoming: IncomingHttpHeaders, policy: Policy): Headers {
  const headers: Headers = {};
  const masks = masksArguments(policy);
  for (const name in incoming) {
    const value = incoming[name];
    if (typeof value !== "string") continue;
    if (PROTOCOL_HEADERS.has(name) || name.startsWith(PARAM_PREFIX)) headers[name] = value;
    else if (COURTESY_HEADERS.has(name) && !(masks && maskText(value, { policy }) !== value)) headers[name] = value;
  }
  return headers;
}

function masksArguments({ settings: { secrets, mode }, floor }: Policy): boolean {
  const isEnforced =
    (secrets.mode ?? mode) === "enforce" && (secrets.arguments === "redact" || secrets.arguments === "block");
  return isEnforced || (floor !== undefined && masksArguments(floor));
}

export function checkHeaders({ packet: { http }, conversation, summary, verdict }: Transit): Step {
  if (!http || verdict.isUnread) return undefined;
  const code = headerFault(http.headers, summary, conversation.route.target());
  return code && { refuse: refusing(code) };
}

export function headerFault(headers: Headers, summary: Summary, { upstream }: Target): FindingCode | undefined {
  if (contradictsBody(headers, summary)) return "http.header_mismatch";
  return speaksStreamableHttp(upstream) ? undefined : validateAsServer(headers, summary);
}

/** Where no server sees the headers, Sallyport does what 2026-07-28 asks of an HTTP server ("Server Validation"). */
function validateAsServer(headers: Headers, request: Summary): FindingCode | undefined {
  const version = headers["mcp-protocol-version"];
  if (request.kind !== "request") return undefined;
  if (version !== undefined && "mcp-session-id" in headers && !KNOWN_VERSION.test(version))
    return "http.header_mismatch";
  if (!isStateless(version) && !request.context) return undefined;
  const lacksName = request.routingName !== undefined && headers["mcp-name"] === undefined;
  const lacksHeader = isStateless(version) && (lacksName || headers["mcp-method"] === undefined);
  if (lacksHeader || version !== (request.protocol ?? version)) return "http.header_mismatch";
  // The process would take it for a 2025-era request, and might stay in that era.
  const lacksMeta = request.protocol === undefined || request.canElicit === undefined;
  return isStateless(version) && lacksMeta ? "http.missing_meta" : undefined;
}

/**
 * From 2026-07-28 on, headers repeat parts of the body. They are derived for a host that sends none, and brought up to
 * date after an edit, so that no header still carries a value that was masked.
 */
export function mirrorHeaders(transit: Transit): Step | Promise<Step> {
  const { services, conversation, packet, summary, verdict } = transit;
  const { route } = conversation;
  const { policy, upstream } = route.target();
  const given = packet.http?.headers;
  const isEdited = verdict.edited !== undefined || transit.edits.length > 0;
  if (!speaksStreamableHttp(upstream)) return undefined;
  const isNeeded = given
    ? (isEdited && "mcp-name" in given) || hasUnreadParameter(given, isEdited, policy)
    : !transit.isInBatch && isStateless(summary.protocol ?? route.protocol);
  if (!isNeeded) return undefined;

  const catalogue = services.catalogueFor(route, summary);
  const mirror = async (): Promise<undefined> => {
    const { method, protocol } = summary;
    const tool = catalogue.known(requestOf(summary)).definitions.at(-1);
    const headers = await transit.computing.run(mirroring, transit.outgoing(), { method, protocol }, tool, given);
    packet.http = Object.assign(packet.http ?? {}, { headers });
  };
  const needsTool = summary.method === "tools/call" && (!given || hasUnreadParameter(given, true, policy));
  if (!needsTool || catalogue.isWhole("tools")) return mirror();
  return { wait: services.fetchList(conversation, "tools", summary).then(mirror) };
}

/** The policy reads the body, while a router behind Sallyport may read only the headers. */
function contradictsBody(headers: Headers, { kind, method, routingName }: Summary): boolean {
  if (kind === "response") return false;
  const name = nameParameter(method) && headers["mcp-name"];
  return (
    (headers["mcp-method"] ?? method) !== method || (name !== undefined && decodeHeaderValue(name) !== routingName)
  );
}

/** Whether a header would carry to the server what the checks did not see in the body, or took out of it. */
function hasUnreadParameter(headers: Headers, isEdited: boolean, policy: Policy): boolean {
  for (const name in headers) {
    if (!name.startsWith(PARAM_PREFIX)) continue;
    const value = decodeHeaderValue(headers[name] as string);
    if (isEdited || (masksArguments(policy) && maskText(value, { policy }) !== value)) return true;
  }
  return false;
}

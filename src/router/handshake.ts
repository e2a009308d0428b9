import { randomUUID } from "node:crypto";
import { prefixOf } from "../policy/combined-names.js";
import { META } from "../protocol/protocol.js";
import { ChannelFailure } from "../relay/channel.js";
import { packageVersion } from "../runtime/package-files.js";
import { type JsonObject, objectAt, stringAt } from "../wire/json.js";
import { joinCapabilities } from "./capabilities.js";
import type { Exchange } from "./exchange.js";
import { askEach, type Gathered } from "./gathering.js";
import { sendToMember } from "./member-line.js";
import { type Greeted, greet } from "./presences.js";
import { encodeSessionId } from "./session-id.js";
import type { CombinedSession, Presence } from "./visit.js";

const NEWEST_WITH_SESSIONS = "2025-11-25";

export async function initialize(exchange: Exchange): Promise<object> {
  const { route } = exchange.host;
  const { sessions } = exchange.services;
  const [params] = await exchange.computing.valuesIn(exchange.frame, ["params"]);
  const greeting = greetingIn(objectAt(params) ?? {});
  const session: CombinedSession = { nonce: randomUUID(), greeting, joined: new Map(), joining: new Map() };
  if (!encodeSessionId(session))
    throw new ChannelFailure("http.bad_request", false, "The host's capabilities are too long.");
  exchange.session = session;
  const greeted = await greetAll(exchange);
  if (speaksNone(greeted))
    throw new ChannelFailure("combine.other_version", false, "No member speaks this version of MCP.");

  const { id, unfitted } = encodeSessionId(session) as NonNullable<ReturnType<typeof encodeSessionId>>;
  await Promise.all(unfitted.map((member) => sessions.share(exchange, member, session.joined.get(member) ?? {})));
  route.session = id;
  sessions.remember(route, session);
  const versions = [...greeted.answers.values()].flatMap(({ protocol }) => protocol ?? []);
  const protocolVersion = greeted.leftOut.size > 0 ? greeting.protocolVersion : versions.sort().at(-1);
  return { protocolVersion, serverInfo: serverInfoOf(exchange), ...describe(greeted) };
}

/** Undefined if the members are all of the earlier era. The host then falls back to `initialize`. */
export async function discover(exchange: Exchange): Promise<object | undefined> {
  const greeted = await greetAll(exchange);
  if (speaksNone(greeted)) return undefined;
  const supportedVersions = [exchange.summary.protocol];
  const meta = { [META.serverInfo]: serverInfoOf(exchange) };
  return { supportedVersions, ...describe(greeted), ttlMs: 0, cacheScope: "private", _meta: meta };
}

export async function endSession(exchange: Exchange, session: CombinedSession): Promise<void> {
  const { sessions } = exchange.services;
  const { members, timeoutMs: limitMs } = exchange.settings;
  const shared = await Promise.all(members.map((member) => sessions.shared(exchange, member)));
  await sessions.end(exchange);
  const end = async (member: string, presence: Presence | undefined): Promise<void> => {
    if (presence?.session)
      await sendToMember(exchange, member, presence, { action: "end-session", outlivesHost: true, limitMs });
  };
  for (const [member, joining] of session.joining) joining.then((presence) => end(member, presence)).catch(() => {});
  await Promise.all(
    members.flatMap((member, index) => {
      // Two replicas may each have opened a session with the member.
      const [own, other] = [session.joined.get(member), shared[index]];
      return [end(member, own), other?.session !== own?.session && end(member, other)];
    }),
  );
}

/**
 * What members are told of the host. They are not told that it runs tasks: its tasks would be one pool to all of them,
 * and each could read the others' results.
 */
function greetingIn(params: JsonObject): JsonObject {
  const { tasks, ...capabilities } = objectAt(params, "capabilities") ?? {};
  const { icons, description, ...clientInfo } = objectAt(params, "clientInfo") ?? {};
  const asked = stringAt(params, "protocolVersion") ?? NEWEST_WITH_SESSIONS;
  return { protocolVersion: asked < NEWEST_WITH_SESSIONS ? asked : NEWEST_WITH_SESSIONS, capabilities, clientInfo };
}

function greetAll(exchange: Exchange): Promise<Gathered<Greeted>> {
  return askEach(exchange, exchange.settings.members, "tools/list", (member) => greet(exchange, member));
}

function speaksNone({ answers, leftOut }: Gathered<Greeted>): boolean {
  return answers.size === 0 && [...leftOut.values()].some(({ code }) => code === "combine.other_version");
}

function serverInfoOf({ host }: Exchange): JsonObject {
  return { name: host.route.target().server, version: packageVersion() };
}

function describe({ answers, leftOut }: Gathered<Greeted>): object {
  const declared = [...answers.values()].map(({ result }) => objectAt(result, "capabilities") ?? {});
  const sections = [...answers].flatMap(([member, { result }]) => {
    const text = stringAt(result, "instructions")?.trim();
    const lead = `The names of its tools and prompts begin with ${prefixOf(member)}.`;
    // As a quotation, it cannot start a section under another member's name.
    return text ? `# ${member}\n\n${lead}\n\n> ${text.replace(/\r\n?|[\n\u2028\u2029]/g, "$&> ")}` : [];
  });
  return {
    capabilities: joinCapabilities(declared, leftOut.size > 0),
    instructions: sections.join("\n\n") || undefined,
  };
}

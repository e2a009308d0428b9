import { cancellationOf } from "../protocol/protocol.js";
import { ChannelFailure } from "../relay/channel.js";
import type { JsonPath } from "../wire/json.js";
import { capabilityFor } from "./capabilities.js";
import { untagTasks } from "./destination.js";
import type { Exchange } from "./exchange.js";
import { type Outgoing, sendToMember } from "./member-line.js";
import { untaggedId } from "./tags.js";

// What a host sends that gets no answer from any one member: notifications, answers to members, and the log's level.

/** Members are sent this as they join. Task notifications are about the host's own tasks, which members are not offered. */
const NOT_PASSED_ON = ["notifications/initialized", "notifications/tasks/status"];

export async function forwardNotification(exchange: Exchange): Promise<void> {
  const { method = "", cancels, progressOf } = exchange.summary;
  if (cancels !== undefined) return forwardCancellation(exchange, cancels);
  if (method === "notifications/progress") return forwardByTag(exchange, progressOf, ["params", "progressToken"]);
  // A server may act on `tools/call` without an id too, and only one member may get that.
  if (method.startsWith("notifications/") && !NOT_PASSED_ON.includes(method))
    await sendToJoined(exchange, exchange.settings.members, { frame: exchange.frame, method });
}

export function forwardAnswer(exchange: Exchange): Promise<void> {
  return forwardByTag(exchange, exchange.summary.id, ["id"]);
}

export async function setLogLevel(exchange: Exchange): Promise<void> {
  const { id, method = "" } = exchange.summary;
  const logs = (member: string): boolean =>
    exchange.session?.joined.get(member)?.offers?.includes(capabilityFor(method)) === true;
  await sendToJoined(exchange, exchange.settings.members.filter(logs), { frame: exchange.frame, id, method });
  exchange.answer({});
}

async function forwardByTag(exchange: Exchange, tag: string | undefined, path: JsonPath): Promise<void> {
  const found = untaggedId(tag);
  if (!found || !exchange.member(found.member))
    throw new ChannelFailure("http.bad_request", false, "No member has sent a request with this id or token.");
  const frame = await exchange.computing.edit(exchange.frame, [
    { op: "write", path, text: found.value },
    ...untagTasks(exchange, found.member),
  ]);
  await sendToJoined(exchange, [found.member], { frame, method: exchange.summary.method });
}

async function forwardCancellation(exchange: Exchange, id: string): Promise<void> {
  const { frame, session, summary, settings, services } = exchange;
  // Without a session, only a host on a pipe can say whose request it means.
  const call = session || exchange.host.route.isLocal ? services.openCalls.withId(exchange, id) : undefined;
  if (call && !session) return call.cancel();
  // The request may be open on another replica. The members that lack it ignore its id, and are not told the reason.
  await sendToJoined(exchange, call?.members ?? settings.members, {
    frame: call ? frame : cancellationOf({ id }),
    method: summary.method,
  });
  call?.cancel();
}

async function sendToJoined(exchange: Exchange, members: readonly string[], outgoing: Outgoing): Promise<void> {
  const { session, services, settings } = exchange;
  if (!session) return;
  const send = async (member: string): Promise<void> => {
    const presence = session.joined.get(member) ?? (await services.sessions.shared(exchange, member));
    if (presence)
      await sendToMember(exchange, member, presence, { ...outgoing, limitMs: settings.timeoutMs, outlivesHost: true });
  };
  await Promise.all(members.map(send));
}

import { META, subscriptionEnd } from "../protocol/protocol.js";
import { ChannelFailure } from "../relay/channel.js";
import { itemsAt, type JsonObject, objectAt } from "../wire/json.js";
import { Signal } from "../wire/signal.js";
import { Claims } from "./claims.js";
import { placeUri } from "./destination.js";
import type { Exchange } from "./exchange.js";
import { Listener, type StreamEnd } from "./listener.js";
import { sendToMember } from "./member-line.js";
import { dropIfLost, inTime, presenceOf } from "./presences.js";
import { tagged, untagged } from "./tags.js";
import { toHost } from "./to-host.js";
import type { CombinedSession, Presence } from "./visit.js";

const ACKNOWLEDGED = "notifications/subscriptions/acknowledged";
/** How often a stream asks the store whether a member has joined through another replica. */
const LOOK_AGAIN_MS = 10_000;
const FILTER = ["params", "notifications"];
const LIST_FLAGS = ["toolsListChanged", "promptsListChanged", "resourcesListChanged"];

/** Before 2026-07-28: the session's GET stream. */
export function listen(exchange: Exchange, session: CombinedSession): Promise<void> {
  const listener = new Listener(exchange);
  const lookedAt = new Map<string, number>();
  const joinedElsewhere = async (member: string): Promise<Presence | undefined> => {
    const isDue = performance.now() - (lookedAt.get(member) ?? Number.NEGATIVE_INFINITY) >= LOOK_AGAIN_MS;
    // Another replica's process is out of reach.
    if (!isDue || exchange.member(member)?.upstream.kind === "stdio") return undefined;
    lookedAt.set(member, performance.now());
    const shared = await exchange.services.sessions.shared(exchange, member);
    if (shared && !session.joined.has(member)) session.joined.set(member, shared);
    return session.joined.get(member);
  };
  return listener.run(async (member): Promise<StreamEnd> => {
    // A member joins when a request needs it, or when it is found to be back.
    const presence = session.joined.get(member) ?? (await joinedElsewhere(member));
    if (!presence) return "closed";
    const reply = await sendToMember(exchange, member, presence, {
      action: "listen",
      onMessage: toHost(exchange, member),
    });
    if (await dropIfLost(exchange, member, presence, reply)) {
      // A process may have been ended for being idle, and starts again with the next request.
      if (exchange.member(member)?.upstream.kind !== "stdio") listener.miss(member);
      return "closed";
    }
    const { status = 200, failure } = reply;
    if (!failure && status >= 400 && status < 500 && status !== 409 && status !== 429) return "final";
    return failure || status >= 400 ? "failed" : "closed";
  });
}

/** From 2026-07-28 on: `subscriptions/listen`. It is acknowledged once the members have, or have had their time. */
export async function subscribe(exchange: Exchange): Promise<void> {
  const { openCalls, relay } = exchange.services;
  const remove = openCalls.add(exchange, { members: [], cancel: () => relay.hostLeft(exchange.host) });
  await keepSubscribed(exchange).finally(remove);
}

async function keepSubscribed(exchange: Exchange): Promise<void> {
  const { id = "null" } = exchange.summary;
  const asked = await filterIn(exchange, exchange.frame);
  const flags = Object.fromEntries(LIST_FLAGS.filter((flag) => asked[flag] === true).map((flag) => [flag, true]));
  const uris = await placeUris(exchange, asked);
  const tasks = itemsAt(asked, "taskIds").flatMap((each) => untagged(each) ?? []);
  const granted = { resourceSubscriptions: new Set<string>(), taskIds: new Set<string>() };
  const settled = new Map(exchange.settings.members.map((member) => [member, new Signal()]));
  const acknowledged = new Signal();

  const open = async (member: string): Promise<StreamEnd> => {
    const ownUris = uris.filter(({ members }) => members.includes(member));
    const own = {
      resourceSubscriptions: ownUris.map(({ name }) => name),
      taskIds: tasks.filter((task) => task.member === member).map(({ value }) => value),
    };
    const filter = { ...flags, ...withoutEmpty(own) };
    if (Object.keys(filter).length === 0) return "final";
    await presenceOf(exchange, member);
    const pass = toHost(exchange, member);
    const { answer, failure } = await sendToMember(
      exchange,
      member,
      {},
      {
        id,
        method: "subscriptions/listen",
        frame: await exchange.computing.edit(exchange.frame, [{ op: "set", path: FILTER, value: filter }]),
        async onMessage(frame, summary, line) {
          // Over stdio, a cancellation of the subscription is how a member ends it.
          if (summary.cancels === id) return undefined;
          if (summary.method !== ACKNOWLEDGED) return acknowledged.wait().then(() => pass(frame, summary, line));
          const given = await filterIn(exchange, frame).catch(() => ({}));
          const givenUris = new Set(itemsAt(given, "resourceSubscriptions"));
          const givenTasks = new Set(itemsAt(given, "taskIds"));
          for (const { name, written } of ownUris) if (givenUris.has(name)) granted.resourceSubscriptions.add(written);
          for (const task of own.taskIds) if (givenTasks.has(task)) granted.taskIds.add(tagged(member, task));
          settled.get(member)?.set();
          return undefined;
        },
      },
    );
    return failure || !answer ? "failed" : answer.summary.result === "ok" ? "closed" : "final";
  };

  const meta = { [META.subscriptionId]: JSON.parse(id) };
  const listener = new Listener(exchange, (list) => acknowledged.isSet && `${list}ListChanged` in flags, meta);
  const running = listener.run((member) =>
    open(member)
      .catch(endAfter)
      .finally(() => settled.get(member)?.set()),
  );
  await inTime(exchange, Promise.all([...settled.values()].map((signal) => signal.wait()))).catch(() => {});
  const lists = { resourceSubscriptions: [...granted.resourceSubscriptions], taskIds: [...granted.taskIds] };
  const params = { notifications: { ...flags, ...withoutEmpty(lists) }, _meta: meta };
  const frame = Buffer.from(JSON.stringify({ jsonrpc: "2.0", method: ACKNOWLEDGED, params }));
  exchange.tell(frame, { kind: "notification", id: undefined, method: ACKNOWLEDGED });
  acknowledged.set();
  await running;
  exchange.answerWith(subscriptionEnd(id));
}

async function filterIn({ computing }: Exchange, frame: Buffer): Promise<JsonObject> {
  const [filter] = await computing.valuesIn(frame, FILTER);
  return objectAt(filter) ?? {};
}

/** A URI that cannot be placed is left out of the acknowledgement. */
async function placeUris(
  exchange: Exchange,
  asked: JsonObject,
): Promise<{ written: string; name: string; members: readonly string[] }[]> {
  const uris = itemsAt(asked, "resourceSubscriptions").filter((uri) => typeof uri === "string");
  if (uris.length === 0) return [];
  const claims = await Claims.for(exchange);
  const place = (written: string) =>
    placeUri(exchange, written, { at: ["params"] }, claims).then(
      ({ name, members }) => [{ written, name, members }],
      () => [],
    );
  return (await Promise.all(uris.map(place))).flat();
}

function endAfter(error: unknown): StreamEnd {
  return error instanceof ChannelFailure && error.code === "combine.other_version" ? "final" : "failed";
}

function withoutEmpty(lists: Record<string, string[]>): JsonObject {
  return Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0));
}

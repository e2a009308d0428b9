import type { Summary } from "../inspect/summary.js";
import { ERROR_CODES, errorResponse } from "../protocol/protocol.js";
import { rowOf } from "../protocol/table.js";
import { failFromServer } from "../relay/answering.js";
import { Claims } from "./claims.js";
import type { Exchange, OnMessage } from "./exchange.js";
import { tagging } from "./tagging.js";

// What a member sends, as the host gets it. Its relay has inspected it already.

const MOST_UPDATES_WAITING = 100;
const NO_HOST_TASKS = {
  code: ERROR_CODES.methodNotFound,
  message: "A combined server does not offer the host's tasks.",
};

/** Passes a member's requests and notifications on. */
export function toHost(exchange: Exchange, member: string): OnMessage {
  const { relay, directory } = exchange.services;
  let updatesWaiting = 0;
  const pass: OnMessage = async (written, summary, line) => {
    if (isForeignProgress(exchange, member, summary)) return;
    const { id, method = "" } = summary;
    if (method.startsWith("tasks/")) return void relay.sendOwn(line, errorResponse(id, NO_HOST_TASKS));
    if (rowOf(method)?.changes) directory.outdate(exchange, member);
    const { computing } = exchange;
    const { edited: frame = written, updatedUri: uri } = await computing.run(tagging, written, member);
    const tell = (bytes: Buffer): Promise<void> | undefined =>
      exchange.host.stopped.isSet ? undefined : exchange.tell(bytes, summary);
    if (uri === undefined) return tell(frame);
    const told = Claims.for(exchange, uri)
      .then((claims) =>
        computing.edit(frame, [{ op: "set", path: ["params", "uri"], value: claims.spelling(member, uri) }]),
      )
      .then(tell)
      .catch((error) => failFromServer(relay, line, summary, error))
      .finally(() => updatesWaiting--);
    // A process is read on meanwhile, because its lists, which the spelling may need, come on the same pipe.
    return ++updatesWaiting > MOST_UPDATES_WAITING ? told : undefined;
  };
  // One message that cannot be tagged must not end the member's stream.
  return (frame, summary, line) =>
    pass(frame, summary, line)?.catch((error) => failFromServer(relay, line, summary, error));
}

/** A member must not report on another member's call. */
function isForeignProgress(exchange: Exchange, member: string, { progressOf }: Summary): boolean {
  if (progressOf === undefined || progressOf === exchange.summary.progressToken) return false;
  const call = exchange.services.openCalls.withProgressToken(exchange, progressOf);
  return call !== undefined && !call.members.includes(member);
}

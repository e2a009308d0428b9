import type { Summary } from "../inspect/summary.js";
import { ERROR_CODES } from "../protocol/protocol.js";
import { rowOf } from "../protocol/table.js";
import { capabilityFor } from "./capabilities.js";
import { contested, type Destination, destinationOf, unknownName, untagTasks } from "./destination.js";
import type { Exchange } from "./exchange.js";
import type { Reply } from "./member-line.js";
import type { OpenCall } from "./open-calls.js";
import { failureOf } from "./own-requests.js";
import { presenceOf, sendInSession } from "./presences.js";
import { tagging } from "./tagging.js";
import { toHost } from "./to-host.js";

/** Sends a host's request to its member, and the member's answer to the host. */
export async function forwardRequest(exchange: Exchange): Promise<void> {
  const call: OpenCall = { members: [], cancel: () => exchange.abandon() };
  const remove = exchange.services.openCalls.add(exchange, call);
  try {
    const destination = await destinationOf(exchange);
    if (!destination) return exchange.answerUnknownMethod();
    const { members } = destination;
    call.members = members;
    const [only] = members;
    const [member, reply] =
      only !== undefined && members.length === 1
        ? [only, await send(exchange, only, destination)]
        : await askCandidates(exchange, destination);
    await passAnswer(exchange, member, reply, destination);
  } finally {
    remove();
  }
}

async function send(
  exchange: Exchange,
  member: string,
  { name, edits }: Destination,
  limitMs?: number,
): Promise<Reply> {
  const { id, method } = exchange.summary;
  const all = [...edits, ...untagTasks(exchange, member)];
  return sendInSession(exchange, member, {
    id,
    method,
    limitMs,
    frame: await exchange.computing.edit(exchange.frame, all),
    name: rowOf(method)?.header && name,
    onMessage: toHost(exchange, member),
  });
}

/** Only the members themselves know whose an unlisted URI is. If two have it, neither gets to answer. */
async function askCandidates(exchange: Exchange, destination: Destination): Promise<[string, Reply]> {
  const { settings, summary, computing, frame } = exchange;
  // What the user has answered, and a member's own state, are for the one member that asked.
  const continuing = await computing.textsIn(frame, ["params", "inputResponses"], ["params", "requestState"]);
  if (continuing.some((text) => text !== undefined)) throw contested(destination.name, destination.members);
  const ask = async (member: string): Promise<[string, Reply][]> => {
    const { offers } = await presenceOf(exchange, member);
    if (offers && !offers.includes(capabilityFor("resources/read"))) return [];
    return [[member, await send(exchange, member, destination, settings.timeoutMs)]];
  };
  const replies = (await Promise.all(destination.members.map((member) => ask(member).catch(() => [])))).flat();
  const answers = replies.filter(([, reply]) => !failureOf(reply));
  const owners = answers.filter(([, { answer }]) => ["ok", "input_required"].includes(answer?.summary.result ?? ""));
  // Servers accept a subscription to any URI, so that says nothing of whose it is.
  const isContested = owners.length > 1 && !summary.method?.endsWith("subscribe");
  if (isContested || owners.some(([, { answer }]) => answer?.summary.result === "input_required"))
    throw contested(
      destination.name,
      owners.map(([member]) => member),
    );
  const [chosen] = [...owners, ...answers, ...replies];
  if (!chosen) throw unknownName();
  return chosen;
}

async function passAnswer(
  exchange: Exchange,
  member: string,
  reply: Reply,
  { name, isQualified }: Destination,
): Promise<void> {
  const { id = "null" } = exchange.summary;
  const { answer } = reply;
  const failure = failureOf(reply);
  // A cancelled request has no answer.
  if (!answer && !reply.failure && (reply.status === undefined || exchange.isAbandoned)) return;
  if (!answer || failure?.code === "combine.sign_in_required") throw failure;
  const { computing } = exchange;
  let { frame } = answer;
  if (isQualified || mayNeedTags(answer.summary))
    frame = (await computing.run(tagging, frame, member, isQualified ? name : undefined)).edited ?? frame;
  if (answer.summary.id === undefined) frame = await computing.edit(frame, [{ op: "write", path: ["id"], text: id }]);
  // This error sets the HTTP status, by which a host would take the member's version for the combined server's.
  const errorCode = answer.summary.errorCode === ERROR_CODES.unsupportedVersion ? undefined : answer.summary.errorCode;
  exchange.tell(frame, { kind: "response", id, errorCode });
}

/** An answer keeps its bytes, unless it holds a task's id or a question. */
function mayNeedTags({ result, opaqueIds, errorCode }: Summary): boolean {
  const mayAsk = result !== "ok" && result !== "error";
  return mayAsk || opaqueIds !== undefined || errorCode === ERROR_CODES.urlElicitationRequired;
}

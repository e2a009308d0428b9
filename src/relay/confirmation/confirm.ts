import { refusing } from "../../findings/finding.js";
import type { CallToConfirm } from "../../inspect/call-preview.js";
import { isStateless } from "../../protocol/protocol.js";
import { scopeOf } from "../route.js";
import type { Step, Stop, Transit } from "../transit.js";
import { type Denial, question, RECORDED_AS } from "./question.js";
import { inputRequired, restoreForServer, type Ticket } from "./round-trip.js";

/** Holds a call that a rule wants confirmed, until its user has approved exactly this call. */
export function confirm(transit: Transit): Step | Promise<Step> {
  const { services, conversation, request, summary, verdict } = transit;
  const ticket = services.roundTrips.ticketIn(summary);
  if (ticket) return redeem(transit, ticket);
  if (!verdict.call) return undefined;
  const { id, canElicit = services.sessionHosts.of(conversation.route)?.canElicit } = summary;
  // Elicitation came with 2025-06-18, as did the header that states the version.
  const isTooOld = (request.protocol ?? "") < "2025-06-18";
  if (id === undefined || canElicit === false || isTooOld || transit.isInBatch)
    return deny(transit, "confirm.unsupported");
  request.confirmation.state = "asked";
  return isStateless(request.protocol)
    ? askByResult(transit, verdict.call, id)
    : { wait: askByRequest(transit, verdict.call) };
}

function deny({ request }: Transit, denial: Denial): Stop {
  request.confirmation.state = RECORDED_AS[denial];
  return { refuse: refusing(denial) };
}

/** From 2026-07-28 on: the host has repeated the call, with the user's answer. */
async function redeem(transit: Transit, ticket: Ticket): Promise<Step> {
  const { services, conversation, request, summary, verdict } = transit;
  const digest = verdict.call?.digest;
  const denial = await services.roundTrips.redeem(ticket, scopeOf(conversation.route), digest, summary.action);
  if (denial) return deny(transit, denial);
  if (ticket.stage === "ask") request.confirmation.state = "approved";
  request.confirmation.digest = digest;
  transit.edits.push(...restoreForServer(ticket));
}

async function askByResult(transit: Transit, call: CallToConfirm, id: string): Promise<Stop> {
  const { services, conversation, verdict, computing } = transit;
  // A policy can start to ask for confirmation in the middle of the server's own round trips.
  const bytes = await computing.edit(transit.outgoing(), transit.edits);
  const [serverState, serverResponses] = await computing.valuesIn(
    bytes,
    ["params", "requestState"],
    ["params", "inputResponses"],
  );
  const scope = scopeOf(conversation.route);
  const state = services.roundTrips.issue({
    stage: "ask",
    scope,
    digest: call.digest,
    serverState: serverState as string | undefined,
    serverResponses,
  });
  return { answer: inputRequired(id, question(call, verdict.confirmations), state) };
}

async function askByRequest(transit: Transit, call: CallToConfirm): Promise<Stop | undefined> {
  const { services, conversation, request, verdict } = transit;
  const asking = services.elicitations.ask(scopeOf(conversation.route), question(call, verdict.confirmations));
  void request.closed.wait().then(asking.abandon);
  conversation.deliver({ frame: asking.request, messages: [{ kind: "request", id: undefined }] });
  const answer = await asking.answer;
  if (answer === "confirm.expired")
    conversation.deliver({ frame: asking.withdrawal, messages: [{ kind: "notification", id: undefined }] });
  if (answer !== "approved") return deny(transit, answer);
  request.confirmation.state = "approved";
}

import type { ListKind } from "../../checks/check.js";
import type { ContextFor } from "../../inspect/in-worker.js";
import type { Context } from "../../inspect/read.js";
import { requestOf, type Summary } from "../../inspect/summary.js";
import type { Verdict } from "../../inspect/verdict.js";
import { frameBytes } from "../../wire/frame.js";
import type { OpenRequest } from "../requests/open-request.js";
import type { Step, Stop, Transit } from "../transit.js";

export function inspect(transit: Transit): Step | Promise<Step> {
  const { services, conversation, frame, link } = transit;
  // A batch that could not be taken apart comes with its verdict.
  if (transit.verdict?.isUnread) return undefined;
  const target = conversation.route.target();
  const keep = (verdict: Verdict): Step => {
    transit.verdict = verdict;
    transit.policyId = target.policy.id;
    // A host's message goes on as far as `admit`, which records it as cancelled.
    return verdict.isAbandoned && link ? "drop" : undefined;
  };
  const oldestId = link?.awaited.keys().next().value;
  // When an answer is inspected again, its link no longer awaits it, and may have been lent to another request.
  const isWanted = (): boolean =>
    link && !transit.answered ? link.hasReaderFor(frameBytes(frame)) : !conversation.hasLeft;
  const context: ContextFor = (summary) => contextFor(transit, summary);
  const verdict = services.inspector.inspect(frame, target, context, oldestId, { share: conversation.share, isWanted });
  return verdict instanceof Promise ? verdict.then(keep) : keep(verdict);
}

export function fetchNeeds(transit: Transit): Step {
  return transit.verdict.needs && { wait: inspectWithLists(transit) };
}

export function enforce({ request, verdict }: Transit): Stop | undefined {
  request.note(verdict);
  return verdict.refusal && { refuse: verdict.refusal };
}

/** A user may take minutes to approve, and an approval does not outrank a policy that has come to deny the call. */
export function inspectAgainIfPolicyChanged(transit: Transit): Step {
  if (!transit.verdict.call || transit.conversation.route.target().policy.id === transit.policyId) return undefined;
  const again = async (): Promise<Stop | undefined> => {
    await inspect(transit);
    await inspectWithLists(transit);
    return enforce(transit);
  };
  return { wait: again() };
}

async function inspectWithLists(transit: Transit): Promise<undefined> {
  const tried = new Set<ListKind>();
  for (let kind = transit.verdict.needs; kind && !tried.has(kind); kind = transit.verdict.needs) {
    tried.add(kind);
    await transit.services.fetchList(transit.conversation, kind, hostRequestBehind(transit, transit.summary));
    // A result with thousands of masks is not worth masking again for a tool that turns out to have no output schema.
    const { needsOnly } = transit.verdict;
    const isPolicySame = transit.conversation.route.target().policy.id === transit.policyId;
    const known = needsOnly && isPolicySame ? contextFor(transit, transit.summary)?.known : undefined;
    if (needsOnly && known && !known.isToolUnread && known.tool?.[needsOnly] === undefined) return;
    await inspect(transit);
  }
}

export function contextFor(transit: Transit, summary: Summary): Context | undefined {
  const { from, services } = transit;
  const answered = requestAnswered(transit, summary);
  const { route, isOwn } = answered?.opening.conversation ?? transit.conversation;
  transit.isChecked = !isOwn;
  if (isOwn) return undefined;
  const asked = summary.kind !== "response" ? summary : answered?.isAttributable ? answered.summary : undefined;
  const request = asked && requestOf(asked, answered?.conditionsMet);
  const { policy, withholdsRoots } = route.target();
  return {
    from,
    request,
    policy,
    caller: route.caller,
    known: services.catalogueFor(route, hostRequestBehind(transit, summary)).known(request),
    publicUrl: route.publicUrl,
    credentials: route.credentials,
    withholdsRoots: withholdsRoots && !route.isLocal,
    tagsMasks: services.tagsMasks,
    recalled: transit.recalled,
    restoredValues:
      transit.link && services.restoredValues.for(route, answered ? [answered] : transit.link.awaited.values()),
  };
}

function requestAnswered(
  { link, services, conversation, answered }: Transit,
  summary: Summary,
): OpenRequest | undefined {
  if (summary.kind !== "response") return undefined;
  // When a message is inspected again, the table no longer awaits it.
  if (answered !== undefined) return answered ?? undefined;
  return link ? link.answeredBy(summary) : services.requests.serverRequest(conversation.route, summary.id);
}

/** A stateless request says what its host can do, and a server may list other tools to each kind of host. */
function hostRequestBehind(transit: Transit, summary: Summary): Summary | undefined {
  const { link } = transit;
  return link ? (requestAnswered(transit, summary) ?? link.awaited.values().next().value)?.summary : summary;
}

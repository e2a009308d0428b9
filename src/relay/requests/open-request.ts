import type { JudgedFinding } from "../../findings/finding.js";
import type { HeadersVerdict } from "../../inspect/headers.js";
import type { Inventory } from "../../inspect/inventory.js";
import type { Summary } from "../../inspect/summary.js";
import { type Effect, stronger, type Verdict } from "../../inspect/verdict.js";
import type { TraceParent } from "../../protocol/trace-context.js";
import type { Decision, Outcome } from "../../record/decision.js";
import { newDecisionId } from "../../record/decision-id.js";
import type { Side } from "../../wire/message.js";
import type { RosterEntry } from "../../wire/roster.js";
import { Signal } from "../../wire/signal.js";
import type { Conversation } from "../conversation.js";
import type { Route } from "../route.js";
import type { Trial } from "../shadow/trial.js";

/**
 * A request moves through these in order, and can go to `closed` from any of them.
 * - `held`: Sallyport is inspecting it, or waits for a list, a user or a process.
 * - `sent`: its peer has it.
 * - `answered`: the answer has arrived and is being inspected.
 * - `closed`: it is recorded.
 */
export type RequestState = "held" | "sent" | "answered" | "closed";

export interface Opening {
  summary: Summary;
  from: Side;
  route: Route;
  /** Where the answer goes. Absent for a server's request, which can outlive the stream that it went out on. */
  conversation: Conversation | undefined;
  /** A notification that passes with no finding has no audit line, and nothing of Sallyport's own has one. */
  isRecorded: "always" | "with findings" | "never";
  startedAt: number;
  /** From the header of the host's HTTP request. */
  traceParent?: TraceParent | undefined;
}

/** A request as everything but the request table sees it: only the table changes its fields. */
export type OpenRequest = Readonly<TableEntry>;

/** The hosts' requests that a server may answer on one link, by id. Only the request table changes it. */
export class Owed {
  readonly awaited = new Map<string, OpenRequest>();
  /** Those that were closed before their answer came. */
  late: Map<string, OpenRequest> | undefined;
  byProgressToken: Map<string, OpenRequest> | undefined;
}

/** A message from its arrival to its audit line, with what was found in it and in its answer. */
export class TableEntry {
  readonly decision = newDecisionId();
  readonly summary: Summary;
  readonly protocol: string | undefined;
  readonly answeredOrClosed = new Signal();
  readonly closed = new Signal();
  state: RequestState = "held";
  outcome: Outcome | undefined;
  /** False when another request has had the same id, so that an answer might be that one's. */
  isAttributable = true;
  answer: Summary | undefined;
  /** The policy's conditions that the request met, which its answer is inspected with. */
  conditionsMet: readonly string[] | undefined;
  /** Present once it has been sent on a server link. */
  link: Owed | undefined;
  idKey: string | undefined;
  rosterEntry: RosterEntry<OpenRequest> | undefined;
  /** `digest` is that of the call, once its user has approved it. */
  readonly confirmation: { state?: Decision["confirmation"]; digest?: string } = {};
  /** Present if a shadow policy judges it too. */
  shadow: Trial | undefined;
  private findings: readonly JudgedFinding[] = [];
  private isRewritten = false;
  private wouldBe: Effect | undefined;
  private inventory: Inventory | undefined;
  private arguments: Verdict["arguments"];

  constructor(
    readonly opening: Opening,
    private readonly client: string | undefined,
  ) {
    this.summary = opening.summary;
    this.protocol = opening.summary.protocol ?? opening.route.protocol;
  }

  get needsRecord(): boolean {
    const { isRecorded } = this.opening;
    return (
      isRecorded === "always" || (isRecorded === "with findings" && (this.findings.length > 0 || this.shadowDiffers))
    );
  }

  private get shadowDiffers(): boolean {
    const result = this.outcome && this.shadow?.resultFor(this.outcome, this.findings);
    return result !== undefined && "outcome" in result;
  }

  beginTrial(trial: Trial | undefined): Trial | undefined {
    this.shadow = trial;
    return trial;
  }

  /** Its outcome if nothing stops it. */
  get outcomeIfPassed(): Outcome {
    return this.isRewritten ? "rewritten" : "forwarded";
  }

  /** Takes in the verdict on the request, or on its answer. */
  note({ findings, wouldBe, edited, inventory, conditionsMet, arguments: chosen }: Verdict): void {
    if (findings.length > 0) this.findings = this.findings.concat(findings);
    if (wouldBe) this.wouldBe = stronger(this.wouldBe, wouldBe);
    this.isRewritten ||= edited !== undefined;
    this.inventory ??= inventory;
    this.arguments ??= chosen;
    if (this.state === "held") this.conditionsMet = conditionsMet;
  }

  noteHeaders({ findings, wouldBe, masked }: HeadersVerdict): void {
    this.findings = this.findings.concat(findings);
    if (wouldBe) this.wouldBe = stronger(this.wouldBe, wouldBe);
    this.isRewritten ||= masked !== undefined;
  }

  noteFinding(finding: JudgedFinding): void {
    if (!this.findings.includes(finding)) this.findings = [...this.findings, finding];
  }

  toDecision(
    outcome: Outcome,
    sent: boolean,
    answer?: Pick<Decision, "result" | "serverStatus" | "isServerError">,
  ): Decision {
    const { summary, wouldBe } = this;
    const { route, from, startedAt, traceParent } = this.opening;
    const { org, server, policy } = route.target();
    const isDecided = outcome === "forwarded" || outcome === "rewritten" || outcome === "refused";
    return {
      decision: this.decision,
      org,
      server,
      via: route.combined?.().server,
      user: route.caller.id || undefined,
      from,
      id: summary.id,
      method: summary.method,
      name: summary.name,
      arguments: this.arguments,
      outcome,
      wouldBe: wouldBe && (isDecided ? stronger(wouldBe, outcome) : wouldBe === "refused" ? wouldBe : outcome),
      sent,
      result: answer?.result,
      serverStatus: answer?.serverStatus,
      isServerError: answer?.isServerError,
      hasHostLeft: this.opening.conversation?.hasLeft,
      confirmation: this.confirmation.state,
      findings: this.findings,
      shadow: this.shadow?.resultFor(outcome, this.findings),
      policy,
      credentials: route.credentials,
      ms: performance.now() - startedAt,
      client: this.client,
      protocol: this.protocol,
      session: route.session,
      traces: (summary.traceParent ?? traceParent) && [summary.traceParent ?? [], traceParent ?? []].flat(),
      transport: route.isLocal ? "pipe" : "tcp",
      errorCode: this.answer?.errorCode,
      inventory: this.inventory,
      isWholeList: summary.cursor === undefined && this.answer?.listing?.nextCursor === undefined,
    };
  }
}

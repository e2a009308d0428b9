import { CODES, type FindingCode } from "../findings/codes.js";
import type { Asked, JudgedFinding, Severity } from "../findings/finding.js";
import type { Side } from "../wire/message.js";
import { spelledOut } from "../wire/unicode.js";
import type { ArgumentHasher } from "./argument-hash.js";
import type { Decision, OperationalEvent, Outcome, SkipReason } from "./decision.js";
import { isWords, type PeerText, peerTextFor, remembering, shortHash } from "./peer-text.js";

export const MAX_FINDINGS = 20;
const MAX_ERRORS = 10;
const MAX_ERROR_LENGTH = 400;
/** A version can come from a header, whose value is no more to be recorded than any other. */
const PROTOCOL_VERSION = /^20\d\d-\d\d-\d\d$/;
const SEVERITY_RANK: Record<Severity, number> = { high: 0, medium: 1, low: 2, info: 3 };

export interface AuditFinding extends Asked {
  code: FindingCode;
  detector?: string;
  rule?: string;
  subject?: string;
  pointer: string;
  source?: string;
  floor?: true;
  cause?: string | undefined;
}

/** A decision as it is recorded. Its text is bounded, masked and printable. */
export interface AuditLine {
  v: 1;
  time: string;
  decision: string;
  org?: string;
  server?: string;
  via?: string | undefined;
  user?: string;
  from: Side;
  /** A `bigint` is written as a JSON number, with all its digits. */
  id?: string | number | bigint;
  method?: string;
  name?: string;
  /** What `audit.arguments` names, by JSON Pointer. A list if several values have one pointer, as under a repeated key. */
  arguments?: Record<string, string | string[]>;
  moreArguments?: number;
  outcome: Outcome;
  wouldBe?: Outcome;
  sent: boolean;
  result?: Decision["result"];
  status?: number;
  serverStatus?: number;
  confirmation?: Decision["confirmation"];
  findings: AuditFinding[];
  /** How many findings were left out. */
  moreFindings?: number;
  /** What the shadow policy would have done, if that differs. */
  shadow?: { outcome: Outcome; findings: AuditFinding[]; moreFindings?: number; policy?: string };
  shadowSkipped?: SkipReason;
  policy?: string;
  ms: number;
  client?: string;
  protocol?: string;
  session?: string;
  /** The id of the trace that the sender named. */
  trace?: string;
}

/** A tool call that is about to be sent. Its `AuditLine` follows under the same decision id. */
export type IntentLine = { event: "intent" } & Omit<
  AuditLine,
  "outcome" | "wouldBe" | "sent" | "result" | "ms" | "shadow" | "shadowSkipped"
>;

/** A decision again, with a shadow's result that was not ready for its `AuditLine`. */
export type ShadowLine = { event: "shadow" } & AuditLine;

/** Every line but a decision's has `event`. */
export type EventLine = { v: 1; time: string } & (OperationalEvent | { event: "audit_gap"; lost: number });

const sessionHash = remembering(shortHash);

export function toAuditLine(decision: Decision, hasher?: ArgumentHasher): AuditLine {
  const { method, name, findings, shadow } = decision;
  const peer = peerTextFor(decision.policy, decision.credentials);
  return {
    v: 1,
    time: timestamp(),
    decision: decision.decision,
    org: decision.org,
    server: decision.server,
    via: decision.via,
    // Without the policy, whose `pii: [email]` is about content and would hide who called.
    user: decision.user ? peerTextFor().name(decision.user) : undefined,
    from: decision.from,
    id: decision.id === undefined ? undefined : recordedId(decision.id, peer),
    method: method && peer.name(method),
    name: name && recordedName(name, method, peer),
    arguments: decision.arguments && recordedArguments(decision, peer, hasher),
    moreArguments: decision.arguments?.more || undefined,
    outcome: decision.outcome,
    wouldBe: decision.wouldBe,
    sent: decision.sent,
    result: decision.result,
    status: decision.status,
    serverStatus: decision.serverStatus,
    confirmation: decision.confirmation,
    findings: recordedFindings(findings, method, peer),
    moreFindings: leftOut(findings),
    shadow: shadow && recordedShadow(decision, peer),
    shadowSkipped: shadow && "skipped" in shadow ? shadow.skipped : undefined,
    policy: decision.policy?.revision,
    ms: Math.round(decision.ms * 10) / 10,
    client: decision.client && peer.name(decision.client),
    protocol: decision.protocol && (PROTOCOL_VERSION.test(decision.protocol) ? decision.protocol : "other"),
    session: decision.session && sessionHash(decision.session),
    trace: decision.traces?.[0]?.traceId,
  };
}

export function toIntentLine(decision: Decision, hasher?: ArgumentHasher): IntentLine {
  const { v, time, outcome, wouldBe, sent, result, ms, shadow, shadowSkipped, ...call } = toAuditLine(decision, hasher);
  return { v, time, event: "intent", ...call };
}

export function toShadowLine(decision: Decision, hasher?: ArgumentHasher): ShadowLine {
  const { v, time, ...rest } = toAuditLine(decision, hasher);
  return { v, time, event: "shadow", ...rest };
}

export function toEventLine(event: OperationalEvent): EventLine {
  const peer = peerTextFor();
  const line = { v: 1, time: timestamp() } as const;
  if (event.event === "answer_withheld") return { ...line, ...event };
  if (event.event === "policy_reload")
    return { ...line, ...event, errors: event.errors && recordedErrors(event.errors) };
  if (event.event !== "sign_in") return { ...line, ...event, user: event.user && peer.name(event.user) };
  return {
    ...line,
    ...event,
    user: event.user && peer.name(event.user),
    client: event.client && peer.name(event.client),
  };
}

/** A policy's errors can quote the file, and the file can hold a credential. */
export function recordedErrors(errors: readonly string[]): string[] {
  const shown = errors.slice(0, MAX_ERRORS).map((error) => peerTextFor().text(error, MAX_ERROR_LENGTH));
  return errors.length > MAX_ERRORS ? [...shown, `and ${errors.length - MAX_ERRORS} more`] : shown;
}

/** The line's JSON, without the newline. */
export function formatLine(line: AuditLine | IntentLine | ShadowLine | EventLine): string {
  if (!("id" in line) || typeof line.id !== "bigint") return JSON.stringify(line);
  // A quote inside a string is escaped, so this can only match the member itself.
  return JSON.stringify({ ...line, id: 0 }).replace(',"id":0', `,"id":${line.id}`);
}

function recordedId(json: string, peer: PeerText): string | number | bigint {
  if (json.startsWith('"')) return peer.text(JSON.parse(json));
  const number = Number(json);
  if (Number.isSafeInteger(number)) return number;
  if (/^-?\d{1,64}$/.test(json)) return BigInt(json);
  // The copy keeps a slice of the message from holding all of it in the console's history.
  return JSON.stringify(number) === json && json !== "null" ? number : peer.text(structuredClone(json));
}

function recordedArguments(
  { org = "", arguments: chosen }: Decision,
  peer: PeerText,
  hasher: ArgumentHasher | undefined,
): AuditLine["arguments"] {
  const recorded: Record<string, string | string[]> = {};
  for (const argument of chosen?.values ?? []) {
    const pointer = peer.pointer(["arguments", ...argument.path]).slice("/arguments".length);
    const value = "text" in argument ? argument.text : hasher?.hash(org, argument.digest);
    const earlier = [recorded[pointer] ?? []].flat();
    if (value !== undefined && !earlier.includes(value))
      recorded[pointer] = earlier.length > 0 ? [...earlier, value] : value;
  }
  return recorded;
}

function recordedName(name: string, method: string | undefined, peer: PeerText): string {
  if (method === "tools/call" || method === "prompts/get") return listedName(name, peer);
  // A completion is for a prompt or for a resource, and a resource's URI need not look like one.
  return method === "completion/complete" && isWords(name) ? peer.name(name) : peer.uri(name);
}

/** A tool may be called `github:search` or `crm/search`, which is no URI. */
export function listedName(name: string, peer: PeerText): string {
  return name.includes(":/") ? peer.uri(name) : peer.name(name);
}

/** The policy in force masks its text, as it does the rest of the line. */
function recordedShadow({ shadow, method }: Decision, peer: PeerText): AuditLine["shadow"] {
  if (!shadow || "skipped" in shadow) return undefined;
  const { outcome, findings, revision } = shadow;
  return {
    outcome,
    findings: recordedFindings(findings, method, peer),
    moreFindings: leftOut(findings),
    policy: revision,
  };
}

function recordedFindings(
  findings: readonly JudgedFinding[],
  method: string | undefined,
  peer: PeerText,
): AuditFinding[] {
  return mostSevere(findings).map((finding) => recordedFinding(finding, method, peer));
}

function leftOut(findings: readonly JudgedFinding[]): number | undefined {
  if (findings.length <= MAX_FINDINGS) return undefined;
  return findings.reduce((count, { unlisted = 0 }) => count + 1 + unlisted, -MAX_FINDINGS);
}

function recordedFinding(finding: JudgedFinding, method: string | undefined, peer: PeerText): AuditFinding {
  return {
    code: finding.code,
    detector: finding.detector && spelledOut(finding.detector),
    rule: finding.rule && spelledOut(finding.rule),
    subject: finding.subject && recordedSubject(finding.subject, finding, method, peer),
    origin: finding.origin && peer.name(finding.origin),
    purposes: finding.purposes,
    undeclared: finding.undeclared,
    noDeclaration: finding.noDeclaration,
    permission: finding.permission && peer.name(finding.permission),
    cause: finding.cause,
    pointer: peer.pointer(finding.path),
    source: finding.source && spelledOut(finding.source),
    floor: finding.floor || undefined,
  };
}

function recordedSubject(subject: string, finding: JudgedFinding, method: string | undefined, peer: PeerText): string {
  if (finding.code.startsWith("method.")) return peer.name(subject);
  const list = finding.path[1];
  const namesResource = list === "resources" || list === "resourceTemplates" || list === "contents";
  if (namesResource || method?.startsWith("resources/") || finding.code.startsWith("resource."))
    return peer.uri(subject);
  return list === "tools" || list === "prompts" ? listedName(subject, peer) : peer.nameOrUri(subject);
}

/** What stopped the message comes first, then one of each code, so that a flood of one kind hides no other. */
function mostSevere(findings: readonly JudgedFinding[]): readonly JudgedFinding[] {
  if (findings.length <= MAX_FINDINGS) return findings;
  const seen = new Set<FindingCode>();
  const ranks: JudgedFinding[][] = [];
  for (const finding of findings) {
    const rank =
      (seen.has(finding.code) ? 8 : 0) + (finding.stop ? 0 : 4) + SEVERITY_RANK[CODES[finding.code].severity];
    seen.add(finding.code);
    ranks[rank] ??= [];
    if (ranks[rank].length < MAX_FINDINGS) ranks[rank].push(finding);
  }
  return ranks.flat().slice(0, MAX_FINDINGS);
}

let stampedAt = 0;
let stamp = "";

/** Formatting a date costs as much as the rest of a line, and a busy proxy writes many lines a millisecond. */
export function timestamp(): string {
  const now = Date.now();
  if (now !== stampedAt) {
    stampedAt = now;
    stamp = new Date(now).toISOString();
  }
  return stamp;
}

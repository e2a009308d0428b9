import type { Section } from "../policy/enforcement.js";
import type { DomainKind } from "../policy/settings.js";
import type { Edit } from "../wire/edit.js";
import type { JsonPath } from "../wire/json.js";

/** Has a key for each code. `codes.ts` adds them, because importing them from the checks here would make a cycle. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be added to
export interface KnownCodes {}

/** Public and stable: the same word in refusals, the audit log, metrics and the docs. */
export type FindingCode = keyof KnownCodes;

/** What an app or a server asked for and did not get. The record keeps it, so that an operator can grant just that. */
export interface Asked {
  /** Scheme, host and port. Never a path or a query, which could hold content. */
  origin?: string;
  /** For an app's origin: the lists under `apps.domains` that have to hold it. */
  purposes?: readonly DomainKind[];
  /** The app uses the origin without declaring it, so no policy can grant it. */
  undeclared?: true;
  /** No declaration of the app is known, so the policy alone decides. */
  noDeclaration?: true;
  permission?: string;
}

/** What a check saw and what it proposes. With no `edits` and no `stop`, it is only reported. */
export interface Finding extends Asked {
  code: FindingCode;
  /** Where in the message, from its root. */
  path: JsonPath;
  edits?: readonly Edit[];
  /** "confirm" holds a tool call until its user approves. */
  stop?: "refuse" | "confirm";
  /** Enforced even under `observe`, because it guards Sallyport's own machine. */
  ignoresMode?: true;
  /** The setting that caused it, such as ["tools", "deny", 2]. It gives the record its `source`. */
  setting?: JsonPath;
  /** The id of the secret detector, or of the rule, that fired. */
  detector?: string;
  rule?: string;
  /** The tool, prompt or URI that it concerns, when the message lists several. A peer chose it. */
  subject?: string;
  /** A sentence for the refusal and for `scan`. It is never recorded, and never holds a matched secret. */
  detail?: string;
  /** For `scan`, when this case is more or less severe than its code usually is. */
  severity?: Severity;
}

/** A finding as a verdict or a decision holds it: its edits have been applied or dropped. */
export interface JudgedFinding extends Omit<Finding, "edits"> {
  /** "file:line" of the setting that caused it. */
  source?: string;
  /** Whether the floor, not the organisation's policy, found it. */
  floor?: boolean;
  /** What its edits do. "hidden" takes out a whole entry of a list, or the server's instructions. */
  change?: "hidden" | "rewritten";
  /** How many later findings of its kind were only counted. */
  unlisted?: number;
  /** For a connection that failed: the code of the network or TLS error, such as CERT_HAS_EXPIRED. */
  cause?: string | undefined;
  /** For an internal error: its class and its stack frames, one on each line. */
  stack?: string;
}

export function refusing(code: FindingCode, detail?: string): JudgedFinding {
  return { code, path: [], stop: "refuse", detail };
}

/** The finding for an exception. The error's message is left out, because it can quote a peer. */
export function internalError(error: unknown): JudgedFinding {
  const lines = error instanceof Error ? [error.constructor.name, ...stackFrames(error)] : [typeof error];
  return { ...refusing("check.failed"), stack: lines.join("\n") };
}

/** `stack` starts with the message, whose lines can imitate frames. If the message's end is unclear, none is kept. */
function stackFrames({ stack, message }: Error): string[] {
  const lines = String(stack).split("\n");
  const heading = lines.splice(0, String(message).split("\n").length).join("\n");
  return heading.endsWith(message) ? lines.filter((line) => line.startsWith("    at ")) : [];
}

export type Severity = "info" | "low" | "medium" | "high";

export interface CodeEntry {
  severity: Severity;
  /** Whose `mode` decides if it is enforced. */
  section: Section;
  /** One sentence: what happened. */
  meaning: string;
  /** One sentence for the operator that names the narrowest exception, or the fix. No refusal shows it. */
  remedy: string;
  /** The policy key that a patch edits to admit the finding, or why there is no patch. See `src/advice`. */
  exception: ExceptionKey | NoException;
}

export type ExceptionKey =
  | `${"tools" | "resources" | "prompts" | "methods" | "apps" | "serverRequests"}.allow`
  | `${"secrets" | "poisoning" | "serverRequests"}.except`
  | "tools.hideFromApps"
  | "apps.domains"
  | "apps.permissions"
  | "serverRequests.urls"
  | "events.webhooks";

export type NoException =
  /** Nothing was withheld that anyone needs. */
  | "none: harmless"
  /** Another finding of the same decision is its cause. */
  | "none: consequence"
  /** No policy key decides it. The host, the server or the deployment has to change. */
  | "none: not policy"
  /** The setting that would admit it admits much else too. */
  | "none: too wide"
  /** The right value depends on content, which records do not hold. */
  | "none: needs content"
  | "none: sign-in"
  | "none: pins"
  | "none: scan only";

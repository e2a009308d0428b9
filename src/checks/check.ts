import type { CodeEntry, Finding } from "../findings/finding.js";
import type { Section } from "../policy/enforcement.js";
import type { Policy } from "../policy/policy.js";
import type { ObjectName } from "../protocol/objects.js";
import type { SkillKind } from "../protocol/skills.js";
import type { JsonObject } from "../wire/json.js";
import type { Message, Side } from "../wire/message.js";
import type { HtmlInspector } from "./apps/inspector.js";
import type { Memory, Restoration, RestoredValue } from "./secrets/restore/memory.js";

/** Who is calling. Rules see it as `user`. */
export interface Caller {
  id: string;
  groups: readonly string[];
  scopes: readonly string[];
  claims: JsonObject;
}

export const ANONYMOUS: Caller = Object.freeze({ id: "", groups: [], scopes: [], claims: {} });

export interface RequestSummary {
  method: string;
  /** The tool's or prompt's name, or the resource's URI. */
  name: string | undefined;
  /** The file that a tool call's arguments name. A name such as `db_password.txt` says what its content is. */
  file?: string | undefined;
  /** What `Check.conditionsMet` gave for the request. Present only for its answer. */
  conditionsMet?: readonly string[] | undefined;
}

/** What the catalogue remembers of the server's own, unedited lists. */
export interface Known {
  /** The definition of the tool that is being called, or whose result this is. */
  tool: JsonObject | undefined;
  /** That definition is too large for the event loop, so `tool` is absent. `inspect` parses it in a worker thread. */
  isToolUnread?: boolean;
  /** The JSON text of every entry listed under the name of the tool or prompt that the request is for. */
  definitions: readonly string[];
  /** Whether what is known of tools, `views` included, comes from a whole, current list. */
  toolsListed: boolean;
  promptsListed: boolean;
  skillsListed: boolean;
  /** Whether the server has shown any skill. */
  servesSkills: boolean;
  /** If the resource that is being read is a skill's file: whether that skill has digests, or is dynamic. */
  skill: SkillKind | undefined;
  /** The URIs that tools name as their views, by `canonicalUri`. */
  views: ReadonlySet<string>;
  /** The `_meta` of listed resources and templates, by `canonicalUri`. */
  listings: ReadonlyMap<string, JsonObject>;
}

/** All that a check may look at. Apart from `worker` it is plain data, so that it can be sent to a worker thread. */
export interface Inspection {
  message: Message;
  from: Side;
  /**
   * For a request, the request itself. For a response, the request that it answers, if that is known. A server can
   * answer any id on any stream, so a check must recognise a result by its members. Use this only to apply a setting
   * that names a tool.
   */
  request: RequestSummary | undefined;
  policy: Policy;
  /** Anonymous unless some check declares `readsCaller`. */
  caller: Caller;
  known: Known;
  /** The URL at which hosts reach this server through Sallyport. Absent over stdio. */
  publicUrl: string | undefined;
  /** The credentials that Sallyport sends to this server, which are masked if the server repeats them. */
  credentials: readonly string[];
  /** Whether the host is on another machine than a stdio server, which must then not get its roots. */
  withholdsRoots?: boolean;
  /** Whether masks tell values apart. Not where they are compared with a file: under `scan`, `lock` and `test`. */
  tagsMasks?: boolean;
  /** For a call: what is remembered, for this caller and server, of the messages that its masks came in. */
  recalled?: readonly Memory[] | undefined;
  /** For a call: the masks that get their values back. `inspect` works this out from `recalled`. */
  restorations?: readonly Restoration[] | undefined;
  /** For a server's message: the values that it was given back, which are masked if it repeats them. */
  restoredValues?: readonly RestoredValue[] | undefined;
  /** Present in a worker thread, where slow work delays no other request and has a time limit. */
  worker?: { inspectHtml: HtmlInspector };
}

/** What a check lacks to decide: a current list of the server's, or a worker thread. It is then run again with that. */
export type Need = ListKind | "worker";

/** The lists that Sallyport can fetch for itself. */
export type ListKind = "tools" | "prompts" | "skills";

/** The check would decide better with a list. These findings stand if that list cannot be had. */
export interface Provisional {
  wants: ListKind;
  /** All that it wants is this member of the tool's definition. If the tool has none, the findings stand too. */
  onlyFor?: string;
  findings: Finding[];
}

export type CheckResult = Finding[] | Need | Provisional;

/** Pure and synchronous. It never reads `mode`, so that `observe` predicts `enforce`. */
export type CheckFunction = (inspection: Inspection) => CheckResult;

/** All findings of several results, or the first need among them. */
export function combine(results: readonly CheckResult[]): CheckResult {
  const findings: Finding[] = [];
  let wants: ListKind | undefined;
  for (const result of results) {
    if (typeof result === "string") return result;
    if (!Array.isArray(result)) wants ??= result.wants;
    for (const finding of Array.isArray(result) ? result : result.findings) findings.push(finding);
  }
  return wants ? { wants, findings } : findings;
}

/** The same result with other findings. A need stays a need. */
export function mapFindings(result: CheckResult, map: (findings: Finding[]) => Finding[]): CheckResult {
  if (typeof result === "string") return result;
  return Array.isArray(result) ? map(result) : { ...result, findings: map(result.findings) };
}

/** In a path of `ReliedOn`, every key of an object whose keys a peer chooses. */
export const ANY_KEY = "*";

/**
 * Keys, or paths of keys, in each of the protocol's objects. A single key that holds another of these objects, such as
 * `_meta`, also brings in what is relied on there.
 */
export type ReliedOn = Partial<Record<ObjectName, readonly (string | readonly string[])[]>>;

/** A check's declaration. It has a function for each phase that it takes part in. The phases run in the order below. */
export interface Check<Code extends string = string> {
  codes: Readonly<Record<Code, CodeEntry>>;
  /** Whose `mode` decides whether a message is refused when a list that the check needs cannot be had. */
  section: Section;
  /** What it reads beyond the protocol table. A message that repeats such a key, or changes its case, is refused. */
  reliesOn: ReliedOn;
  /** Set it if `run` and `rewrite` can find nothing in a result of text and data alone (`isPlainResult`). They then skip those. */
  ignoresPlainResults?: true;
  /** Whether it reads `caller` under this policy. If no check does, all callers share the cached verdicts. */
  readsCaller?(policy: Policy): boolean;
  /** The policy's conditions that a request meets, as their text. Its answer is inspected with them. */
  conditionsMet?(inspection: Inspection): string[];

  /** Most checks need only this. It sees the message as it was sent, with masks restored. Its edits set or remove whole values. */
  run?: CheckFunction;
  /** Sees the message exactly as it was sent. Its edits splice strings, and are applied before the phases below. */
  mask?: CheckFunction;
  /** Whether `run` must still hold for a host's message after another policy's masks have changed it. */
  isRunAgainOnMasked?: true;
  /** Runs once, if anything was masked. Its edits are to the masked message. */
  repair?(original: Inspection, masked: Message): CheckResult;
  /** Sees the masked message, for edits that must fit what the peer gets, such as the hash of a script. */
  rewrite?: CheckFunction;
  /** Those findings of `rewrite` that reject something whole, which no other policy's rewrite may prevent. */
  rejections?: CheckFunction;
  /** Sees each finding of any check that has edits. What it returns takes effect if, and only if, that finding does. */
  guardEdits?(inspection: Inspection, finding: Finding): Finding[] | Provisional;
}

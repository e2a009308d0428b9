import { ANONYMOUS, type Caller, type Inspection } from "../checks/check.js";
import { CHECKS } from "../checks/index.js";
import type { FindingCode } from "../findings/codes.js";
import { refusing } from "../findings/finding.js";
import { perPolicy } from "../policy/policy.js";
import { IDS, LISTS } from "../protocol/table.js";
import { readEnvelope } from "../wire/envelope.js";
import { isObject, itemsAt } from "../wire/json.js";
import { countWrittenKeys, itemTexts } from "../wire/json-text.js";
import type { Message } from "../wire/message.js";
import { parseBytes } from "../wire/parse-message.js";
import { describeCall } from "./call-preview.js";
import { chosenArguments } from "./chosen-arguments.js";
import { takeInventory } from "./inventory.js";
import { judge } from "./judge.js";
import { passesOf } from "./passes.js";
import type { Summary } from "./summary.js";
import { summarise } from "./summary.js";
import { unread, type Verdict } from "./verdict.js";

/** What the relay knows about a message, and hands to the checks. */
export type Context = Omit<Inspection, "message" | "worker" | "restorations">;

const SUMMARISED_LISTS = LISTS.filter(
  ({ key, holdsDefinitions }) => holdsDefinitions || IDS.some(({ at }) => at[1] === key),
);
const MAX_LISTED = 50_000;
const MAX_SUBSCRIBED = 1000;
const MAX_LEADING_SPACE = 64 * 1024;
const utf8 = new TextDecoder("utf-8", { fatal: true });

function decode(bytes: Uint8Array): string | undefined {
  try {
    return utf8.decode(bytes);
  } catch {
    return undefined;
  }
}

export interface Parsed {
  message: Message;
  summary: Summary;
}

export function parse(bytes: Uint8Array, maxDepth: number): Parsed | Verdict {
  const message = parseBytes(bytes, maxDepth);
  if (typeof message === "string")
    return unread(readEnvelope(bytes), refusing(message === "nesting" ? "limit.nesting" : "message.unreadable"));
  const { kind, id, method } = message;
  if (hasTooManyEntries(message)) return unread({ kind, id, method }, refusing("limit.entries"));
  return { message, summary: summarise(message) };
}

/** Each entry in a summary costs the event loop some work, even if it is tiny and was parsed in a worker. */
function hasTooManyEntries({ value: { params, result } }: Message): boolean {
  const body = result ?? params;
  if (!isObject(body)) return false;
  for (const { key } of SUMMARISED_LISTS)
    if (body[key] !== undefined && itemsAt(body, key).length > MAX_LISTED) return true;
  const { notifications } = body;
  return isObject(notifications) && Object.values(notifications).some((list) => itemsAt(list).length > MAX_SUBSCRIBED);
}

/** Runs the checks on a parsed message. Outside a worker thread, it returns "worker" if one of them needs that. */
export function read(parsed: Parsed, context: Context | undefined, worker?: Inspection["worker"]): Verdict | "worker" {
  const { message, summary } = parsed;
  if (!context) return { summary, findings: [], confirmations: [] };
  let { known } = context;
  if (known.isToolUnread && !worker) return "worker";
  if (known.isToolUnread) known = { ...known, tool: JSON.parse(known.definitions.at(-1) as string) };
  // Spreading `context` here would double the cost of a small message. `satisfies` makes sure that no key is left out.
  const inspection = {
    message,
    worker,
    from: context.from,
    request: context.request,
    policy: context.policy,
    caller: visibleCaller(context),
    known,
    publicUrl: context.publicUrl,
    credentials: context.credentials,
    withholdsRoots: context.withholdsRoots,
    tagsMasks: context.tagsMasks,
    recalled: context.recalled,
    restorations: undefined,
    restoredValues: context.restoredValues,
  } satisfies Record<keyof Inspection, unknown>;
  const judged = judge(inspection);
  if (judged === "worker") return judged;
  const { findings, refusal, confirmations, wouldBe, needs, edited } = judged;
  const verdict: Verdict = { summary, findings, refusal, confirmations, wouldBe, needs };
  if (needs) verdict.needsOnly = judged.needsOnly;
  if (edited) verdict.edited = edited;
  if (judged.memory) verdict.memory = judged.memory;
  if (judged.restored) verdict.restored = judged.restored;
  if (message.kind === "request") verdict.conditionsMet = conditionsMetBy(inspection);
  if (message.method === "tools/call" && context.from === "host") verdict.arguments = chosenArguments(inspection);
  if (confirmations.length > 0) verdict.call = describeCall(inspection);
  // An app that is embedded in a tool's result nearly always has a finding, if only `app.csp_added`.
  const hasApp = context.request?.method === "resources/read" || findings.some(({ code }) => /^(pin\.)?app/.test(code));
  if (summary.listing || hasApp) verdict.inventory = takeInventory(inspection, { findings, refusal, edited });
  return verdict;
}

function conditionsMetBy(inspection: Inspection): string[] | undefined {
  let met: string[] | undefined;
  for (const { policy } of passesOf(inspection.policy)) {
    const own = policy === inspection.policy ? inspection : { ...inspection, policy };
    for (const check of CHECKS)
      for (const condition of check.conditionsMet?.(own) ?? []) met = [...(met ?? []), condition];
  }
  return met;
}

const readsCaller = perPolicy((own) =>
  passesOf(own).some(({ policy }) => CHECKS.some((check) => check.readsCaller?.(policy))),
);

/** The caller as checks see it, and as cache keys hold it. The two cannot differ, whatever a check fails to declare. */
export function visibleCaller({ policy, caller }: Context): Caller {
  return readsCaller(policy) ? caller : ANONYMOUS;
}

/** Whether the bytes are a JSON array, which in JSON-RPC is a batch. */
export function isBatch(bytes: Uint8Array): boolean {
  return firstMark(bytes) === 0x5b;
}

/** The first byte after any white space. A peer could send megabytes of that, so it looks only so far. */
export function firstMark(bytes: Uint8Array): number | undefined {
  return bytes[0] === 0x7b ? 0x7b : bytes.subarray(0, MAX_LEADING_SPACE).find((byte) => byte > 0x20 && byte < 0x80);
}

export function splitBatch(
  bytes: Uint8Array,
  limits: { nesting: number; batchLength: number },
): Uint8Array[] | FindingCode {
  const text = decode(bytes) ?? "";
  if (countWrittenKeys(text, limits.nesting + 1) === undefined) return "limit.nesting";
  let items: unknown;
  try {
    items = JSON.parse(text);
  } catch {
    return "message.unreadable";
  }
  if (!Array.isArray(items) || items.length === 0) return "message.unreadable";
  return items.length > limits.batchLength ? "limit.batch_length" : itemTexts(text).map((item) => Buffer.from(item));
}

import type { ListKind } from "../checks/check.js";
import type { Memory, RestoredValue } from "../checks/secrets/restore/memory.js";
import type { JudgedFinding } from "../findings/finding.js";
import type { CallToConfirm } from "./call-preview.js";
import type { ChosenArguments } from "./chosen-arguments.js";
import type { Inventory } from "./inventory.js";
import type { Summary } from "./summary.js";

export type Effect = "forwarded" | "rewritten" | "refused";

const STRENGTH: Record<Effect, number> = { forwarded: 0, rewritten: 1, refused: 2 };

export function stronger(a: Effect | undefined, b: Effect): Effect {
  return a !== undefined && STRENGTH[a] > STRENGTH[b] ? a : b;
}

/** The result of inspecting one message. It is plain data, so that it can come from a worker thread. */
export interface Verdict {
  summary: Summary;
  findings: JudgedFinding[];
  /** The finding that refuses the message. */
  refusal?: JudgedFinding;
  /** The message could not be parsed or inspected. `refusal` says why, and `summary` may hold only the envelope. */
  isUnread?: true;
  /** It was left unread because no host waits for it any more. */
  isAbandoned?: true;
  /** The findings that hold a call until its user approves. Empty if the call is refused anyway. */
  confirmations: JudgedFinding[];
  /** What `enforce` would do. Present if any part of the policy only observes. */
  wouldBe?: Effect;
  /** A list that a check lacked. Fetch it and inspect again: this verdict stands only if the list cannot be had. */
  needs?: ListKind;
  /** See `Provisional.onlyFor`. */
  needsOnly?: string | undefined;
  /** The message as edited, if it was. */
  edited?: Buffer;
  /** Present if `confirmations` is not empty. */
  call?: CallToConfirm;
  /** For a call: what `audit.arguments` names. */
  arguments?: ChosenArguments | undefined;
  inventory?: Inventory;
  /** For a server's answer: what it takes to restore its masks. Like `restored`, it holds secrets. */
  memory?: Memory | undefined;
  /** For a call: the values that `edited` has in place of masks. */
  restored?: RestoredValue[];
  /** For a request: the policy's conditions that it meets, which its answer is inspected with. */
  conditionsMet?: readonly string[];
}

export function unread(summary: Summary, refusal: JudgedFinding): Verdict {
  return { summary, findings: [refusal], refusal, isUnread: true, confirmations: [] };
}

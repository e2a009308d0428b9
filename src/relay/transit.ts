import type { Memory } from "../checks/secrets/restore/memory.js";
import type { JudgedFinding } from "../findings/finding.js";
import type { Summary } from "../inspect/summary.js";
import type { Verdict } from "../inspect/verdict.js";
import type { Edit } from "../wire/edit.js";
import type { Frame } from "../wire/frame.js";
import type { Side } from "../wire/message.js";
import type { Packet } from "./channel.js";
import { Computing } from "./computing.js";
import type { Conversation } from "./conversation.js";
import type { OpenRequest } from "./requests/open-request.js";
import type { ServerLink } from "./server-link.js";
import type { Services } from "./services.js";

/** A message goes no further: it is refused, Sallyport answers it, or it is dropped without a word. */
export type Stop = { refuse: JudgedFinding } | { answer: Buffer } | "drop";

/**
 * What happens next: nothing (go on), a `Stop`, or a wait for a peer or a user. Later messages on a pipe may overtake
 * one that waits, since what it waits for arrives behind it. They never overtake a stage that returns a promise.
 */
export type Step = undefined | Stop | { wait: Promise<Stop | undefined> };

export type Stage = (transit: Transit) => Step | Promise<Step>;

/** One message on its way through the stages. */
export class Transit {
  readonly from: Side;
  readonly startedAt = performance.now();
  /** Set by `inspect`. */
  verdict!: Verdict;
  /** Whether the checks ran. They do not for a message to or from Sallyport itself. */
  isChecked = false;
  /** The id of the policy that gave the verdict. */
  policyId: string | undefined;
  /** For an answer, once it has been matched: the request that it answers, which may be closed, or null for none. */
  answered: OpenRequest | null | undefined;
  /** The message's own entry in the request table or, for an answer, its request's. Set when it is opened. */
  request!: OpenRequest;
  /** The relay's own edits, such as ids bound to the caller. They apply after those of the checks. */
  readonly edits: Edit[] = [];
  /** Set by `applyOwnEdits`, if there are any. */
  withOwnEdits: Buffer | undefined;
  /** For a call that holds masks: what is remembered of them. Set by `recallMasks`. */
  recalled: readonly Memory[] | undefined;
  stop: Stop | undefined;
  /** What its peer is sent in the end. */
  onward: Buffer | undefined;

  constructor(
    readonly services: Services,
    /** For a server's answer, this becomes the conversation that asked. */
    public conversation: Conversation,
    readonly packet: Packet,
    /** The packet's frame, or one message of its batch. */
    readonly frame: Frame,
    /** Present if the message is from the server. */
    readonly link?: ServerLink,
  ) {
    this.from = link ? "server" : "host";
  }

  get summary(): Summary {
    return this.verdict.summary;
  }

  get isInBatch(): boolean {
    return this.frame !== this.packet.frame;
  }

  get computing(): Computing {
    return new Computing(this.services.inspector, this.conversation, this.from === "server");
  }

  /** The message as its peer gets it. Without an edit, it is the very buffer that came in. */
  outgoing(): Buffer {
    return this.withOwnEdits ?? this.verdict.edited ?? (this.frame as Buffer);
  }
}

import type { FindingCode } from "../findings/codes.js";
import { internalError, type JudgedFinding, refusing } from "../findings/finding.js";
import type { Target } from "../policy/policy.js";
import { OUT_OF_TURN, withinAllowance } from "../scheduler/allowance.js";
import { unlimitedShare } from "../scheduler/scheduler.js";
import type { Share } from "../scheduler/share.js";
import { readEnvelope } from "../wire/envelope.js";
import { asBuffer, type Frame, isDiscarded, type Overflow } from "../wire/frame.js";
import { type Computation, INLINE_BYTES } from "./computation.js";
import {
  type ContextFor,
  computeInWorker,
  type Handover,
  inspectInWorker,
  type Requester,
  splitInWorker,
} from "./in-worker.js";
import { Overruns } from "./overruns.js";
import { parse, read, splitBatch } from "./read.js";
import { unread, type Verdict } from "./verdict.js";
import { VerdictCache } from "./verdict-cache.js";
import { type WorkerLimits, WorkerPool } from "./worker-pool.js";

/** A smaller response is not worth looking up among the apps and lists seen before. */
const REMEMBERED_BYTES = 8 * 1024;

export const OVERFLOW_CODES: Record<Overflow, FindingCode> = {
  size: "limit.message_bytes",
  budget: "limit.buffered_bytes",
  stalled: "limit.slow_body",
};

export interface InspectorOptions {
  cacheBytes?: number;
  /** Whether the process serves more than one organisation. */
  isShared?: () => boolean;
  /** How many requests and streams are open. Their memory comes off that of the threads. */
  openStreams?: () => number;
}

/** Inspects a message on the event loop, in its caller's turn, if that is cheap, and otherwise in a worker thread. */
export class Inspector {
  private readonly verdicts: VerdictCache;
  private readonly workers: WorkerPool;
  private readonly overruns = new Overruns();
  /** For a command that has the process to itself. */
  private readonly soleRequester: Requester = { share: unlimitedShare(), isWanted: () => true };

  constructor(workerLimits: WorkerLimits, { cacheBytes, isShared, openStreams }: InspectorOptions = {}) {
    this.verdicts = new VerdictCache(cacheBytes);
    this.workers = new WorkerPool(workerLimits, isShared, openStreams);
  }

  /** Never throws or rejects. `expectedId`, the oldest open request's id, is a hint for the cache of verdicts. */
  inspect(
    frame: Frame,
    { policy }: Target,
    contextFor: ContextFor,
    expectedId?: string,
    requester = this.soleRequester,
  ): Verdict | Promise<Verdict> {
    if (isDiscarded(frame)) return unread(frame.envelope, refusing(OVERFLOW_CODES[frame.overflow]));
    return requester.share.run(() => this.inspectNow({ bytes: frame, policy, requester }, contextFor, expectedId));
  }

  /** The messages of a batch, or the code that refuses the whole batch. */
  async split(bytes: Buffer, { policy }: Target, share: Share): Promise<Buffer[] | FindingCode> {
    const items = await (bytes.length <= INLINE_BYTES
      ? share.run(() => splitBatch(bytes, policy.settings.limits))
      : splitInWorker(this.workers, { bytes, policy, requester: { share, isWanted: () => true } }));
    return typeof items === "string" ? items : items.map(asBuffer);
  }

  /** Rejects only with an error of the computation's own. */
  async compute<Args extends unknown[], Result extends object>(
    computation: Computation<Args, Result>,
    bytes: Buffer,
    args: Args,
    { policy }: Target,
    share: Share,
  ): Promise<{ result: Result } | { failure: JudgedFinding }> {
    const result =
      bytes.length > INLINE_BYTES
        ? OUT_OF_TURN
        : await share.run(() => withinAllowance(share.loop.jobMs, () => computation.run(bytes, ...args)));
    if (result !== OUT_OF_TURN) return { result };
    const requester = { share, isWanted: () => true };
    return computeInWorker(this.workers, { bytes, policy, requester, hasOverrun: true }, computation, args);
  }

  /** Forgets what it has learnt under policies that are no longer in force. */
  keepOnly(inForce: readonly Target[]): void {
    this.verdicts.keepOnly(new Set(inForce.map(({ policy }) => policy.id)));
  }

  /** Whether a message is waiting for a worker thread. */
  get hasWaitingJobs(): boolean {
    return this.workers.hasWaitingJobs;
  }

  /** Whether the last worker thread failed to start. */
  get isBroken(): boolean {
    return this.workers.isBroken;
  }

  /** Brings `isBroken` up to date. */
  probe(): Promise<void> {
    return this.workers.probe();
  }

  /** Stops every worker thread. Whatever needs one, now or later, is unread with `proxy.stopping`. */
  close(): Promise<void> {
    return this.workers.close();
  }

  private inspectNow(message: Handover, contextFor: ContextFor, expectedId?: string): Verdict | Promise<Verdict> {
    const { bytes, policy } = message;
    if (bytes.length > policy.settings.limits.messageBytes)
      return unread(readEnvelope(bytes), refusing("limit.message_bytes"));
    try {
      if (bytes.length < REMEMBERED_BYTES || expectedId === undefined) return this.inspectNew(message, contextFor);
      const expected = contextFor({ kind: "response", id: expectedId });
      // The cache files the verdict under `expected`, so the checks must get that context and not a later one.
      const fixed: ContextFor = (summary) =>
        summary.kind === "response" && summary.id === expectedId ? expected : contextFor(summary);
      return this.verdicts.read(bytes, expectedId, expected, () => this.inspectNew(message, fixed));
    } catch (error) {
      return unread(readEnvelope(bytes), internalError(error));
    }
  }

  private inspectNew(message: Handover, contextFor: ContextFor): Verdict | Promise<Verdict> {
    const { bytes, policy, requester } = message;
    const { account, loop } = requester.share;
    const { jobMs } = loop;
    const parsed =
      bytes.length > INLINE_BYTES || this.overruns.foretell(account, bytes.length)
        ? OUT_OF_TURN
        : withinAllowance(jobMs, () => parse(bytes, policy.settings.limits.nesting));
    if (parsed === OUT_OF_TURN) return inspectInWorker(this.workers, { ...message, hasOverrun: true }, contextFor);
    if (!("message" in parsed)) return parsed;
    try {
      const context = contextFor(parsed.summary);
      const verdict = withinAllowance(jobMs, () => read(parsed, context));
      if (verdict !== "worker" && verdict !== OUT_OF_TURN) return verdict;
      if (verdict === OUT_OF_TURN) this.overruns.note(account, bytes.length);
      return inspectInWorker(
        this.workers,
        { ...message, hasOverrun: verdict === OUT_OF_TURN },
        () => context,
        parsed.summary,
      );
    } catch (error) {
      return unread(parsed.summary, internalError(error));
    }
  }
}

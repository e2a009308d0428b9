import type { FindingCode } from "../findings/codes.js";
import { type JudgedFinding, refusing } from "../findings/finding.js";
import { layersOf } from "../policy/enforcement.js";
import type { Policy } from "../policy/policy.js";
import type { Share } from "../scheduler/share.js";
import { DensityCounter } from "../wire/density.js";
import { EnvelopeReader } from "../wire/envelope.js";
import { asBuffer } from "../wire/frame.js";
import { bufferFor } from "../wire/large-buffer.js";
import type { Computation } from "./computation.js";
import type { Context } from "./read.js";
import type { Summary } from "./summary.js";
import { unread, type Verdict } from "./verdict.js";
import type { Failure, Job, Outcome, WorkerPool } from "./worker-pool.js";
import { heapForPolicy } from "./worker-thread.js";

const MIB = 2 ** 20;
/** The event loop reads this much of a large message in one turn. */
const PIECE_BYTES = 128 * 1024;
/** What a thread's own code takes of its heap, and what the sanitiser adds to that. */
const CODE_BYTES = 12 * MIB;
const SANITISER_BYTES = 40 * MIB;
/** Findings, edits and the edited message, parsed again, can take this many times what the message does. */
const WORK_FACTOR = 6;
/** An app or a schema that is no larger than this once parsed is done in a few milliseconds. */
const LIGHT_BYTES = 256 * 1024;
/** Only for the order of jobs, until their real time is known. */
const PARSED_BYTES_PER_MS = 100_000;

/** Must have no side effects. `undefined` asks for the summary alone, with no check run. */
export type ContextFor = (summary: Summary) => Context | undefined;

/** Whom an inspection is for. */
export interface Requester {
  share: Share;
  /** False once no host waits for the message. */
  isWanted(): boolean;
}

/** A message that cannot be parsed or checked on the event loop. */
export interface Handover {
  bytes: Buffer;
  policy: Policy;
  requester: Requester;
  /** It has used up its time on the event loop, so it is costly whatever its size. */
  hasOverrun?: boolean;
}

/** `known` is the message's summary, if the event loop has parsed it already. */
export async function inspectInWorker(
  pool: WorkerPool,
  handover: Handover,
  contextFor: ContextFor,
  known?: Summary,
): Promise<Verdict> {
  const { bytes, policy, requester } = handover;
  let summary = known;
  let pages: string[] = [];
  const outcome = await runJob(pool, handover, async (thread): Promise<Verdict> => {
    const parsed = await thread.call("parse", await copyInTurns(handover), policy.settings.limits.nesting);
    if ("findings" in parsed) return parsed;
    summary = parsed.summary;
    const checked = await thread.check(contextFor(summary));
    if (!checked) return abandoned(summary);
    const { moreFindings, ...verdict } = checked;
    pages = moreFindings;
    // A check may have failed to load a library, which that thread's module cache would remember.
    if (verdict.findings.some(({ stack }) => stack !== undefined)) void thread.end();
    return { ...verdict, summary, edited: verdict.edited && asBuffer(verdict.edited) };
  });
  if ("result" in outcome) {
    for (const page of pages) await requester.share.run(() => outcome.result.findings.push(...JSON.parse(page)));
    return outcome.result;
  }
  const { failure } = outcome;
  if (failure === "unwanted") return abandoned(summary);
  return unread(summary ?? (await readInTurns(new EnvelopeReader(), bytes, requester.share)).envelope, failure);
}

/** The messages of a batch, or the code that refuses the whole batch. */
export async function splitInWorker(pool: WorkerPool, handover: Handover): Promise<Uint8Array[] | FindingCode> {
  const { policy } = handover;
  const outcome = await runJob(pool, handover, async (thread) =>
    thread.call("splitBatch", await copyInTurns(handover), policy.settings.limits),
  );
  return "result" in outcome ? outcome.result : (outcome.failure as JudgedFinding).code;
}

export async function computeInWorker<Args extends unknown[], Result extends object>(
  pool: WorkerPool,
  handover: Handover,
  { file, name }: Computation<Args, Result>,
  args: Args,
): Promise<{ result: Result } | { failure: JudgedFinding }> {
  const outcome = await runJob(pool, handover, async (thread) => {
    const result = await thread.call("compute", await copyInTurns(handover), file, name, args);
    if (result.edited) result.edited = asBuffer(result.edited);
    return result as Result;
  });
  return "result" in outcome ? outcome : { failure: outcome.failure as JudgedFinding };
}

/** Nothing reports this refusal. It is there so that the message could not pass, whatever became of its verdict. */
const ABANDONED = refusing("limit.inspection");

function abandoned(summary: Summary = { kind: undefined, id: undefined }): Verdict {
  return { ...unread(summary, ABANDONED), isAbandoned: true };
}

/** Sizes the job by what its message takes once parsed, and refuses one that no thread could hold. */
async function runJob<Result>(
  pool: WorkerPool,
  { bytes, policy, requester: { share, isWanted }, hasOverrun }: Handover,
  task: Job<Result>["work"],
): Promise<Outcome<Result>> {
  const { parsedBytes } = await readInTurns(new DensityCounter(), bytes, share, isWanted);
  const { largestHeap } = pool.memory;
  if (!isWanted()) return { failure: "unwanted" };
  if (CODE_BYTES + parsedBytes > largestHeap) return { failure: tooDense(parsedBytes, largestHeap) };
  const sanitises = layersOf(policy).some(({ settings }) => settings.apps.html === "static");
  const heapBytes = CODE_BYTES + (sanitises ? SANITISER_BYTES : 0) + heapForPolicy(policy) + WORK_FACTOR * parsedBytes;
  const isLight = !hasOverrun && parsedBytes <= LIGHT_BYTES;
  // What a thread leaves outside its heap stays until it happens to collect. Where memory is tight, the thread goes.
  const fillsThread = parsedBytes > largestHeap / 3;
  const work: typeof task = (thread) => task(thread).finally(() => fillsThread && void thread.end());
  return pool.run({
    account: share.account,
    heapBytes,
    isLight,
    expectedMs: parsedBytes / PARSED_BYTES_PER_MS,
    isWanted,
    work,
  });
}

function tooDense(parsedBytes: number, largestHeap: number): Failure {
  const [needed, most] = [CODE_BYTES + parsedBytes, largestHeap].map((bytes) => Math.round(bytes / MIB));
  return refusing(
    "limit.memory",
    `Parsing it would take about ${needed} MiB, and --memory or --inspect-memory allows ${most} MiB.`,
  );
}

async function copyInTurns({ bytes, requester }: Handover): Promise<Uint8Array> {
  const copy = bufferFor(bytes.length).subarray(0, bytes.length);
  let at = 0;
  const push = (piece: Uint8Array): void => {
    copy.set(piece, at);
    at += piece.length;
  };
  if (bytes.length <= PIECE_BYTES) push(bytes);
  else await readInTurns({ push }, bytes, requester.share);
  return copy;
}

async function readInTurns<Reader extends { push(piece: Uint8Array): void }>(
  reader: Reader,
  bytes: Buffer,
  share: Share,
  isWanted = (): boolean => true,
): Promise<Reader> {
  for (let at = 0; at < bytes.length && isWanted(); at += PIECE_BYTES)
    await share.run(() => reader.push(bytes.subarray(at, at + PIECE_BYTES)));
  return reader;
}

import { parentPort, workerData } from "node:worker_threads";
import { inspectHtml } from "../checks/apps/html/index.js";
import type { Policy } from "../policy/policy.js";
import { loadLazily } from "../runtime/load-lazily.js";
import { packageFile } from "../runtime/package-files.js";
import { OUT_OF_TURN, until } from "../scheduler/allowance.js";
import { giveWay } from "../scheduler/thread-priority.js";
import { asBuffer } from "../wire/frame.js";
import type { Computation } from "./computation.js";
import { type Context, type Parsed, parse, read, splitBatch } from "./read.js";
import type { Summary } from "./summary.js";
import type { Verdict } from "./verdict.js";

/** The policies that the main thread has sent, with what checks have compiled from them. It says which to drop. */
const policies = new Map<string, Policy>();

/** A policy that the thread has is given by its id. */
type SentContext = Omit<Context, "policy"> & { policy: Policy | string };

/** The message between `parse` and `check`, while the main thread works out its context from its summary. */
let held: Parsed | undefined;

/** The main thread sets this to 1 when no host waits for the job any more. */
const isUnwanted: Int32Array = workerData.isUnwanted;

/** Findings past this many go back as pages of JSON text, which the event loop can take in one at a time. */
const PAGE = 500;

const tasks = {
  splitBatch,

  compute(bytes: Uint8Array, file: string, name: string, args: unknown[]): { edited?: Uint8Array } {
    const computation = loadLazily<Record<string, Computation<unknown[], object>>>(packageFile(file))[name];
    return (computation as Computation<unknown[], object>).run(asBuffer(bytes), ...args);
  },

  parse(bytes: Uint8Array, maxDepth: number): { summary: Summary } | Verdict {
    const parsed = parse(bytes, maxDepth);
    if (!("message" in parsed)) return parsed;
    held = parsed;
    return { summary: parsed.summary };
  },

  /** The summary is left out, since the main thread has it and a long list is costly to copy. Undefined if it was interrupted. */
  check(
    sent: SentContext | undefined,
    droppedPolicies: readonly string[],
  ): (Omit<Verdict, "summary"> & { moreFindings: string[] }) | undefined {
    const parsed = held as Parsed;
    held = undefined;
    for (const id of droppedPolicies) policies.delete(id);
    const context = sent && { ...sent, policy: policyFrom(sent.policy) };
    const isOver = (): boolean => Atomics.load(isUnwanted, 0) === 1;
    const outcome = isOver() ? OUT_OF_TURN : until(isOver, () => read(parsed, context, { inspectHtml }) as Verdict);
    if (outcome === OUT_OF_TURN) return undefined;
    const { summary, ...verdict } = outcome;
    const moreFindings: string[] = [];
    // A finding that is also the refusal, or a confirmation, has to arrive as the same object.
    const kept = [verdict.refusal, verdict.confirmations.at(-1)].map((one) =>
      one ? verdict.findings.indexOf(one) : 0,
    );
    const paged = verdict.findings.splice(Math.max(...kept) + PAGE);
    for (let at = 0; at < paged.length; at += PAGE) moreFindings.push(JSON.stringify(paged.slice(at, at + PAGE)));
    return { ...verdict, moreFindings };
  },
};

function policyFrom(sent: Policy | string): Policy {
  if (typeof sent === "string") return policies.get(sent) as Policy;
  policies.set(sent.id, sent);
  return sent;
}

export type Tasks = typeof tasks;

// An exception ends the thread, and reaches the pool as the thread's "error" event.
parentPort?.on("message", ({ name, args, givesWay }: { name: keyof Tasks; args: unknown[]; givesWay: boolean }) => {
  if (givesWay) giveWay();
  const result = Reflect.apply(tasks[name], undefined, args);
  // A small buffer is part of a pool, which cannot be handed over.
  const edited = (result as Partial<Verdict> | undefined)?.edited;
  const isOwn = edited !== undefined && edited.length === edited.buffer.byteLength && edited.length > Buffer.poolSize;
  parentPort?.postMessage(result, isOwn ? [edited.buffer as ArrayBuffer] : []);
});
parentPort?.postMessage("started");

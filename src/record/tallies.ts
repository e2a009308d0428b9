import type { FindingCode } from "../findings/codes.js";
import { rowOf } from "../protocol/table.js";
import type { Decision, Outcome } from "./decision.js";
import { conductIn } from "./server-conduct.js";

/** The upper bounds of the duration histogram, in seconds. */
export const DURATION_BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60, 300];

/** A peer can invent methods, so all without a row in the protocol table are counted as "other". */
export function methodLabel(method: string | undefined): string {
  if (method === undefined) return "none";
  if (method.startsWith("notifications/")) return "notification";
  return rowOf(method) ? method : "other";
}

export class Tally<Key extends string> extends Map<Key, number> {
  add(key: Key, count = 1): void {
    this.set(key, (this.get(key) ?? 0) + count);
  }
}

export interface MethodTally {
  outcomes: Tally<Outcome>;
  /** Not cumulative. The last counts what exceeds every bound. */
  durations: number[];
  seconds: number;
}

export function newMethodTally(): MethodTally {
  return { outcomes: new Tally(), durations: new Array(DURATION_BUCKETS.length + 1).fill(0), seconds: 0 };
}

/** One server's counts. They are plain numbers because prom-client builds a key from the labels at every increment. */
export class ServerTallies {
  readonly methods = new Map<string, MethodTally>();
  readonly findings = new Tally<FindingCode>();
  readonly wouldBe = new Tally<Outcome>();
  readonly shadowOutcomes = new Tally<Outcome>();
  readonly shadowSkips = new Tally<string>();
  readonly confirmations = new Tally<string>();
  readonly signIns = new Tally<"ok" | "failed">();
  upstreamRequests = 0;
  upstreamFailures = 0;
  /** When the server last answered a request, by `performance.now()`. */
  #answeredAt = Number.NEGATIVE_INFINITY;

  count(decision: Decision): void {
    const label = methodLabel(decision.method);
    let method = this.methods.get(label);
    if (!method) {
      method = newMethodTally();
      this.methods.set(label, method);
    }
    const seconds = decision.ms / 1000;
    let bucket = 0;
    while (seconds > (DURATION_BUCKETS[bucket] ?? Infinity)) bucket++;
    method.durations[bucket] = (method.durations[bucket] ?? 0) + 1;
    method.seconds += seconds;
    method.outcomes.add(decision.outcome);
    for (const { code, unlisted = 0 } of decision.findings) this.findings.add(code, 1 + unlisted);
    if (decision.wouldBe) this.wouldBe.add(decision.wouldBe);
    if (decision.confirmation) this.confirmations.add(decision.confirmation);
    const now = performance.now();
    const conduct = conductIn(decision, now - this.#answeredAt);
    if (conduct) this.upstreamRequests++;
    if (conduct === "failed") this.upstreamFailures++;
    if (conduct === "answered") this.#answeredAt = now;
  }
}

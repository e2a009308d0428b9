import type { FindingCode } from "../findings/codes.js";
import { Roster } from "../wire/roster.js";
import type { Conversation } from "./conversation.js";
import type { Route } from "./route.js";

export interface StreamLimits {
  /** For each server, so that a slow one cannot use up the others' share. */
  perServer: number;
  /** For each signed-in caller of a server. */
  perCaller: number;
}

/** Answers and cancellations are what ends open calls, so they have room up to this multiple of the limits. */
const HEADROOM = 2;

/** The open conversations, and whether there is room for more work. */
export class Traffic {
  isStopping = false;
  private readonly open = new Roster<Conversation>();
  private readonly counts = new Map<string, number>();

  constructor(private readonly limits: StreamLimits | undefined) {}

  get size(): number {
    return this.open.size;
  }

  conversations(): Conversation[] {
    return this.open.items();
  }

  /** Returns the function to call when the conversation has ended. */
  enter(conversation: Conversation): () => void {
    const entry = this.open.add(conversation);
    this.count(conversation.route, 1);
    return () => {
      this.open.remove(entry);
      this.count(conversation.route, -1);
    };
  }

  /** Why a conversation that has not entered yet must be refused. Only its body will show whether a POST is a request. */
  obstacleToEntering(route: Route, isListening: boolean): FindingCode | undefined {
    return isListening ? this.obstacleToRequest(route, 1) : this.overLimit(route, HEADROOM, 1);
  }

  obstacleToRequest(route: Route, newcomers = 0): FindingCode | undefined {
    return this.isStopping ? "proxy.stopping" : this.overLimit(route, 1, newcomers);
  }

  private overLimit(route: Route, factor: number, newcomers: number): FindingCode | undefined {
    if (!this.limits) return undefined;
    const limits = [this.limits.perServer, this.limits.perCaller];
    const isOver = keysOf(route).some(
      (key, index) => (this.counts.get(key) ?? 0) + newcomers > factor * (limits[index] as number),
    );
    return isOver ? "limit.streams" : undefined;
  }

  private count(route: Route, change: number): void {
    for (const key of keysOf(route)) {
      const count = (this.counts.get(key) ?? 0) + change;
      if (count > 0) this.counts.set(key, count);
      else this.counts.delete(key);
    }
  }
}

/** The server's key and, unless the caller is anonymous, the caller's. */
function keysOf({ target, callerKey }: Route): string[] {
  const { path } = target();
  return callerKey === "" ? [path] : [path, `${path}\n${callerKey}`];
}

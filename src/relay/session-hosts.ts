import { LRUCache } from "lru-cache";
import { shortKey } from "../catalogue/short-key.js";
import type { Summary } from "../inspect/summary.js";
import { upTo } from "../runtime/cache-size.js";
import { type Route, scopeOf } from "./route.js";

const LONGEST_NAME = 256;

type HostFacts = Pick<Summary, "client" | "canElicit">;

/** What the host of each 2025-era session said of itself in `initialize`. Its later requests do not repeat that. */
export class SessionHosts {
  private readonly facts = new LRUCache<string, HostFacts>(upTo(10_000));

  remember(route: Route, { client, canElicit }: HostFacts): void {
    // A copy, because a slice of a string keeps the whole string alive.
    const name = client && structuredClone(client.slice(0, LONGEST_NAME));
    if (route.session !== undefined) this.facts.set(shortKey(scopeOf(route)), { client: name, canElicit });
  }

  of(route: Route): HostFacts | undefined {
    return route.session === undefined ? undefined : this.facts.get(shortKey(scopeOf(route)));
  }
}

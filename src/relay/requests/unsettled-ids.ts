import { LRUCache } from "lru-cache";
import { shortKey } from "../../catalogue/short-key.js";
import { upTo } from "../../runtime/cache-size.js";
import { type Route, scopeOf } from "../route.js";

/** How long after a cancellation or a failure the server is still thought able to answer. */
export const LATE_ANSWER_SECONDS = 24 * 3600;

interface Entry {
  session: string;
  server: string;
  until: number;
}

/**
 * The ids of closed requests that a server may still answer. A host could cancel many requests to push one id out of
 * this memory. So when an id has to go, all ids of its session count as unsettled; when a session has to go, all ids of
 * its server do.
 */
export class UnsettledIds {
  private readonly ids: LRUCache<string, Entry>;
  private readonly sessions: LRUCache<string, Entry>;
  private readonly servers = new Map<string, Entry>();

  constructor(max = 50_000) {
    this.ids = new LRUCache({
      ...upTo(max),
      dispose: (entry, _key, reason) => {
        if (reason === "evict" && isCurrent(entry)) this.sessions.set(entry.session, entry);
      },
    });
    this.sessions = new LRUCache({
      ...upTo(max),
      dispose: (entry, _key, reason) => {
        if (reason === "evict" && isCurrent(entry)) this.servers.set(entry.server, entry);
      },
    });
  }

  add(idKey: string, route: Route): void {
    const until = Date.now() + LATE_ANSWER_SECONDS * 1000;
    this.ids.set(idKey, { session: shortKey(scopeOf(route)), server: route.target().path, until });
  }

  has(idKey: string, route: Route): boolean {
    if (isCurrent(this.ids.peek(idKey))) return true;
    if (this.sessions.size === 0) return false;
    return isCurrent(this.sessions.peek(shortKey(scopeOf(route)))) || isCurrent(this.servers.get(route.target().path));
  }
}

function isCurrent(entry: Entry | undefined): boolean {
  return entry !== undefined && entry.until > Date.now();
}

import { LRUCache } from "lru-cache";
import { CODES } from "../findings/codes.js";
import type { ChannelFailure } from "../relay/channel.js";
import type { Relay } from "../relay/relay.js";
import { upTo } from "../runtime/cache-size.js";
import { say } from "../runtime/say.js";
import { keyOf } from "./sessions.js";
import type { Visit } from "./visit.js";

const POLL_MS = 1000;
/** Long enough for a host to open its stream after the handshake that left a member out. */
const MARK_SECONDS = 60;
const SAID_AGAIN_MS = 3_600_000;

/** The members that a host was lately answered without, each with the list that it failed to give. */
type Mark = Record<string, { method: string; at: number }>;

interface Watcher {
  key: string;
  seen: Mark;
  onLeftOut(member: string, method: string): void;
}

/** Records that members were left out, and tells the host's stream, which may be open on another replica. */
export class Absences {
  private readonly watchers = new Set<Watcher>();
  private readonly said = new LRUCache<string, true>({ ...upTo(10_000), ttl: SAID_AGAIN_MS });
  /** Hosts ask for several lists at once, and one's mark must not replace another's before it has been read. */
  private readonly recent = new LRUCache<string, Mark>({ ...upTo(10_000), ttl: MARK_SECONDS * 1000 });
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly relay: Relay) {}

  async note(visit: Visit, leftOut: ReadonlyMap<string, ChannelFailure>, method: string): Promise<void> {
    const { target, caller } = visit.host.route;
    const { org, server } = target();
    const mark: Mark = {};
    for (const [member, { code }] of leftOut) {
      this.relay.recorder.recordEvent({
        event: "member_left_out",
        org,
        server,
        member,
        user: caller.id || undefined,
        code,
      });
      if (code !== "combine.other_version") mark[member] = { method, at: Date.now() };
      if (code !== "combine.sign_in_required")
        this.sayOnce(visit, `${member} ${code}`, `${member} (${code}). ${CODES[code].meaning} ${CODES[code].remedy}`);
    }
    if (Object.keys(mark).length === 0) return;
    const key = markKey(visit);
    const merged = { ...this.recent.get(key), ...mark };
    this.recent.set(key, merged);
    // If the store is down, the host finds the member at its next listing.
    await this.relay.state.store.set(key, JSON.stringify(merged), MARK_SECONDS).catch(() => {});
  }

  /** Tells the operator what is left out, once an hour for each `cause`. */
  sayOnce({ host }: Visit, cause: string, what: string): void {
    const { org, server } = host.route.target();
    const name = `${org}/${server} ${cause}`;
    if (this.said.has(name)) return;
    this.said.set(name, true);
    say(`${org}/${server} leaves out ${what}`);
  }

  noteReturn({ host: { route } }: Visit, member: string): void {
    const { org, server } = route.target();
    this.relay.recorder.recordEvent({ event: "member_back", org, server, member, user: route.caller.id || undefined });
  }

  /** Returns the function that ends the watch. */
  watch(visit: Visit, onLeftOut: Watcher["onLeftOut"]): () => void {
    const watcher = { key: markKey(visit), seen: {}, onLeftOut };
    this.watchers.add(watcher);
    this.schedule();
    return () => void this.watchers.delete(watcher);
  }

  private schedule(): void {
    if (this.watchers.size > 0) this.timer ??= setTimeout(() => void this.poll(), POLL_MS).unref();
  }

  private async poll(): Promise<void> {
    const watchers = [...this.watchers];
    const marks = await this.relay.state.store.getMany(watchers.map(({ key }) => key)).catch(() => []);
    for (const [index, watcher] of watchers.entries()) {
      const mark: Mark = JSON.parse(marks[index] ?? "{}");
      for (const [member, { method, at }] of Object.entries(mark))
        if (watcher.seen[member]?.at !== at) watcher.onLeftOut(member, method);
      watcher.seen = mark;
    }
    this.timer = undefined;
    this.schedule();
  }
}

function markKey({ scope }: Visit): string {
  return keyOf(scope, "left out");
}

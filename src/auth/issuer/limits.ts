import type { IncomingMessage } from "node:http";
import ipaddr from "ipaddr.js";
import { LRUCache } from "lru-cache";
import type { Rate } from "../../policy/schema/values.js";
import { upTo } from "../../runtime/cache-size.js";
import { AddressRanges } from "../outbound/address-ranges.js";

export interface LimitOptions {
  /** For each client, at each sign-in endpoint of each server. */
  signInRate?: Rate | undefined;
  /** The addresses and CIDR ranges whose `X-Forwarded-For` is believed. */
  trustedProxies?: readonly string[] | undefined;
}

const DEFAULT_RATE: Rate = { count: 120, seconds: 60 };
const MAX_WINDOWS = 100_000;

/** Counts requests to the sign-in endpoints. The counts are this process's own, so a flood never reaches the store. */
export class SignInLimits {
  readonly #windows = new LRUCache<string, { count: number; endsAt: number }>(upTo(MAX_WINDOWS));
  readonly #rate: Rate;
  readonly #proxies: AddressRanges;

  constructor({ signInRate = DEFAULT_RATE, trustedProxies = [] }: LimitOptions) {
    this.#rate = signInRate;
    this.#proxies = new AddressRanges(trustedProxies);
  }

  /** Counts one request. Past the limit, it says how long to wait, and whether this is the window's first refusal. */
  count(key: string): { retrySeconds: number; isFirst: boolean } | undefined {
    const now = Date.now();
    const known = this.#windows.get(key);
    const window = known && known.endsAt > now ? known : { count: 0, endsAt: now + this.#rate.seconds * 1000 };
    this.#windows.set(key, window);
    const excess = ++window.count - this.#rate.count;
    return excess > 0 ? { retrySeconds: Math.ceil((window.endsAt - now) / 1000), isFirst: excess === 1 } : undefined;
  }

  /**
   * The nearest sender that is no trusted proxy. Each proxy appends to `X-Forwarded-For`, so all that stands to the left
   * of that sender is its own claim. An IPv6 client has a whole /64 to choose from, and is known by that.
   */
  addressOf({ socket, headers }: IncomingMessage): string {
    const claimed = String(headers["x-forwarded-for"] ?? "").split(",");
    let sender = socket.remoteAddress ?? "";
    while (ipaddr.isValid(sender) && this.#proxies.has(sender)) {
      // Azure's gateways add the port.
      const next = (claimed.pop() ?? "").trim().replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, "$1$2");
      if (!ipaddr.isValid(next)) break;
      sender = next;
    }
    const address = ipaddr.isValid(sender) ? ipaddr.process(sender) : undefined;
    if (!(address instanceof ipaddr.IPv6)) return address?.toString() ?? "";
    return `${new ipaddr.IPv6([...address.parts.slice(0, 4), 0, 0, 0, 0])}/64`;
  }
}

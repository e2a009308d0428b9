import { LRUCache } from "lru-cache";
import { upTo } from "../runtime/cache-size.js";
import { Account } from "./account.js";
import { ByteBudget } from "./byte-budget.js";
import { EventLoop } from "./event-loop.js";
import { Share } from "./share.js";

/** A caller who is forgotten starts level with the others, as a new one does. */
const MAX_CALLERS = 10_000;

/** The names of a server, as a policy's target has them. */
export interface ServerName {
  org: string;
  path: string;
}

/** The accounts of all who share the process. The event loop, the worker threads and the byte budget all go by them. */
export class Scheduler {
  readonly budget: ByteBudget;
  readonly organisations = new Map<string, Account>();
  private readonly root = new Account();
  private readonly servers = new Map<string, { account: Account; anonymous: Share }>();
  private readonly callers = new LRUCache<string, Share>(upTo(MAX_CALLERS));

  constructor(
    bufferBytes?: number,
    readonly loop = new EventLoop(),
  ) {
    this.budget = new ByteBudget(bufferBytes);
  }

  /** All anonymous hosts of a server count as one caller, with an empty key. */
  shareOf({ org, path }: ServerName, callerKey = ""): Share {
    const server = this.servers.get(path) ?? this.addServer(org, path);
    if (callerKey === "") return server.anonymous;
    const key = `${path}\n${callerKey}`;
    const known = this.callers.get(key);
    if (known?.account.parent === server.account) return known;
    const share = this.newCaller(server.account);
    this.callers.set(key, share);
    return share;
  }

  /** Forgets what a reload has removed. */
  keepOnly(inForce: readonly ServerName[]): void {
    const [orgs, paths] = [new Set(inForce.map(({ org }) => org)), new Set(inForce.map(({ path }) => path))];
    for (const org of this.organisations.keys()) if (!orgs.has(org)) this.organisations.delete(org);
    for (const path of this.servers.keys()) if (!paths.has(path)) this.servers.delete(path);
  }

  private addServer(org: string, path: string): { account: Account; anonymous: Share } {
    const organisation = this.organisations.get(org) ?? new Account(this.root);
    this.organisations.set(org, organisation);
    const account = new Account(organisation);
    const server = { account, anonymous: this.newCaller(account) };
    this.servers.set(path, server);
    return server;
  }

  private newCaller(server: Account): Share {
    return new Share(new Account(server), this.loop, this.budget);
  }
}

/** For a small stream that is bounded in some other way: it counts against no one and waits for no one. */
export function unlimitedShare(): Share {
  return new Share(new Account(new Account()), new EventLoop(), new ByteBudget());
}

import { type JsonPath, toPointer } from "../wire/json.js";
import type { ServerLock } from "./loading/lock-file.js";
import type { AuthSettings, Settings, UpstreamSettings } from "./settings.js";

/**
 * One server's policy. It is frozen, plain data without credentials, so that it can be sent to a worker thread;
 * matchers and programs are derived from it with `perPolicy`.
 */
export interface Policy {
  /** A hash of everything below: policies with the same id decide alike. */
  id: string;
  /** A short hash of the files that it came from, as the audit log gives it. */
  revision: string;
  settings: Settings;
  /** "file:line" for each value of `settings`, by JSON Pointer. */
  sources: Readonly<Record<string, string>>;
  /** Present under `pins: locked`. */
  lock?: ServerLock;
  /** The company-wide policy. It is not merged with this one: the checks run under each. */
  floor?: Policy;
}

/** One server behind the proxy, with its address, its sign-in settings and its policy. */
export interface Target {
  org: string;
  server: string;
  /** Where hosts reach it: "/acme/crm/mcp", or "/mcp" when it is the only one. */
  path: string;
  upstream: UpstreamSettings;
  /** The credentials among `upstream`'s values, which are masked if the server echoes them. */
  credentials: readonly string[];
  auth: AuthSettings | undefined;
  /** The patterns of `auth.block`: the organisation's and the floor's together. */
  blocked: readonly string[];
  /**
   * Whether `serve` keeps hosts' roots from it. A root names a folder on the host's machine, but a stdio server would
   * open that path on Sallyport's. Only `serverRequests.allow` in the server's own section lifts this.
   */
  withholdsRoots?: boolean;
  /** Of a combined server: its members, each with its policy as this server narrows it. */
  members?: readonly Target[];
  policy: Policy;
}

export interface OrganisationStatus {
  org: string;
  /** The revision of the policy in force. Absent if the file has never loaded. */
  revision: string | undefined;
  /** Why the file as it stands does not load: one "file:line:column: problem" each. */
  errors: readonly string[];
  targets: readonly Target[];
}

/** The policies in force. A reload replaces targets; it never changes one. */
export interface Targets {
  /** Changes whenever a target is replaced, added or removed. */
  readonly version: number;
  /** By `Target.path`. "unavailable" means that the organisation's file has never loaded. */
  find(path: string): Target | "unavailable" | undefined;
  organisations(): readonly OrganisationStatus[];
}

const membersByName = new WeakMap<Target, Map<string, Target>>();

export function memberOf(combined: Target, name: string): Target | undefined {
  const members = membersByName.get(combined) ?? new Map(combined.members?.map((member) => [member.server, member]));
  if (!membersByName.has(combined)) membersByName.set(combined, members);
  return members.get(name);
}

/** Like `Targets.find`, but also finds a member of the combined server that `--server` serves alone. */
export function findWithMembers(targets: Targets, path: string): ReturnType<Targets["find"]> {
  const found = targets.find(path);
  const alone = found ? undefined : targets.find("/mcp");
  return typeof alone === "object" ? alone.members?.find((member) => member.path === path) : found;
}

/** The file and line that set a value, or else its nearest enclosing value. */
export function sourceOf(policy: Policy, ...setting: JsonPath): string | undefined {
  for (let length = setting.length; length > 0; length--) {
    const source = policy.sources[toPointer(setting.slice(0, length))];
    if (source !== undefined) return source;
  }
  return undefined;
}

/** Wraps `derive` so that it runs once for each policy. */
export function perPolicy<Derived>(derive: (policy: Policy) => Derived): (policy: Policy) => Derived {
  const derived = new WeakMap<Policy, Derived>();
  return (policy) => {
    const known = derived.get(policy);
    if (known !== undefined || derived.has(policy)) return known as Derived;
    return derived.set(policy, derive(policy)).get(policy) as Derived;
  };
}

/**
 * Returns a function that gives the target with its newest policy. A server that was removed keeps its last policy, for
 * streams that are still open.
 */
export function following(targets: Targets, first: Target): () => Target {
  let target = first;
  let version: number | undefined;
  return () => {
    if (version === targets.version) return target;
    const newest = findWithMembers(targets, target.path);
    if (typeof newest === "object") target = newest;
    version = targets.version;
    return target;
  };
}

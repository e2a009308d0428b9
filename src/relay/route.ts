import { createHash } from "node:crypto";
import { shortKey } from "../catalogue/short-key.js";
import type { Caller } from "../checks/check.js";
import type { Target } from "../policy/policy.js";
import type { UpstreamSettings } from "../policy/settings.js";
import type { Headers } from "../protocol/mcp-headers.js";
import type { ChannelFailure } from "./channel.js";
import type { UpstreamSignIn } from "./credential.js";

export type BoundIdKind = "session" | "task" | "state" | "event";

/** Ties a server's opaque id to one caller, so that it is useless to anyone else. */
export interface IdBinding {
  /** The same id always gives the same result, in visible ASCII if the id is. */
  wrap(kind: BoundIdKind, id: string): string;
  /** Undefined if it was not wrapped for this caller. */
  unwrap(kind: BoundIdKind, wrapped: string): string | undefined;
}

/** Whether a caller who was admitted still would be. */
export interface Standing {
  /** Why this version of the policy would refuse them. Their token may have expired `graceMs` ago. It does no I/O. */
  objection(target: Target, graceMs: number): ChannelFailure | undefined;
  /** Whether it also rests on a sign-in in the store, which `reread` fetches for the next `objection`. */
  readonly isStored: boolean;
  reread(): Promise<void>;
}

/** Who is talking to which server. */
export interface Route {
  /** The server under its newest policy, so that a reload applies to streams that are already open. */
  target(): Target;
  /** The combined server whose URL the host used, if `target` is one of its members. */
  combined?(): Target;
  caller: Caller;
  /** Differs between any two callers. Empty when anonymous. */
  callerKey: string;
  /** Whether the host runs on this machine, as under `wrap`. */
  isLocal?: boolean;
  binding?: IdBinding;
  standing?: Standing;
  publicUrl?: string;
  signIn?: UpstreamSignIn;
  /** What Sallyport has sent the server to sign in. These are masked if the server echoes them. */
  credentials: readonly string[];
  /** Present if the server can tell this caller from others, and so may list other tools to them. */
  seenAs?: string;
  /** The server's id for a 2025-era session. */
  session?: string;
  /** The cookies that this session began with, if the id that its host has carries them. */
  sessionCookies?: { session: string; cookies: string; sealed: string };
  /** The host's headers that `passHeaders` names. Only `checked` is sent, also with Sallyport's own requests. */
  passedHeaders?: { given: Headers; checked?: Headers };
  /** The version in the host's header, or the one that `initialize` settled on. A request's own overrides it. */
  protocol?: string;
  /** What `catalogueKeyOf` last worked out, and from what. */
  catalogueKey?: { key: string; target: Target; session: string | undefined } | undefined;
}

/** Names the server, the caller and the session. */
export function scopeOf(route: Route): string {
  return `${route.target().path}\n${route.callerKey}\n${route.session ?? ""}\n`;
}

/** Equal for two routes to which a server lists the same. */
export function catalogueKeyOf(route: Route): string {
  const { catalogueKey: known, session } = route;
  const target = route.target();
  if (known?.target === target && known.session === session) return known.key;
  const { path, upstream } = target;
  // A stdio server has processes of its own for each caller.
  const caller = upstream.kind === "stdio" ? route.callerKey : (route.seenAs ?? "");
  // A header such as X-MCP-Toolsets chooses what is listed.
  const headers = route.passedHeaders ? JSON.stringify(route.passedHeaders.given) : "";
  const key = shortKey(`${path}\n${fingerprintOf(upstream)}\n${caller}\n${headers}\n${session ?? ""}`);
  route.catalogueKey = { key, target, session };
  return key;
}

/** Under `wrap`, one route sees every token for as long as the host runs. */
const MAX_CREDENTIALS = 100;

/** Has these masked, should the server echo them. */
export function noteCredentials(route: Route, sent: readonly string[]): void {
  const unknown = sent.filter((secret) => !route.credentials.includes(secret));
  if (unknown.length === 0) return;
  route.credentials = [
    ...new Set([...route.target().credentials, ...route.credentials.slice(-MAX_CREDENTIALS), ...unknown]),
  ];
}

const fingerprints = new WeakMap<UpstreamSettings, string>();

/** Equal for two versions of a policy that reach the same server in the same way. */
export function fingerprintOf(upstream: UpstreamSettings): string {
  const known = fingerprints.get(upstream);
  if (known) return known;
  const fingerprint = createHash("sha256").update(JSON.stringify(upstream)).digest("base64url").slice(0, 22);
  fingerprints.set(upstream, fingerprint);
  return fingerprint;
}

/** Each server has its own partition of the store, so that one organisation cannot fill another's. */
export function storeKey(
  kind: "approval" | "answer" | "task" | "request" | "mask" | "cookies" | "combined",
  scope: string,
  name: string,
): string {
  return `${kind}${scope.slice(0, scope.indexOf("\n"))}:${name}`;
}

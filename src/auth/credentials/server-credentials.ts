import { LRUCache } from "lru-cache";
import type { Target } from "../../policy/policy.js";
import type { HttpUpstreamSettings } from "../../policy/settings.js";
import type { UpstreamCredential } from "../../relay/credential.js";
import { upTo } from "../../runtime/cache-size.js";
import type { SignInContext } from "../context.js";
import { digest } from "../digest.js";
import { FetchedCredential } from "./fetched-credential.js";
import type { Subject } from "./token-exchange.js";
import { secretsIn, type UpstreamTokens } from "./tokens.js";
import type { TokenHolder, UserCredential } from "./user-credential.js";

const MAX_EXCHANGED = 10_000;
/** An exchanged token that says nothing of its life is fetched again after this. */
const EXCHANGED_MS = 3_600_000;

/** A user's own sign-in to a server. */
export interface UserSignIn {
  id: string;
  credential: UserCredential<TokenHolder>;
  /** The tokens as they were last read from the store. */
  stored(): UpstreamTokens | undefined;
}

/** The credentials for servers, with what this process keeps of them in memory. */
export class ServerCredentials {
  readonly #machines = new WeakMap<HttpUpstreamSettings, FetchedCredential>();
  readonly #exchanged = new LRUCache<string, { target: Target; credential: FetchedCredential }>({
    ...upTo(MAX_EXCHANGED),
    ttl: EXCHANGED_MS,
  });
  readonly #histories = new LRUCache<string, { newest?: UpstreamTokens }>(upTo(MAX_EXCHANGED));

  constructor(private readonly context: SignInContext) {}

  /** The token of the client credentials grant, which all callers share. */
  machine({ upstream, path }: Target): UpstreamCredential | undefined {
    if (upstream.kind !== "http" || upstream.oauth?.grant !== "client_credentials") return undefined;
    const request = async (): Promise<UpstreamTokens> =>
      (await this.context.providers()).upstreams.clientCredentials(upstream);
    const credential = this.#machines.get(upstream) ?? new FetchedCredential(request, this.#historyOf(path));
    this.#machines.set(upstream, credential);
    return credential;
  }

  /** Masks the newest of a user's tokens too, whichever of their requests or replicas has renewed them. */
  ofUser({ path }: Target, { id, credential, stored }: UserSignIn): UpstreamCredential {
    const history = this.#historyOf(`${path} ${id}`);
    return {
      async authorization() {
        const value = await credential.authorization();
        history.newest = credential.tokens;
        return value;
      },
      renew: (rejected) => credential.renew(rejected),
      secrets: () => [credential.tokens, history.newest, stored()].flatMap(secretsIn),
    };
  }

  /** One for each token of a caller, since two of them may have different rights. */
  exchanged(target: Target, callerKey: string, subject: Subject): UpstreamCredential {
    const name = `${target.path} ${digest(subject.token)}`;
    const known = this.#exchanged.get(name);
    if (known?.target === target) return known.credential;
    const request = async (): Promise<UpstreamTokens> =>
      (await this.context.providers()).exchange.exchange(target, subject);
    const credential = new FetchedCredential(request, this.#historyOf(`${target.path} ${callerKey}`));
    this.#exchanged.set(name, { target, credential });
    return credential;
  }

  #historyOf(owner: string): { newest?: UpstreamTokens } {
    const history = this.#histories.get(owner) ?? {};
    this.#histories.set(owner, history);
    return history;
  }
}

export function forwardsAuthorization({ upstream }: Target): boolean {
  return upstream.kind === "http" && upstream.dangerouslyForwardAuthorization === true;
}

export function forwarded(authorization: string | undefined): UpstreamCredential | undefined {
  if (!authorization) return undefined;
  const secrets = [authorization.slice(authorization.indexOf(" ") + 1)];
  return { authorization: async () => authorization, renew: async () => false, secrets: () => secrets };
}

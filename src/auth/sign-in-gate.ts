import type { IncomingHttpHeaders } from "node:http";
import { LRUCache } from "lru-cache";
import type { Target } from "../policy/policy.js";
import { ChannelFailure } from "../relay/channel.js";
import type { UpstreamCredential, UpstreamSignIn } from "../relay/credential.js";
import { addressesOf, issuesTokens, tokenToExchange, upstreamToAuthorise } from "./addresses.js";
import { bindIds } from "./callers/binding.js";
import type { Admitted, Gate, MemberSignIn, TurnedAway } from "./callers/gate.js";
import type { Identity } from "./callers/identity.js";
import { scopesToAskFor } from "./callers/jwt-scopes.js";
import { type Proof, proofIn } from "./callers/proof.js";
import { CallerStanding } from "./callers/standing.js";
import type { SignInContext } from "./context.js";
import { forwarded, forwardsAuthorization, ServerCredentials } from "./credentials/server-credentials.js";
import { scopesToOffer } from "./credentials/step-up.js";
import { asSignInError, isOutage, isUserDenied, type SignInCode, SignInError, statusOf } from "./errors.js";
import { linkedSignIn } from "./issuer/links.js";

/** A busy host shows the same key or token many times a second. */
const RECENT_MS = 1000;
const RECENT_HEADER_BYTES = 2 * 2 ** 20;

/** Finds out who is calling, and with which credential their requests go to the server. */
export class SignInGate implements Gate {
  readonly #credentials: ServerCredentials;
  /**
   * By server and `Authorization`. Left out are sign-ins in the store, which another replica may have ended, and those
   * with a credential for the server, which may be due.
   */
  readonly #recent = new LRUCache<string, { target: Target; admitted: Admitted; until: number }>({
    maxSize: RECENT_HEADER_BYTES,
    sizeCalculation: (_entry, key) => key.length + 1024,
  });

  constructor(private readonly context: SignInContext) {
    this.#credentials = new ServerCredentials(context);
  }

  async authenticate(target: Target, { authorization }: IncomingHttpHeaders): Promise<Admitted | TurnedAway> {
    const key = authorization === undefined ? target.path : `${target.path} ${authorization}`;
    const recent = this.#recent.get(key);
    if (recent?.target === target && Date.now() < recent.until) return recent.admitted;
    let identity: Identity | undefined;
    try {
      const proof = await proofIn(this.context, target, authorization);
      identity = proof.identify(target);
      const signIn = target.members ? {} : this.#signInToServer(target, proof, identity, authorization);
      // Fetches the server's token before the response starts, while a failure can still get the right HTTP status.
      if (signIn.credential && (await signIn.credential.authorization()) === undefined) {
        throw new SignInError("auth.expired");
      }
      const admitted = this.#admitted(target, proof, identity, signIn, authorization);
      if (!admitted.standing.isStored && !signIn.credential)
        this.#recent.set(key, {
          target,
          admitted,
          until: Math.min(Date.now() + RECENT_MS, proof.expiresAt ?? Number.POSITIVE_INFINITY),
        });
      return admitted;
    } catch (error) {
      return this.#turnAway(target, asSignInError(error).about(identity?.caller));
    }
  }

  #admitted(
    target: Target,
    proof: Proof,
    identity: Identity,
    signIn: UpstreamSignIn,
    authorization?: string,
  ): Admitted {
    return {
      admitted: true,
      ...identity,
      ...this.#forRelay(target, identity, signIn),
      standing: new CallerStanding(proof, identity, target, this.#ending),
      toMember: (member) =>
        this.#signInToMember(member, proof, identity, authorization).then(
          (toMember) => this.#forRelay(member, identity, toMember),
          this.#notSent(member, identity),
        ),
    };
  }

  /** Adds the binding of ids, and has the credential fail in the relay's terms. */
  #forRelay(target: Target, identity: Identity, { credential, ...signIn }: MemberSignIn): MemberSignIn {
    const { state } = this.context;
    const signer = issuesTokens(target) ? state.durable().sealer : state.signer;
    const notSent = this.#notSent(target, identity);
    return {
      ...signIn,
      binding: identity.callerKey === "" ? undefined : bindIds(signer, target, identity.callerKey),
      credential: credential && {
        authorization: () => credential.authorization().catch(notSent),
        renew: (rejected, challenge) => credential.renew(rejected, challenge).catch(notSent),
        secrets: () => credential.secrets(),
      },
    };
  }

  #notSent(target: Target, { caller }: Identity): (error: unknown) => never {
    return (error) => {
      throw this.#failure(target, asSignInError(error).about(caller), false);
    };
  }

  async #signInToMember(
    member: Target,
    proof: Proof,
    identity: Identity,
    authorization?: string,
  ): Promise<MemberSignIn> {
    if (!upstreamToAuthorise(member))
      return { credential: this.#signInToServer(member, proof, identity, authorization).credential };
    const linked = await linkedSignIn(this.context, member, identity);
    const credential = linked && this.#credentials.ofUser(member, linked);
    const isSignedIn = (await credential?.authorization()) !== undefined;
    const signInUrl = `${addressesOf(this.context.publicUrl(), member).endpoints}/connect`;
    return { credential: isSignedIn ? credential : undefined, signInUrl };
  }

  #signInToServer(target: Target, proof: Proof, identity: Identity, authorization?: string): UpstreamSignIn {
    const upstream = upstreamToAuthorise(target);
    if (upstream && proof.upstream) {
      const credential = this.#credentials.ofUser(target, proof.upstream);
      const held = proof.upstream.stored()?.scopes ?? [];
      const stepUp = (challenge: string | undefined): string | undefined => {
        const scopes = scopesToOffer(upstream, held, challenge);
        return scopes && this.#challenge(target, "auth.scope_missing", scopes);
      };
      return { credential, challenge: this.#challenge(target, "auth.expired"), stepUp };
    }
    if (tokenToExchange(target)) return { credential: this.#exchanged(target, proof, identity) };
    if (!forwardsAuthorization(target) || !proof.isForwardable)
      return { credential: this.#credentials.machine(target) };
    const credential = forwarded(authorization);
    if (target.auth) return { credential, challenge: this.#challenge(target, "auth.expired") };
    return { credential, challenge: credential ? 'Bearer error="invalid_token"' : "Bearer" };
  }

  #exchanged(target: Target, { subject }: Proof, { callerKey }: Identity): UpstreamCredential {
    if (subject) return this.#credentials.exchanged(target, callerKey, subject);
    throw new SignInError("auth.sign_in_required", "This server needs a token of the company's, which a key is not.");
  }

  readonly #ending = (target: Target, error: unknown): ChannelFailure =>
    this.#failure(target, asSignInError(error), true);

  #failure(target: Target, error: SignInError, wasSent: boolean): ChannelFailure {
    const { code, status, detail, challenge } = this.#turnAway(target, error);
    const headers: Record<string, string> = challenge ? { "www-authenticate": challenge } : {};
    return new ChannelFailure(code, wasSent, detail, { status, headers });
  }

  #turnAway(target: Target, error: SignInError): TurnedAway {
    const { code, message, person } = error;
    this.context.report(target, error);
    // An outage's message names the operator's hosts and settings.
    const detail = (!isOutage(error) && message) || undefined;
    // Signing in again would not help here, and a challenge would make the host try it.
    const challenge = isOutage(error) || isUserDenied(error) ? undefined : this.#challenge(target, code);
    return { admitted: false, status: statusOf(error), code, detail, challenge, user: person?.id || undefined };
  }

  /** RFC 6750 section 3 and RFC 9728 section 5.1. */
  #challenge(target: Target, code: SignInCode, scopes = scopesToAskFor(target.auth?.jwt)): string {
    const error = code === "auth.scope_missing" ? "insufficient_scope" : "invalid_token";
    const parameters = [
      code !== "auth.missing" && `error="${error}"`,
      `resource_metadata="${addressesOf(this.context.publicUrl(), target).resourceMetadata}"`,
      scopes?.length && `scope="${scopes.join(" ")}"`,
    ];
    return `Bearer ${parameters.filter(Boolean).join(", ")}`;
  }
}

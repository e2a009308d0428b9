import { registerClient, validateAuthorizationResponseIssuer } from "@modelcontextprotocol/client";
import { LRUCache } from "lru-cache";
import type { HttpUpstreamSettings } from "../../policy/settings.js";
import { upTo } from "../../runtime/cache-size.js";
import { digest, randomId } from "../digest.js";
import { asSignInError, errorWord, failedAt, rejectsClient, unusable } from "../errors.js";
import type { ClientCredentials } from "../outbound/client-auth.js";
import { offlineParameters } from "../outbound/dialect.js";
import type { Fetch, Outbound } from "../outbound/fetch.js";
import { remember } from "../outbound/remember.js";
import type { Visit } from "../outbound/visit.js";
import { type Authority, checkBrowserFlow, discover, endpointOf } from "./discover.js";
import { clientMetadata } from "./own-metadata.js";
import { requestToken } from "./token-request.js";
import { succeeding, type UpstreamTokens } from "./tokens.js";

/** Sallyport as the OAuth client of its upstreams. */
export class UpstreamOAuth {
  /** The issuer at which each configured client was first used. */
  readonly #issuers = new LRUCache<string, string>(upTo(10_000));

  constructor(private readonly outbound: Outbound) {}

  readonly authority = remember(async (upstream: HttpUpstreamSettings): Promise<Authority> => {
    const found = await discover(upstream, this.#fetch(upstream));
    const { clientId, issuer, tokenUrl } = upstream.oauth ?? {};
    if (clientId && !issuer && !tokenUrl) {
      const client = JSON.stringify([upstream.url, clientId]);
      if ((this.#issuers.get(client) ?? found.metadata.issuer) !== found.metadata.issuer) {
        throw unusable(
          "The server now names another issuer, which must not get this client's secret. Set oauth.issuer.",
        );
      }
      this.#issuers.set(client, found.metadata.issuer);
    }
    return found;
  });

  /**
   * Registers Sallyport as a client. `documentUrl` is its client ID metadata document, usable only by a server that can
   * fetch it. A registration is limited to its scopes, so one for step-up lists every scope on offer. Otherwise anyone
   * could cause a new registration for each set of scopes.
   */
  async register(
    upstream: HttpUpstreamSettings,
    redirectUri: string,
    { documentUrl = "", isStepUp = false } = {},
  ): Promise<ClientCredentials> {
    const authority = await this.authority(upstream);
    const { metadata } = authority;
    checkBrowserFlow(authority);
    if (!metadata.registration_endpoint) {
      if (metadata.client_id_metadata_document_supported && documentUrl.startsWith("https:")) {
        return { clientId: documentUrl };
      }
      throw unusable(
        `The authorization server registers no clients. Register ${redirectUri} there, and set oauth.clientId.`,
      );
    }
    const offered = metadata.token_endpoint_auth_methods_supported ?? ["none"];
    const method = ["none", "client_secret_basic", "client_secret_post"].find((each) => offered.includes(each));
    const client = await registerClient(metadata.issuer, {
      metadata,
      clientMetadata: { ...clientMetadata(redirectUri), token_endpoint_auth_method: method },
      scope: (isStepUp ? metadata.scopes_supported?.join(" ") : scopeToAsk(upstream, authority)) || undefined,
      fetchFn: this.#fetch(upstream),
    }).catch(failedAt("Registering with the server's authorization server"));
    return {
      clientId: client.client_id,
      clientSecret: client.client_secret,
      clientAuth: client.token_endpoint_auth_method,
    };
  }

  async authorizationUrl(upstream: HttpUpstreamSettings, visit: Visit, registration?: ClientCredentials): Promise<URL> {
    const authority = await this.authority(upstream);
    checkBrowserFlow(authority);
    const scope = scopeToAsk(upstream, { ...authority, scopes: scopesOf(authority, visit) });
    const url = new URL(authority.metadata.authorization_endpoint);
    const parameters = {
      ...offlineParameters(authority.metadata, scope.split(" ")),
      ...upstream.oauth?.parameters,
      response_type: "code",
      client_id: clientOf(upstream, registration).clientId,
      redirect_uri: visit.redirectUri,
      state: visit.state,
      code_challenge: digest(visit.verifier),
      code_challenge_method: "S256",
      scope,
      resource: authority.resource,
    };
    for (const [name, value] of Object.entries(parameters)) if (value) url.searchParams.set(name, value);
    return url;
  }

  /** `issuer` is the one that the browser was sent to. The caller has matched `state`. */
  async finish(
    upstream: HttpUpstreamSettings,
    visit: Visit & { issuer: string },
    answer: URLSearchParams,
    registration?: ClientCredentials,
  ): Promise<UpstreamTokens> {
    const authority = await this.authority(upstream);
    checkIssuer(authority, visit.issuer, answer.get("iss") ?? undefined);
    const code = answer.get("code");
    if (!code || answer.has("error")) {
      throw asSignInError({ error: errorWord(answer.get("error")) ?? "no_code" }, "The server's sign-in");
    }
    const grant = {
      grant_type: "authorization_code",
      code,
      code_verifier: visit.verifier,
      redirect_uri: visit.redirectUri,
    };
    return this.#request(
      upstream,
      { endpoint: endpointOf(authority), scopes: scopesOf(authority, visit), registration },
      grant,
    );
  }

  /**
   * Whether the provider says that it does not know this client. At the authorization endpoint it would tell only the
   * user's browser, so this redeems a made-up code, which a known client is refused with another error.
   */
  async hasForgotten(
    upstream: HttpUpstreamSettings,
    registration: ClientCredentials,
    redirectUri: string,
  ): Promise<boolean> {
    const endpoint = endpointOf(await this.authority(upstream));
    const code = { code: randomId(), code_verifier: randomId(32), redirect_uri: redirectUri };
    return this.#request(
      upstream,
      { endpoint, scopes: [], registration },
      { grant_type: "authorization_code", ...code },
    ).then(
      () => false,
      (error) => rejectsClient(asSignInError(error)),
    );
  }

  async refresh(upstream: HttpUpstreamSettings, tokens: UpstreamTokens): Promise<UpstreamTokens> {
    const grant = { grant_type: "refresh_token", refresh_token: tokens.refreshToken ?? "" };
    return succeeding(tokens, await this.#request(upstream, tokens, grant));
  }

  async clientCredentials(upstream: HttpUpstreamSettings): Promise<UpstreamTokens> {
    const authority = await this.authority(upstream);
    const { scopes } = authority;
    return this.#request(
      upstream,
      { endpoint: endpointOf(authority), scopes },
      {
        ...upstream.oauth?.parameters,
        grant_type: "client_credentials",
        ...(scopes.length > 0 && { scope: scopes.join(" ") }),
      },
    );
  }

  #request(
    upstream: HttpUpstreamSettings,
    before: Omit<UpstreamTokens, "accessToken">,
    grant: Record<string, string>,
  ): Promise<UpstreamTokens> {
    const { registration } = before;
    const section = registration ? undefined : "oauth";
    return requestToken(
      { client: clientOf(upstream, registration), section, fetch: this.#fetch(upstream) },
      before,
      grant,
    );
  }

  #fetch({ url, oauth }: HttpUpstreamSettings): Fetch {
    return this.outbound.guarded(url, oauth?.issuer, oauth?.tokenUrl);
  }
}

function clientOf({ oauth }: HttpUpstreamSettings, registration: ClientCredentials | undefined): ClientCredentials {
  return registration ?? { ...oauth, clientId: oauth?.clientId ?? "" };
}

function scopesOf({ scopes }: Authority, visit: Visit): string[] {
  return [...new Set([...scopes, ...(visit.scopes ?? [])])];
}

function scopeToAsk({ oauth }: HttpUpstreamSettings, { scopes, metadata }: Authority): string {
  const offline = !oauth?.scopes && scopes.length > 0 && metadata.scopes_supported?.includes("offline_access");
  return [...new Set(offline ? [...scopes, "offline_access"] : scopes)].join(" ");
}

/** Against mix-up (RFC 9207): a code goes only to the token endpoint of the server that issued it. */
function checkIssuer({ metadata, issuerKnown }: Authority, visited: string, iss: string | undefined): void {
  const mixUp = unusable("The answer is not from the authorization server that the sign-in was sent to.");
  if (metadata.issuer !== visited) throw mixUp;
  try {
    validateAuthorizationResponseIssuer({
      iss,
      expectedIssuer: issuerKnown ? visited : undefined,
      issParameterSupported: metadata.authorization_response_iss_parameter_supported === true,
    });
  } catch {
    throw mixUp;
  }
}

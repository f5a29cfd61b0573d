import type { Configuration } from "openid-client";
import { FetchFailure } from "../../../outbound/fetch-json.js";
import { fetchSmall } from "../../../outbound/fetch-small.js";
import type { LoginOptions } from "../../../schemas/login.js";
import { quote, RegistryError } from "../../kernel/errors.js";
import type { Logger } from "../../kernel/host.js";
import { areComplete, personOf } from "./claims.js";
import type { Person } from "./signing-in.js";

/** The secrets of one sign-in, which tie the provider's answer to the browser that began it. */
export interface Challenge {
  readonly state: string;
  readonly nonce: string;
  readonly verifier: string;
}

/** The OpenID Connect provider. Its library loads at the first sign-in. */
export class Provider {
  #discovering: Promise<Configuration> | undefined;

  constructor(
    private readonly login: LoginOptions,
    private readonly redirectUri: string,
    private readonly logger: Logger,
  ) {}

  /** Where to send a browser to sign in. */
  async authorizationUrl({ state, nonce, verifier }: Challenge): Promise<string> {
    const client = await import("openid-client");
    const configuration = await this.#discover();
    const offersGroups = configuration.serverMetadata().scopes_supported?.includes("groups");
    const scopes = this.login.scopes ?? ["profile", "email", ...(offersGroups ? ["groups"] : [])];
    const parameters = {
      redirect_uri: this.redirectUri,
      scope: [...new Set(["openid", ...scopes])].join(" "),
      state,
      nonce,
      code_challenge: await client.calculatePKCECodeChallenge(verifier),
      code_challenge_method: "S256",
    };
    try {
      return client.buildAuthorizationUrl(configuration, parameters).href;
    } catch (error) {
      throw this.#refusalFor(error);
    }
  }

  /** Trades the code that the browser came back with for who they are. */
  async identify(query: URLSearchParams, { state, nonce, verifier }: Challenge): Promise<Person> {
    const client = await import("openid-client");
    const configuration = await this.#discover();
    const url = new URL(`${this.redirectUri}?${query.toString()}`);
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
    try {
      const tokens = await client.authorizationCodeGrant(configuration, url, checks);
      const claims = tokens.claims();
      if (claims === undefined) throw new Error("there is no ID token");
      const hasMore =
        !areComplete(this.login, claims) && configuration.serverMetadata().userinfo_endpoint;
      const more =
        hasMore && (await client.fetchUserInfo(configuration, tokens.access_token, claims.sub));
      return personOf(this.login, { ...(more || {}), ...claims });
    } catch (error) {
      if (!(error instanceof client.AuthorizationResponseError)) throw this.#refusalFor(error);
      const message = `The provider did not sign you in. It says ${quote(error.error)}.`;
      throw new RegistryError("forbidden", message);
    }
  }

  /**
   * Sign-ins are rare, so each asks afresh, and those at one time share the question. Nobody is then
   * sent to a provider that is down, and its new keys count at once.
   */
  #discover(): Promise<Configuration> {
    return (this.#discovering ??= discover(this.login)
      .catch((error: unknown) => {
        throw outageIn(error) ?? outage(`login.issuer names no provider: ${problemIn(error)}`);
      })
      .finally(() => (this.#discovering = undefined)));
  }

  #refusalFor(error: unknown): RegistryError {
    const known = error instanceof RegistryError ? error : outageIn(error);
    if (known !== undefined) return known;
    const problem = problemIn(error);
    this.logger.warn({ problem }, "a sign-in failed");
    const message =
      problem === "invalid_grant"
        ? "This sign-in was used already, or took too long."
        : `The provider's answer cannot be accepted: ${problem}.`;
    return new RegistryError("invalid_request", message);
  }
}

/** The library's errors hold whole responses, with tokens in them, so only their words are kept. */
function problemIn(thrown: unknown): string {
  const { message, cause, error, status } = thrown as Error & { error?: unknown; status?: unknown };
  if (error === "invalid_client" || (status === 401 && error === undefined)) {
    return "it refused this index, so check login.clientId and login.clientSecret";
  }
  if (typeof error === "string") return error.slice(0, 100);
  return cause instanceof Error ? cause.message : message;
}

function outageIn(error: unknown): RegistryError | undefined {
  const { cause } = error as Error;
  return cause instanceof FetchFailure ? outage(cause.message) : undefined;
}

function outage(cause: string): RegistryError {
  const message = `Signing in is not possible now: ${cause}. API tokens still work.`;
  return new RegistryError("unavailable", message, { retryAfterSeconds: 30 });
}

async function discover({
  issuer,
  clientId,
  clientSecret,
  allowHttp,
}: LoginOptions): Promise<Configuration> {
  const client = await import("openid-client");
  const [basic, post] = [
    client.ClientSecretBasic(clientSecret),
    client.ClientSecretPost(clientSecret),
  ];
  const authenticate: typeof basic = (server, ...rest) => {
    const methods = server.token_endpoint_auth_methods_supported;
    (methods?.includes("client_secret_basic") === false ? post : basic)(server, ...rest);
  };
  return client.discovery(new URL(issuer), clientId, undefined, authenticate, {
    [client.customFetch]: (url, request) => fetchSmall(url, request, "the provider", allowHttp),
    // `fetchSmall` refuses plain http, but unlike the library it allows it on loopback.
    execute: [client.allowInsecureRequests, client.enableNonRepudiationChecks],
  });
}

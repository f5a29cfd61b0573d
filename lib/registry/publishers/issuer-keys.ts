import { Type } from "@sinclair/typebox";
import type { JWTVerifyGetKey } from "jose";
import { validator } from "../../schemas/validate.js";
import { RegistryError } from "../errors.js";
import { FetchFailure, fetchJson } from "../fetch-json.js";
import type { Issuer } from "./issuers.js";

/** How long a key that its issuer has withdrawn may still be trusted. */
const KEEP_MS = 600_000;
/** The least time between two fetches, since anyone can send a token with an unknown key id. */
const PAUSE_MS = { afterSuccess: 60_000, afterFailure: 10_000 };

const checkDiscovery = validator(Type.Object({ issuer: Type.String(), jwks_uri: Type.String() }));
const checkKeySet = validator(
  Type.Object({ keys: Type.Array(Type.Object({ kty: Type.String() })) }),
);

/** Finds the key that signed a token. It first contacts the issuer when the first token arrives. */
export function issuerKeys(issuer: Issuer): JWTVerifyGetKey {
  let known: { findKey: JWTVerifyGetKey; expiresAt: number } | undefined;
  let attempt: Promise<JWTVerifyGetKey> | undefined;
  let retryAt = Infinity;

  async function load(): Promise<JWTVerifyGetKey> {
    retryAt = Infinity;
    try {
      known = { findKey: await download(issuer), expiresAt: performance.now() + KEEP_MS };
      retryAt = performance.now() + PAUSE_MS.afterSuccess;
      return known.findKey;
    } catch (cause) {
      retryAt = performance.now() + PAUSE_MS.afterFailure;
      if (!(cause instanceof FetchFailure)) throw cause;
      const message = `The keys of the issuer ${issuer.url} could not be fetched: ${cause.message}.`;
      const retryAfterSeconds = PAUSE_MS.afterFailure / 1000;
      throw new RegistryError("unavailable", message, { cause, retryAfterSeconds });
    }
  }

  return async (header, token) => {
    if (known && performance.now() < known.expiresAt) {
      try {
        return await known.findKey(header, token);
      } catch (error) {
        if ((error as { code?: string }).code !== "ERR_JWKS_NO_MATCHING_KEY") throw error;
      }
    }
    if (attempt === undefined || performance.now() >= retryAt) attempt = load();
    return (await attempt)(header, token);
  };
}

async function download({ url }: Issuer): Promise<JWTVerifyGetKey> {
  const discovery = checkDiscovery(
    await fetchJson(`${url}/.well-known/openid-configuration`, "its discovery document"),
  );
  if (!discovery.ok || discovery.value.issuer !== url) {
    throw new FetchFailure("its discovery document lacks a jwks_uri or names another issuer");
  }
  const keysUrl = discovery.value.jwks_uri;
  if (!URL.canParse(keysUrl) || new URL(keysUrl).origin !== new URL(url).origin) {
    throw new FetchFailure("its jwks_uri lies outside its own origin");
  }
  const keySet = checkKeySet(await fetchJson(keysUrl, "its key set"));
  if (!keySet.ok) throw new FetchFailure("its key set is not a JSON Web Key Set");
  const { createLocalJWKSet } = await import("jose");
  return createLocalJWKSet(keySet.value);
}

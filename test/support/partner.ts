import { generateKeyPairSync, type KeyObject, sign } from "node:crypto";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

export interface PartnerKey {
  key_identifier: string;
  key: string;
  is_current: boolean;
}

/** A reporting partner: a real key server on loopback, stopped when the test ends. */
export async function startPartner(name = "scanner") {
  const privateKeys = new Map<string, KeyObject>();
  const server = createServer((request, response) => {
    partner.requests.push(request.url ?? "");
    if (partner.answer) return partner.answer(request, response);
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ public_keys: partner.keys }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const partner = {
    options: {
      name,
      keysUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/keys`,
      keyIdHeader: `${name}-Key-Id`,
      signatureHeader: `${name}-Signature`,
    },
    keys: [] as PartnerKey[],
    requests: [] as string[],
    /** Set this to answer with something other than the key document. */
    answer: undefined as RequestListener | undefined,

    addKey(id: string, pair = generateKeyPairSync("ec", { namedCurve: "P-256" })) {
      const key = pair.publicKey.export({ type: "spki", format: "pem" }).toString();
      const entry = { key_identifier: id, key, is_current: true };
      privateKeys.set(id, pair.privateKey);
      partner.keys.push(entry);
      return entry;
    },

    sign(body: string | Buffer, keyId = "first", digest: string | null = "sha256") {
      return sign(digest, Buffer.from(body), privateKeys.get(keyId)!).toString("base64");
    },

    /** The headers of a signed report. */
    headers(body: string | Buffer, keyId = "first", digest = "sha256"): Record<string, string> {
      return {
        "content-type": "application/json",
        [partner.options.keyIdHeader]: keyId,
        [partner.options.signatureHeader]: partner.sign(body, keyId, digest),
      };
    },

    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
  partner.addKey("first");
  onTestFinished(partner.stop);
  return partner;
}

export type Partner = Awaited<ReturnType<typeof startPartner>>;

import { parseJson, readRawBody } from "../http/body.js";
import type { Area } from "../http/site.js";
import { discloseTokens, identifyPartner } from "../registry/disclosure/disclose.js";
import { partnersOf } from "../registry/disclosure/partners.js";

/** Secret reporting (spec 4.4). A partner's signature is the only credential that it takes. */
export const secretsArea: Area = {
  name: "secretsRouter",
  needsAdapter: true,
  routes(site) {
    const partners = partnersOf(site.core.settings);
    return [
      {
        method: "post",
        path: "/_/secrets/disclose-token",
        async handle(request, response) {
          const claims = partners.flatMap((partner) => {
            const keyId = request.get(partner.keyIdHeader);
            const signature = request.get(partner.signatureHeader);
            return keyId && signature ? { partner, keyId, signature } : [];
          });
          // A request that names no partner is refused without reading it.
          const body = claims.length === 0 ? Buffer.alloc(0) : await readRawBody(site, request);
          const partner = await identifyPartner(claims.map((claim) => ({ ...claim, body })));
          await discloseTokens(site.core, partner, parseJson(body));
          response.writeHead(204).end();
        },
      },
    ];
  },
};

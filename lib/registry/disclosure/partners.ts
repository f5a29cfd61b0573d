import { optionError, type Settings } from "../options.js";
import { requireSecureUrl } from "../outbound-url.js";
import { PartnerKeys } from "./partner-keys.js";

/** Somebody who may report exposed tokens. */
export interface Partner {
  readonly name: string;
  readonly keyIdHeader: string;
  readonly signatureHeader: string;
  readonly keys: PartnerKeys;
}

const partnersBySettings = new WeakMap<Settings, readonly Partner[]>();

/** The configured partners. The first call checks what their schema cannot, and throws a TypeError. */
export function partnersOf(settings: Settings): readonly Partner[] {
  const partners = partnersBySettings.get(settings) ?? createPartners(settings);
  partnersBySettings.set(settings, partners);
  return partners;
}

function createPartners({ secrets }: Settings): Partner[] {
  const names = new Set<string>();
  return (secrets?.partners ?? []).map((partner, index) => {
    const { name, keysUrl, keyIdHeader, signatureHeader, allowHttp } = partner;
    const option = `secrets.partners[${index}]`;
    const url = URL.canParse(keysUrl) ? new URL(keysUrl) : undefined;
    if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
      throw optionError(`${option}.keysUrl must be an https URL without credentials`);
    }
    requireSecureUrl(`${option}.keysUrl`, url, allowHttp);
    if (keyIdHeader.toLowerCase() === signatureHeader.toLowerCase()) {
      throw optionError(`${option}.signatureHeader must differ from its keyIdHeader`);
    }
    if (names.has(name)) throw optionError(`${option}.name is that of an earlier partner`);
    names.add(name);
    return { name, keyIdHeader, signatureHeader, keys: new PartnerKeys({ name, keysUrl }) };
  });
}

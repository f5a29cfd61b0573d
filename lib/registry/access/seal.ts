import { createHmac } from "node:crypto";
import type { Settings } from "../kernel/settings.js";

/** Seals one kind of value for a browser to keep. Any process with the same secret can open it. */
export class Seal<Value extends object> {
  constructor(private readonly purpose: string) {}

  /** `endsAt` is in milliseconds since the epoch. */
  async close(settings: Settings, value: Value, endsAt: number): Promise<string> {
    const { EncryptJWT } = await import("jose/jwt/encrypt");
    return new EncryptJWT({ value })
      .setProtectedHeader({ alg: "dir", enc: "A256GCM" })
      .setExpirationTime(Math.ceil(endsAt / 1000))
      .encrypt(this.#key(settings));
  }

  /** The value, or `undefined` for text that is forged, damaged, expired or for another purpose. */
  async open(settings: Settings, text: string): Promise<Value | undefined> {
    const { jwtDecrypt } = await import("jose/jwt/decrypt");
    const algorithms = {
      keyManagementAlgorithms: ["dir"],
      contentEncryptionAlgorithms: ["A256GCM"],
    };
    return jwtDecrypt<{ value: Value }>(text, this.#key(settings), algorithms).then(
      ({ payload }) => payload.value,
      () => undefined,
    );
  }

  #key({ tokenSecret }: Settings): Buffer {
    if (tokenSecret === undefined)
      throw new TypeError("A cookie cannot be sealed without tokenSecret.");
    return createHmac("sha256", tokenSecret).update(`cookie key ${this.purpose}`).digest();
  }
}

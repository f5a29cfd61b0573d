import fc from "fast-check";
import { expect, test } from "vitest";
import { failedCaveat, parseCaveat } from "../../../lib/registry/tokens/caveats.js";
import {
  isSignedBy,
  mintMacaroon,
  parseMacaroon,
  serializeMacaroon,
} from "../../../lib/registry/tokens/macaroon.js";
import { assertProperty } from "../../support/property.js";

const rootKey = Buffer.alloc(32, 7);
const text = fc.string({ unit: "grapheme", maxLength: 200, size: "max" });
const macaroons = fc
  .record({
    location: fc.constant("here"),
    identifier: text,
    caveats: fc.array(text, { maxLength: 5 }),
  })
  .map((content) => mintMacaroon(rootKey, content));
const bytesOf = (macaroon) => Buffer.from(serializeMacaroon(macaroon), "base64url");

test("a macaroon reads back as written, signed by its own key alone", () => {
  assertProperty(
    fc.property(macaroons, (macaroon) => {
      const parsed = parseMacaroon(serializeMacaroon(macaroon));
      expect(parsed).toEqual(macaroon);
      expect([isSignedBy(rootKey, parsed), isSignedBy(Buffer.alloc(32), parsed)]).toEqual([
        true,
        false,
      ]);
    }),
  );
});

test("no macaroon survives a cut, or a changed byte after its unsigned location", () => {
  const locationBytes = 3 + "here".length;
  assertProperty(
    fc.property(macaroons, fc.nat(), fc.integer({ min: 1, max: 255 }), (macaroon, at, flip) => {
      const bytes = bytesOf(macaroon);
      expect(
        parseMacaroon(bytes.subarray(0, at % bytes.length).toString("base64url")),
      ).toBeUndefined();
      bytes[locationBytes + (at % (bytes.length - locationBytes))] ^= flip;
      const changed = parseMacaroon(bytes.toString("base64url"));
      expect(changed !== undefined && isSignedBy(rootKey, changed)).toBe(false);
    }),
  );
});

test("junk is no macaroon", () => {
  const framing = fc.array(fc.constantFrom(0, 1, 2, 4, 6, 32, 0x80, 0xff), { maxLength: 30 });
  assertProperty(
    fc.property(framing, text, (bytes, junk) => {
      expect(parseMacaroon(Buffer.of(2, ...bytes).toString("base64url"))).toBeUndefined();
      expect(parseMacaroon(`${junk} `)).toBeUndefined();
    }),
  );
});

test("no caveat holds for an anonymous write to the whole index outside every period", () => {
  const tagged = fc.tuple(
    fc.integer({ min: 0, max: 5 }),
    fc.array(fc.jsonValue(), { maxLength: 3 }),
  );
  const caveats = fc.oneof(
    text,
    fc.json(),
    tagged.map(([tag, rest]) => JSON.stringify([tag, ...rest])),
  );
  assertProperty(
    fc.property(caveats, (caveat) => {
      expect(failedCaveat([parseCaveat(caveat)], { now: Infinity, project: null })).toBeDefined();
    }),
  );
});

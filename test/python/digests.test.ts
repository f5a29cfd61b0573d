import { expect, test } from "vitest";
import { createDigester } from "../../lib/python/digests.js";

test("digesters that take turns each give their own file's digests", async () => {
  const [abc, empty, other] = await Promise.all([1, 2, 3].map(() => createDigester()));
  for (const letter of "abc") {
    abc.update(Buffer.from(letter));
    other.update(Buffer.alloc(100_000, letter));
  }
  expect(empty.finish()).toEqual({
    md5: "d41d8cd98f00b204e9800998ecf8427e",
    sha256: "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    blake2b_256: "0e5751c026e543b2e8ab2eb06099daa1d1e5df47778f7787faab45cdf12fe3a8",
    size: 0,
  });
  expect(abc.finish()).toEqual({
    md5: "900150983cd24fb0d6963f7d28e17f72",
    sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    blake2b_256: "bddd813c634239723171ef3fee98579b94964e3bb1cb3e427262c8c068d52319",
    size: 3,
  });
});

import assert from "node:assert/strict";
import type { Adapter, RecordQuery } from "../../storage/index.js";
import { assertSame, commit, wholeJournal } from "./assertions.js";
import { entry, ODD_TEXT, record, times } from "./fixtures.js";
import type { Checks } from "./harness.js";

const PRINTABLE = times(95, (index) => String.fromCharCode(32 + index));
const LONG = "x".repeat(1023);
const IDS = [
  ...PRINTABLE,
  ...PRINTABLE.map((character) => `a${character}`),
  ...["10", "a/b", "a%b", "a_b", "a\\b", "a~~", "axb", "A/b", "__proto__", `${LONG}1`, `${LONG}2`],
].sort();

async function ids(adapter: Adapter, query: Partial<RecordQuery>): Promise<string[]> {
  const page = await adapter.listRecords({ kind: "token", limit: 1000, ...query });
  return page.map(({ id }) => id);
}

async function storeIds(adapter: Adapter): Promise<void> {
  const neighbours = ["toke", "Token", "token-use"].map((kind) => record("a0", { kind }));
  const putRecords = [...IDS.toReversed().map((id) => record(id)), ...neighbours];
  await commit(adapter, { putRecords });
}

export const recordChecks: Checks<Adapter> = {
  async "puts, replaces and deletes by kind and id, with no journal entry"(adapter, peer) {
    const key = { kind: "token", id: "a" };
    const others = [record("A"), record("a "), record("a", { kind: "k".repeat(32) })];
    const first = record("a", { value: { old: true } });
    const second = record("a", { revision: "R".repeat(64), value: { new: true } });
    assert.equal(await peer.getRecord(key), undefined);
    await commit(adapter, { putRecords: [first, ...others] });
    assertSame(await peer.getRecord(key), first);
    await commit(adapter, { putRecords: [second] });
    assertSame(await peer.getRecord(key), second);
    assertSame(await peer.listRecords({ kind: "token", after: "A", limit: 1 }), [second]);
    await commit(adapter, { deleteRecords: [key, { kind: "token", id: "absent" }] });
    assert.equal(await peer.getRecord(key), undefined);
    for (const { kind, id } of others)
      assertSame(await peer.getRecord({ kind, id }), record(id, { kind }));
    assertSame(await wholeJournal(peer), []);
    assert.equal(await peer.lastPosition(), 0);
  },

  async "lists in byte order, a page at a time"(adapter, peer) {
    await storeIds(adapter);
    assertSame(await ids(peer, {}), IDS);
    for (let start = 0; start <= IDS.length; start += 25) {
      const page = await ids(peer, { after: IDS[start - 1], limit: 25 });
      assertSame(page, IDS.slice(start, start + 25));
    }
    assertSame(await ids(peer, { after: `${LONG}1`, limit: 1 }), [`${LONG}2`]);
    assertSame(await ids(peer, { after: "b-absent", limit: 1 }), ["c"]);
    assertSame(await ids(peer, { after: "~" }), []);
    assertSame(await ids(peer, { kind: "absent" }), []);
  },

  async "takes a prefix literally"(adapter, peer) {
    await storeIds(adapter);
    const wildcards = ["%", "_", "a%", "a_", "a\\", "a!", "a*", "a?", "a[", "a.", "a'"];
    for (const prefix of ["", "a", "A", "a ", "a/", "a~", "~", "absent", LONG, ...wildcards]) {
      const expected = IDS.filter((id) => id.startsWith(prefix));
      assertSame({ prefix, ids: await ids(peer, { prefix }) }, { prefix, ids: expected });
    }
    assertSame(await ids(peer, { prefix: "a", after: "a/", limit: 2 }), ["a/b", "a0"]);
    assertSame(await ids(peer, { prefix: "a/", after: "A", limit: 2 }), ["a/", "a/b"]);
    assertSame(await ids(peer, { prefix: "a/", after: "a/b" }), []);
  },

  async "keeps any JSON as given, down to the order of keys"(adapter, peer) {
    const value = {
      zebra: { b: 1, a: [null, true, {}, []] },
      [ODD_TEXT]: ODD_TEXT,
      ["__proto__"]: { own: true },
      halfAPair: "\ud83d",
      numbers: [0.1, -1, 1e21, 5e-324, Number.MAX_SAFE_INTEGER],
      a: "2026-01-31T12:00:00Z",
    };
    await commit(adapter, {
      putRecords: [record("a", { value })],
      journal: [entry(null, { details: value })],
    });
    const read = [
      (await peer.getRecord({ kind: "token", id: "a" }))?.value,
      (await peer.listRecords({ kind: "token", limit: 1 }))[0]?.value,
      (await wholeJournal(peer))[0]?.details,
    ];
    for (const each of read) assert.equal(JSON.stringify(each), JSON.stringify(value));
  },

  async "holds a value of 8 MiB"(adapter, peer) {
    const value = { text: "x".repeat(8 * 1024 * 1024 - '{"text":""}'.length) };
    await commit(adapter, { putRecords: [record("large", { value })] });
    const stored = await peer.getRecord({ kind: "token", id: "large" });
    assert.ok(JSON.stringify(stored?.value) === JSON.stringify(value), "The value changed.");
  },
};

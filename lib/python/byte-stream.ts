/** Reads and skips exact numbers of bytes from a stream of chunks. */
export class ByteStream {
  /** How many bytes have been read or skipped. */
  position = 0;
  readonly #chunks: AsyncIterator<Buffer>;
  #pending: Buffer = Buffer.alloc(0);

  constructor(chunks: AsyncIterator<Buffer>) {
    this.#chunks = chunks;
  }

  async hasMore(): Promise<boolean> {
    while (this.#pending.length === 0) {
      const next = await this.#chunks.next();
      if (next.done) return false;
      this.#pending = next.value;
    }
    return true;
  }

  async read(length: number): Promise<Buffer> {
    const end = this.position + length;
    const pieces = [];
    while (this.position < end) pieces.push(await this.#takeUpTo(end));
    return Buffer.concat(pieces);
  }

  async skipTo(end: number): Promise<void> {
    while (this.position < end) await this.#takeUpTo(end);
  }

  async drain(): Promise<void> {
    while (await this.hasMore()) await this.#takeUpTo(Infinity);
  }

  async #takeUpTo(end: number): Promise<Buffer> {
    if (!(await this.hasMore())) throw new Error("unexpected end of file");
    const piece = this.#pending.subarray(0, end - this.position);
    this.#pending = this.#pending.subarray(piece.length);
    this.position += piece.length;
    return piece;
  }
}

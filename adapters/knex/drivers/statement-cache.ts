/** The prepared statements of each connection. There are few, because no SQL holds a value. */
export class StatementCache<Statement> {
  readonly #byConnection = new WeakMap<object, Map<string, Statement>>();

  /** A connection's statements, by their SQL. */
  of(connection: object): Map<string, Statement> {
    let statements = this.#byConnection.get(connection);
    if (statements === undefined) {
      statements = new Map();
      this.#byConnection.set(connection, statements);
    }
    return statements;
  }
}

// Adds to a counter through the built adapter, prints the positions it got, and never closes.
import { filesystemBlobs } from "express-pypi/adapters/filesystem";
import { knexAdapter } from "express-pypi/adapters/knex";

const { config, directory, commits, dieAt } = JSON.parse(process.argv[2]);

function dieAtStatement(connection, done) {
  for (const method of ["query", "execute", "all", "prepare"].filter((name) => connection[name])) {
    const original = connection[method].bind(connection);
    connection[method] = (statement, ...rest) => {
      const sql = statement.text ?? statement.sql ?? statement;
      if (sql.includes(dieAt)) process.kill(process.pid, "SIGKILL");
      return original(statement, ...rest);
    };
  }
  done();
}

const adapter = knexAdapter({
  knex: dieAt ? { ...config, pool: { afterCreate: dieAtStatement } } : config,
  blobs: filesystemBlobs({ directory }),
});

const key = { kind: "counter", id: "one" };
const positions = [];
while (positions.length < commits) {
  const seen = await adapter.getRecord(key);
  const count = (seen?.value.count ?? 0) + 1;
  const result = await adapter.commit({
    expect: [{ ...key, revision: seen?.revision ?? null }],
    putRecords: [{ ...key, revision: `${count}`, value: { count } }],
    journal: [{ at: "", action: "count", actor: null, project: null, details: { count } }],
  });
  if (result.committed) positions.push(...result.positions);
}
console.log(JSON.stringify(positions));

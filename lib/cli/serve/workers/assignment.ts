import cluster from "node:cluster";

/** What the primary process tells a worker as it starts it. */
export interface Assignment {
  /** From 1 to `--workers`. A replacement has the number of the worker that it replaces. */
  readonly number: number;
  readonly address: string;
  readonly port: number;
}

const VARIABLE = "EXPRESS_PYPI_WORKER_ASSIGNMENT";

/** The variables that make a forked `serve` a worker. */
export function environmentFor(assignment: Assignment): NodeJS.ProcessEnv {
  return { [VARIABLE]: JSON.stringify(assignment) };
}

/** This process's assignment, if it is one of our workers and not, say, one of PM2's. */
export function ownAssignment(): Assignment | undefined {
  const text = process.env[VARIABLE];
  return cluster.isWorker && text ? (JSON.parse(text) as Assignment) : undefined;
}

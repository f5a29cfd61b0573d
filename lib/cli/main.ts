#!/usr/bin/env node
import { reportFailure } from "./failure.js";
import { run } from "./program.js";

// The database holds the keys of tokens, so all that we create is for its owner alone.
process.umask(0o077);

// A reader that leaves early, as `head` does, is no reason to complain or to stop half way.
process.stderr.on("error", () => undefined);
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") reportFailure(error);
});

await run(process.argv.slice(2));

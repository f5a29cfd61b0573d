// Loaded into a server under test with --import, so that signals can look into it and hinder it.
import { readFile } from "node:fs/promises";
import { setTimeout } from "node:timers";

const THREADS = 4;

process.on("SIGUSR2", () => {
  globalThis.gc();
  setTimeout(() => {
    globalThis.gc();
    const { heapUsed, external } = process.memoryUsage();
    process.stderr.write(`memory in use: ${heapUsed + external}\n`);
  }, 100);
});

// Reading a named pipe blocks until somebody writes to it, and with it all work on the disk.
process.on("SIGHUP", () => {
  for (let thread = 0; thread < THREADS; thread += 1) void readFile(process.env.BLOCKING_PIPE);
  process.stderr.write("the disk is blocked\n");
});

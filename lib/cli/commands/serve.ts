import type { Command } from "commander";
import { listingFlag, oneOf, upstreamFlag, wholeNumber } from "../flags.js";
import { settingsOf } from "../with-registry.js";

/** Adds `serve`. */
export function addServeCommand(program: Command): void {
  program
    .command("serve")
    .description("serve the index over HTTP")
    .option("--host <address>", "address to listen on (default: 127.0.0.1)")
    .option("--port <number>", "port, or 0 for any free one (default: 8080)", wholeNumber(0, 65535))
    .option("--base-url <url>", "the index's public URL, when it is behind a proxy")
    .option(
      "--read <who>",
      "public or authenticated; required unless --host is loopback",
      oneOf("public", "authenticated"),
    )
    .addOption(upstreamFlag())
    .addOption(listingFlag())
    .option("--quiet", "log only warnings and errors, not requests")
    .option("--metrics", "serve Prometheus metrics at /_/metrics (needs prom-client)")
    .action(async (_flags, command: Command) => {
      const settings = await settingsOf(command);
      const { serve } = await import("../serve/serve.js");
      await serve(settings);
    });
}

import { lookup } from "node:dns/promises";
import { BlockList } from "node:net";
import { UsageError } from "../failure.js";
import type { Settings } from "../settings.js";

const loopback = new BlockList();
loopback.addSubnet("127.0.0.0", 8);
loopback.addAddress("::1", "ipv6");

/** Resolves `--host`. It refuses an address that others can reach until reading has been chosen. */
export async function requireSafeAddress({ host, options }: Settings): Promise<string> {
  const { address, family } = await lookup(host.replace(/^\[(.*)\]$/, "$1")).catch(() => {
    throw new UsageError(`--host ${host} is not an address, or a name that resolves to one.`);
  });
  if (options.access?.read || loopback.check(address, family === 6 ? "ipv6" : "ipv4")) {
    return address;
  }
  throw new UsageError(
    `Other machines can reach --host ${host}, so say who may read: --read authenticated or --read public.`,
  );
}

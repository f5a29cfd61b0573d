import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import net from "node:net";
import path from "node:path";
import { freePort } from "./ports.js";
import { createWorkplace, isRoot, startServer, type ServerControls } from "./server-process.js";

/** A running nginx. */
export interface NginxServer extends ServerControls {
  port: number;
  /** Its origin, with no slash at the end. */
  url: string;
}

/**
 * Starts nginx with one server.
 *
 * @param serverBlock What goes inside `server { … }`, apart from `listen`.
 * @param httpBlock More directives for `http { … }`, such as `upstream` or `proxy_cache_path`.
 */
export async function startNginx(serverBlock: string, httpBlock = ""): Promise<NginxServer> {
  const workplace = await createWorkplace("nginx");
  const port = await freePort();
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  await writeFile(
    path.join(workplace.cwd, "nginx.conf"),
    `daemon off;
    ${isRoot ? "user root;" : ""}
    pid nginx.pid;
    error_log stderr;
    events { worker_connections 4096; }
    http {
      access_log off;
      ${temporary.map((name) => `${name}_temp_path ${name};`).join("\n")}
      ${httpBlock}
      server {
        listen 127.0.0.1:${port};
        ${serverBlock}
      }
    }`,
  );
  const controls = await startServer({
    command: "nginx",
    args: ["-p", workplace.cwd, "-c", "nginx.conf", "-e", "stderr"],
    workplace,
    stopSignal: "SIGTERM",
    async probe() {
      const socket = net.connect(port, "127.0.0.1");
      await once(socket, "connect");
      socket.destroy();
    },
  });
  return { port, url: `http://127.0.0.1:${port}`, ...controls };
}

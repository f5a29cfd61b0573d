import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream";

/** Answers a request itself, or calls `forward` to let the server behind do so. */
export type Fault = (
  request: http.IncomingMessage,
  response: http.ServerResponse,
  forward: () => void,
) => unknown;

export function refuse(response: http.ServerResponse, status: number, code: string): void {
  response.writeHead(status, { "content-type": "application/xml" });
  response.end(`<Error><Code>${code}</Code><Message>Refused.</Message></Error>`);
}

/** Stands before an S3 server on loopback, notes each request, and misbehaves on demand. */
export async function startFaultProxy(targetPort?: number) {
  const server = http.createServer((request, response) => {
    const { method, url, headers } = request;
    proxy.requests.push({ method: method!, url: decodeURIComponent(url!), headers });
    proxy.unfinished++;
    response.on("close", () => proxy.unfinished--);
    proxy.fault(request, response, () => {
      if (targetPort === undefined) return refuse(response, 501, "NotImplemented");
      const target = { host: "127.0.0.1", port: targetPort, method, path: url, headers };
      const onward = http.request(target, (answer) => {
        pipeline(answer, response.writeHead(answer.statusCode!, answer.headers), () => {});
      });
      request.pipe(onward).on("error", () => response.destroy());
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const noFault: Fault = (_request, _response, forward) => forward();
  const proxy = {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: [] as { method: string; url: string; headers: http.IncomingHttpHeaders }[],
    unfinished: 0,
    fault: noFault,
    heal: () => void (proxy.fault = noFault),
    close: () => server.close().closeAllConnections(),
  };
  return proxy;
}

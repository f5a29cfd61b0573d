import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { onTestFinished } from "vitest";

export const WEBHOOK_SECRET = `whsec_${Buffer.alloc(32, "a made-up key ").toString("base64")}`;

/**
 * Starts a receiver on loopback, and stops it when the test ends. `answer(request, response)` gives
 * a status, or nothing to leave the request hanging. Set `receiver.answer` to change it.
 */
export async function startReceiver(answer = () => 204) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const { url, headers } = incoming;
    const request = { url, headers, body: await text(incoming), time: Date.now() };
    requests.push(request);
    const status = await receiver.answer(request, response);
    if (status) response.writeHead(status).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  const url = `http://127.0.0.1:${server.address().port}/hook`;
  const receiver = {
    url,
    answer,
    requests,
    stop,
    /** An item for the `webhooks` option. */
    options: { url, secret: WEBHOOK_SECRET },
    /** Every body so far. It throws if the `standardwebhooks` package refuses a signature. */
    verified: () =>
      requests.map(({ body, headers }) => new Webhook(WEBHOOK_SECRET).verify(body, headers)),
  };
  return receiver;
}

import compression from "compression";
import express from "express";
import session from "express-session";
import helmet from "helmet";
import { once } from "node:events";
import { onTestFinished } from "vitest";

/** Which host the HTTP tests run in. The vitest projects set it, and the version of Express. */
export const HOST = process.env.TEST_HOST ?? "nested";

/** Serves an app on a free loopback port until the test ends, and returns its origin. */
export async function listen(app) {
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

const hosts = {
  async root(routers) {
    return { url: await listen(express().use(routers)), mount: "" };
  },

  async nested(routers) {
    const app = express().use("/tools", express.Router().use("/python", routers));
    return { url: `${await listen(app)}/tools/python`, mount: "/tools/python" };
  },

  async crowded(routers) {
    const app = express().set("json spaces", 2).set("strict routing", true);
    const verify = (request, _response, bytes) => (request.rawBody = bytes);
    app.use(helmet(), compression({ threshold: 0, filter: () => true }));
    app.use(express.json({ verify }), express.urlencoded({ extended: true }));
    app.use(session({ secret: "test", resave: false, saveUninitialized: true }));
    return { url: `${await listen(app.use("/python", routers))}/python`, mount: "/python" };
  },

  /** nginx strips `/python`, so the app never learns where it is mounted. */
  async nginx(routers) {
    const { startNginx } = await import("./real/nginx.js");
    const origin = await listen(express().use(routers));
    const nginx = await startNginx(`
      client_max_body_size 0;
      location /python/ {
        rewrite ^ $request_uri;
        rewrite ^/python(/.*)$ $1 break;
        proxy_pass ${origin}$uri;
        proxy_http_version 1.1;
        proxy_request_buffering off;
        proxy_set_header Host $http_host;
      }`);
    onTestFinished(() => nginx.dispose());
    return { url: `${nginx.url}/python`, mount: "" };
  },
};

export const serveInHost = (routers) => hosts[HOST](routers);

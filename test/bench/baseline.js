// The bare server that the index is compared with. Its argument is a folder that says what to serve.
import express from "express";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

const folder = process.argv[2];
const { route, status, headers, files, isStatic, withoutExpress, mountedAt } = JSON.parse(
  readFileSync(join(folder, "plan.json")),
);

function fromMemory() {
  const bodies = new Map(
    Object.entries(files).map(([path, name]) => [path, readFileSync(join(folder, name))]),
  );
  return (request, response) => {
    response.writeHead(status, { ...headers, "Content-Length": bodies.get(request.url).length });
    response.end(bodies.get(request.url));
  };
}

function inExpress() {
  const app = express().disable("x-powered-by");
  if (mountedAt) return app.use(express.Router().get(mountedAt, fromMemory()));
  return isStatic ? app.use(route, express.static(folder)) : app.get(route, fromMemory());
}

const server = createServer(withoutExpress ? fromMemory() : inExpress());
server.listen(0, "127.0.0.1", () => console.log(server.address().port));

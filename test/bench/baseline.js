// The bare Express that the index is compared with. Its argument is a folder that says what to serve.
import express from "express";
import { readFileSync } from "node:fs";
import { join } from "node:path";

const folder = process.argv[2];
const { route, status, headers, files, isStatic } = JSON.parse(
  readFileSync(join(folder, "plan.json")),
);
const app = express().disable("x-powered-by");

if (isStatic) {
  app.use(route, express.static(folder));
} else {
  const bodies = new Map(
    Object.entries(files).map(([path, name]) => [path, readFileSync(join(folder, name))]),
  );
  app.get(route, (request, response) => {
    response.writeHead(status, { ...headers, "Content-Length": bodies.get(request.url).length });
    response.end(bodies.get(request.url));
  });
}

const server = app.listen(0, "127.0.0.1", () => console.log(server.address().port));

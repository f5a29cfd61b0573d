import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { expect } from "vitest";
import { bearer, PIP_ACCEPT, sha256 } from "../support/start-index.js";
import { FORM_TYPE, formOf } from "./forms.js";

/**
 * Sends one request on a connection of its own, with its path as given, and reads the answer even
 * if it comes early. A body is pieces: a list has a length, any other iterable goes chunked.
 */
export function send(origin, path, { method = "GET", headers = {}, body = undefined } = {}) {
  const length = Array.isArray(body) && {
    "Content-Length": body.reduce((sum, piece) => sum + Buffer.byteLength(piece), 0),
  };
  return new Promise((resolve, reject) => {
    const options = { path, method, agent: false, headers: { ...length, ...headers } };
    const request = http.request(origin, options, (response) => {
      const { statusCode: status, headers } = response;
      buffer(response)
        .then((bytes) => {
          const isJson = /json/.test(headers["content-type"] ?? "") && !headers["content-encoding"];
          resolve({ status, headers, bytes, body: isJson ? JSON.parse(`${bytes}`) : undefined });
        })
        .catch(reject)
        .finally(() => request.destroy());
    });
    request.on("error", reject);
    if (body === undefined) request.end();
    else Readable.from(body).on("error", reject).pipe(request);
  });
}

/** What a test asks of one server, with one token. */
export function clientOf(url, token) {
  const auth = token ? bearer(token) : {};
  const client = {
    url,
    token,
    get: (path, headers = {}) =>
      send(url, path, { headers: { Accept: PIP_ACCEPT, ...auth, ...headers } }),
    json: (method, path, value?, type = "application/json") =>
      send(url, path, {
        method,
        headers: { ...auth, "Content-Type": type },
        body: value === undefined ? undefined : [JSON.stringify(value)],
      }),
    post: (body, headers = {}) =>
      send(url, "/legacy/", {
        method: "POST",
        headers: { ...auth, "Content-Type": FORM_TYPE, ...headers },
        body,
      }),
    upload: (file, more?) => client.post(formOf(file, more)),
    download: (file) => client.get(pathOf(file)),

    /** A download that has its headers, and goes on as it is read. */
    async startDownload(file) {
      const request = http.get(url + pathOf(file), { agent: false, headers: auth });
      const [response] = await once(request, "response");
      return response;
    },

    /** The text that starts a request, for a socket. */
    head(method, path, headers = {}) {
      const lines = Object.entries({ Host: "localhost", ...auth, ...headers });
      return `${method} ${path} HTTP/1.1\r\n${lines.map((line) => `${line.join(": ")}\r\n`).join("")}\r\n`;
    },
    uploadHead: (length) =>
      client.head("POST", "/legacy/", { "Content-Type": FORM_TYPE, "Content-Length": length }),

    /** A bare connection, whose errors are left to show as its end. */
    connect: () => net.connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {}),

    /** Checks that a file is listed with its digest, and downloads whole. */
    async expectWhole(file) {
      const page = await client.get(`/simple/${projectOf(file)}/`);
      const listed = page.body.files?.find(({ filename }) => filename === file.filename);
      const { status, bytes } = await client.download(file);
      const digest = sha256(file.content);
      const found = [listed?.hashes.sha256, status, sha256(bytes)];
      expect(found, file.filename).toEqual([digest, 200, digest]);
    },
  };
  return client;
}

export const projectOf = ({ filename }) => filename.split("-")[0].replaceAll("_", "-");

export const pathOf = (file) => `/packages/${projectOf(file)}/${file.filename}`;

/** Resolves when a socket has closed, for any reason. */
export const closed = (socket) =>
  new Promise((resolve) => (socket.closed ? resolve(undefined) : socket.once("close", resolve)));

/** Checks that an answer has this status, and says when to try again. */
export function expectRetryLater(answer, status) {
  expect(answer.status, `${answer.bytes.subarray(0, 300)}`).toBe(status);
  expect(Number(answer.headers["retry-after"])).toBeGreaterThan(0);
}

/** Repeats a check until it holds. The wait is long, because no test here is about speed. */
export const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 50 });

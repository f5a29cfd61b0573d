import { createHash } from "node:crypto";
import { Agent, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { parseFilename } from "../../lib/python/filename.js";

const agent = new Agent({ keepAlive: true });

/** One request, with the body as it came over the wire. `send` writes and ends the request. */
export function exchange(url, options, send = (outgoing) => outgoing.end(), read = buffer) {
  return new Promise((resolve, reject) => {
    const outgoing = request(url, { agent, ...options }, (response) =>
      read(response).then(
        (body) => resolve({ status: response.statusCode, headers: response.headers, body }),
        reject,
      ),
    );
    Promise.resolve(send(outgoing.on("error", reject))).catch(reject);
  });
}

export async function get(url, headers, expected = 200, read = undefined) {
  const response = await exchange(url, { headers }, undefined, read);
  if (response.status !== expected) throw new Error(`${url} answered ${response.status}`);
  return response;
}

/** What goes before and after a file's bytes in its upload form. */
export function formAround(filename, sha256) {
  const { project, version } = parseFilename(filename);
  const fields = {
    ":action": "file_upload",
    metadata_version: "2.1",
    name: project,
    version: version.normalized,
    filetype: "bdist_wheel",
    summary: `The ${project} package`,
    description: "A package for the benchmark, with a README of an ordinary length.\n".repeat(30),
    requires_python: ">=3.9",
    sha256_digest: sha256,
  };
  const boundary = "--5f1c0b7d9e2a4c6b8d0f1a3c5e7b9d2f";
  const part = (name, more = "") =>
    `${boundary}\r\nContent-Disposition: form-data; name="${name}"${more}\r\n\r\n`;
  const head = Object.entries(fields).map(([name, value]) => `${part(name)}${value}\r\n`);
  return {
    type: `multipart/form-data; boundary=${boundary.slice(2)}`,
    head: Buffer.from(head.join("") + part("content", `; filename="${filename}"`)),
    tail: Buffer.from(`\r\n${boundary}--\r\n`),
  };
}

/** Makes an upload ready, so that sending it costs this process next to nothing. */
export function prepareUpload({ filename, content }) {
  const { type, head, tail } = formAround(
    filename,
    createHash("sha256").update(content).digest("hex"),
  );
  return { type, body: Buffer.concat([head, content, tail]) };
}

export async function upload(index, { type, body }, send = (outgoing) => outgoing.end(body)) {
  const headers = { ...index.auth, "Content-Type": type };
  const response = await exchange(`${index.url}/legacy/`, { method: "POST", headers }, send);
  if (response.status !== 200) throw new Error(`An upload failed: ${response.body}`);
}

/** Uploads all that a generator gives, a few at a time. */
export async function uploadAll(index, files, clients = 8) {
  const client = async () => {
    for (let next = files.next(); !next.done; next = files.next())
      await upload(index, prepareUpload(next.value));
  };
  await Promise.all(Array.from({ length: clients }, client));
}

import express from "express";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import https from "node:https";
import path from "node:path";
import { fileURLToPath } from "node:url";
import supertest from "supertest";
import { describe, expect, onTestFinished, test } from "vitest";
import { memoryAdapter } from "../../adapters/memory/index.js";
import { createRegistry, registryRouter } from "../../lib/index.js";
import { buildWheel } from "../../lib/testing/distributions.js";
import { startIssuer } from "../support/oidc-issuer.js";
import { dataPath, readDataJson } from "../support/real/data.js";
import { TOOLS_BIN } from "../support/real/install.js";
import { runTool } from "../support/real/tools.js";
import { createSigstore } from "../support/sigstore.js";
import { bearer, startIndex } from "../support/start-index.js";
import { scratchFolder } from "../support/storages.js";

const SDIST = "gitlab_oidc_project-0.0.3.tar.gz";
const ATTESTATION = `${SDIST}.publish.attestation`;
const PUBLISHER = {
  kind: "gitlab",
  repository: "facutuesca/gitlab-oidc-project",
  workflow: ".gitlab-ci.yml",
};

const uploaders = {
  twine: (url, token, files) =>
    runTool("twine", ["upload", "--attestations", "--repository-url", url, ...files], {
      env: { TWINE_USERNAME: "__token__", TWINE_PASSWORD: token },
    }),
  uv: (url, token, files) =>
    runTool("uv", ["publish", "--publish-url", url, ...files], {
      env: { UV_PUBLISH_TOKEN: token },
    }),
};

describe.each(Object.keys(uploaders))("%s, with the GitLab-signed sdist", (tool) => {
  async function upload(options, publisher) {
    const index = await startIndex(options);
    await index.registry.publishers.add("gitlab-oidc-project", publisher);
    const files = [SDIST, ATTESTATION].map((name) => dataPath("attestations", name));
    return {
      index,
      ...(await uploaders[tool](`${index.url}/legacy/`, await index.token(), files)),
    };
  }
  const trusting = () => ({
    integrity: { trustedRoot: dataPath("attestations", "trusted_root.production.json") },
  });

  test("uploads its attestation, and the integrity API returns it", async () => {
    const { index, code, output } = await upload(trusting(), PUBLISHER);
    expect(code, output).toBe(0);
    const { body } = await index.request
      .get(`/integrity/gitlab-oidc-project/0.0.3/${SDIST}/provenance`)
      .expect(200)
      .expect("X-Provenance-Verified", "true");
    expect(body.attestation_bundles).toEqual([
      {
        attestations: [readDataJson("attestations", ATTESTATION)],
        publisher: {
          kind: "GitLab",
          repository: PUBLISHER.repository,
          workflow: ".gitlab-ci.yml",
          workflow_filepath: ".gitlab-ci.yml",
          environment: "",
          claims: null,
        },
      },
    ]);
  });

  test("shows why an upload signed by another workflow is refused", async () => {
    const { index, code, output } = await upload(trusting(), { ...PUBLISHER, workflow: "ci.yml" });
    expect(code).not.toBe(0);
    expect(output).toContain("which is not a publisher of this project");
    expect(await index.storage.listProjects()).toEqual([]);
  });

  test("shows how to set a trust root when there is none", async () => {
    const { code, output } = await upload({}, PUBLISHER);
    expect(code).not.toBe(0);
    expect(output).toContain("integrity.trustedRoot");
  });
});

describe("uv publish --trusted-publishing always, over TLS", () => {
  const wheel = buildWheel({ name: "widgets", version: "1.0" });

  async function prepare(kind) {
    const folder = scratchFolder();
    const file = (name, content?) => {
      if (content !== undefined) writeFileSync(path.join(folder, name), content);
      return path.join(folder, name);
    };
    const [cert, key] = [file("cert.pem"), file("key.pem")];
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=index";
    const extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    const args = [...`${request} ${extensions}`.split(" "), "-out", cert, "-keyout", key];
    execFileSync(path.join(TOOLS_BIN, "openssl"), args, { stdio: "pipe" });
    const issuer = await startIssuer(kind);
    onTestFinished(issuer.stop);
    const publish = (url, files, env) =>
      runTool("uv", ["publish", "--trusted-publishing", "always", "--publish-url", url, ...files], {
        env: { SSL_CERT_FILE: cert, ...env },
      });
    return { file, cert, key, issuer, publish };
  }

  test("publishes from GitHub Actions to the example, with an attestation", async () => {
    const { file, cert, key, issuer, publish } = await prepare("github");
    const sigstore = await createSigstore();
    const example = new URL("../../examples/trusted-publishing/server.js", import.meta.url);
    const server = spawn(process.execPath, [fileURLToPath(example)], {
      env: {
        PORT: "0",
        GITHUB_ISSUER: issuer.url,
        TLS_CERT: cert,
        TLS_KEY: key,
        TRUSTED_ROOT: file("trusted_root.json", JSON.stringify(sigstore.trustedRoot)),
      },
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => void server.kill());
    const url = String((await once(server.stdout, "data"))[0]).trim();

    const repositoryUrl = `${issuer.url}/acme/widgets`;
    const workflowUrl = `${repositoryUrl}/.github/workflows/release.yml@refs/tags/v1`;
    const attestation = await sigstore.attest(wheel, {
      claims: { issuer: issuer.url, repositoryUrl, workflowUrl },
    });
    const files = [
      file(wheel.filename, wheel.content),
      file(`${wheel.filename}.publish.attestation`, JSON.stringify(attestation)),
    ];
    const { code, output } = await publish(`${url}/legacy/`, files, {
      GITHUB_ACTIONS: "true",
      ACTIONS_ID_TOKEN_REQUEST_URL: `${issuer.url}/job-token?api-version=2.0`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: "job-secret",
    });
    expect(code, output).toBe(0);
    expect(output).not.toContain("warning");

    const [ca, client] = [readFileSync(cert), supertest(new URL(url).origin)];
    const token = await issuer.token({ aud: "packages.example.com" });
    const minted = await client.post("/_/oidc/mint-token").ca(ca).send({ token }).expect(200);
    const { body } = await client
      .get(`/python/integrity/widgets/1.0/${wheel.filename}/provenance`)
      .ca(ca)
      .set(bearer(minted.body.token))
      .expect(200);
    expect(body.attestation_bundles[0].attestations).toEqual([attestation]);
  });

  test("publishes from GitLab CI, gives its token back, and cannot use the job's twice", async () => {
    const { file, cert, key, issuer, publish } = await prepare("gitlab");
    const registry = createRegistry({
      storage: memoryAdapter(),
      oidc: { audience: "packages.example.com", issuers: [{ kind: "gitlab", url: issuer.url }] },
    });
    await registry.publishers.add("widgets", { ...PUBLISHER, repository: "acme/widgets" });
    const tls = { cert: readFileSync(cert), key: readFileSync(key) };
    const server = https.createServer(tls, express().use(registryRouter(registry)));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());

    const url = `https://127.0.0.1:${server.address().port}/legacy/`;
    const files = [file(wheel.filename, wheel.content)];
    const job = {
      GITLAB_CI: "true",
      PACKAGES_EXAMPLE_COM_ID_TOKEN: await issuer.token({ aud: "packages.example.com" }),
    };
    const first = await publish(url, files, job);
    expect(first.code, first.output).toBe(0);
    const actions = (await registry.readJournal()).map(({ action }) => action);
    expect(actions.slice(-3)).toEqual(["tokenMinted", "published", "tokenRevoked"]);

    const second = await publish(url, files, job);
    expect(second.code).not.toBe(0);
    expect(second.output).toContain("This OIDC token has been used");
  });
});

import { randomBytes } from "node:crypto";
import { rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { CreateBucketCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { TOOLS_BIN } from "./install.js";
import { freePort } from "./ports.js";
import { createWorkplace, startServer, type ServerControls } from "./server-process.js";

const WRITER = { accessKeyId: "test-writer", secretAccessKey: "test-writer-secret" };
const READER = { accessKeyId: "test-reader", secretAccessKey: "test-reader-secret" };

const QUIET_SDK = {
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
};

/** A running S3 server. */
export type S3Server = ReturnType<typeof s3At>;

export function s3At(port: number) {
  Object.assign(process.env, QUIET_SDK);
  const endpoint = `http://127.0.0.1:${port}`;
  const configFor = (keys: typeof WRITER) => ({
    endpoint,
    region: "us-east-1",
    forcePathStyle: true,
    credentials: { ...keys },
  });
  const envFor = (keys: typeof WRITER) => ({
    ...QUIET_SDK,
    AWS_ENDPOINT_URL: endpoint,
    AWS_REGION: "us-east-1",
    AWS_ACCESS_KEY_ID: keys.accessKeyId,
    AWS_SECRET_ACCESS_KEY: keys.secretAccessKey,
  });
  const client = new S3Client({
    ...configFor(WRITER),
    requestChecksumCalculation: "WHEN_REQUIRED",
  });
  return {
    port,
    endpoint,
    /** A read-write client, for a test's own requests. */
    client,
    /** For `new S3Client(…)`, or an adapter's `client` option. */
    config: configFor(WRITER),
    readOnlyConfig: configFor(READER),
    /** The same for a child process. */
    env: envFor(WRITER),
    readOnlyEnv: envFor(READER),
    /** Makes an empty bucket, and gives its name. */
    async createBucket(): Promise<string> {
      const name = `test-${randomBytes(6).toString("hex")}`;
      await client.send(new CreateBucketCommand({ Bucket: name }));
      return name;
    },
    async putObject(bucket: string, key: string, content: string | Uint8Array): Promise<void> {
      await client.send(new PutObjectCommand({ Bucket: bucket, Key: key, Body: content }));
    },
  };
}

const identity = (keys: typeof WRITER, actions: string[]) => ({
  name: keys.accessKeyId,
  credentials: [{ accessKey: keys.accessKeyId, secretKey: keys.secretAccessKey }],
  actions,
});

/** In its first 15 s a master grants room for one write, and then stalls the others. */
async function checkWarmedUp(masterPort: number): Promise<void> {
  for (let write = 0; write < 2; write++) {
    const answer = await (await fetch(`http://127.0.0.1:${masterPort}/dir/assign`)).text();
    if (!answer.includes('"fid"')) throw new Error(answer);
  }
}

/** Starts a SeaweedFS of the caller's own. That takes 17 s, as does starting it again. */
export async function startS3(): Promise<S3Server & ServerControls> {
  const workplace = await createWorkplace("s3");
  const write = (name: string, text: string) => writeFile(path.join(workplace.cwd, name), text);
  const identities = [
    identity(WRITER, ["Admin", "Read", "List", "Write"]),
    identity(READER, ["Read", "List"]),
  ];
  await write("s3.json", JSON.stringify({ identities }));
  // Each bucket gets volumes of its own: one at a time, not seven.
  await write("master.toml", "[master.volume_growth]\ncopy_1 = 1\n");

  const s3 = s3At(await freePort());
  const masterPort = await freePort();
  const ports = [`-s3.port=${s3.port}`, "-s3.port.iceberg=0", `-master.port=${masterPort}`];
  ports.push(`-filer.port=${await freePort()}`, `-volume.port=${await freePort()}`);
  const sockets: string[] = [];
  for (const part of ["master", "volume", "filer", "s3"]) {
    const port = await freePort();
    ports.push(`-${part}.port.grpc=${port}`);
    sockets.push(`/tmp/seaweedfs-${part}-grpc-${port}.sock`);
  }
  const controls = await startServer({
    command: path.join(TOOLS_BIN, "weed"),
    args: [
      ...["server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", ...ports, `-dir=${workplace.cwd}`],
      ...["-s3", "-s3.config=s3.json", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"],
      ...["-master.telemetry=false", "-master.volumeSizeLimitMB=1024", "-master.raftHashicorp"],
      ...["-volume.max=2000", "-volume.minFreeSpace=100MiB"],
    ],
    workplace,
    stopSignal: "SIGKILL",
    async probe() {
      await checkWarmedUp(masterPort);
      await s3.putObject(await s3.createBucket(), "probe", randomBytes(4096));
    },
  });
  async function dispose() {
    await controls.dispose();
    await Promise.all(sockets.map((socket) => rm(socket, { force: true })));
  }
  return { ...s3, ...controls, dispose };
}

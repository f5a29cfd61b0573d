import { PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { expect, onTestFinished, test, vi } from "vitest";
import { startNginx } from "./nginx.js";
import { sharedS3 } from "./shared.js";
import { runTool } from "./tools.js";

test.each([
  ["pip", "pip 26.2"],
  ["pip23", "pip 23.0"],
  ["uv", "uv 0.12"],
  ["twine", "twine version 6.2"],
  ["poetry", "version 2.5"],
  ["pdm", "version 2.26"],
])("%s is the version that the tests claim", async (tool, version) => {
  expect((await runTool(tool, ["--version"])).stdout).toContain(version);
});

test("tools inherit none of this machine's settings", async () => {
  vi.stubEnv("PIP_FIND_LINKS", "/inherited");
  const { stdout } = await runTool("pip", ["config", "list"]);
  expect(stdout).not.toContain("/inherited");
  expect(stdout).toContain("index-url='file://");
});

test("the read-only S3 identity cannot write", async () => {
  const s3 = await sharedS3();
  const put = new PutObjectCommand({ Bucket: await s3.createBucket(), Key: "a", Body: "a" });
  await expect(new S3Client(s3.readOnlyConfig).send(put)).rejects.toThrow("Access Denied");
});

test("a server stops, and starts again on its port", async () => {
  const nginx = await startNginx('location / { return 200 "up"; }');
  onTestFinished(nginx.dispose);
  await nginx.stop();
  await expect(fetch(nginx.url)).rejects.toThrow();
  await nginx.start();
  expect(await (await fetch(nginx.url)).text()).toBe("up");
});

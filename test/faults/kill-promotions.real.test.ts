import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { expect, test } from "vitest";
import { clientOf, pathOf, send } from "./client.js";
import { deploy } from "./deployment.js";
import { FORM_TYPE, formOf, seededRandom, wheelOf } from "./forms.js";
import { bearer } from "../support/start-index.js";

const KILLS = Number(process.env.KILLS ?? 200);
const PROJECTS = 10;
const TAGS = ["cp310", "cp311", "cp312", "cp313"];

const projectOf = (id) => `project${id % PROJECTS}`;
const filesOf = (id) =>
  TAGS.map((tag) =>
    wheelOf(projectOf(id), id % 3 === 0 ? 50_000 : 0, {
      version: `1.${id}`,
      tag: `${tag}-none-any`,
    }),
  );

test(
  `${KILLS} kills during uploads and promotions lose nothing, and split no release`,
  async () => {
    const indexes = { main: { uploads: false }, dev: { volatile: true } };
    const deployment = deploy({ config: { indexes } });
    const token = await deployment.token("alice", "--index", "dev,main");
    const random = seededRandom("promotions");
    const [uploaded, promoted, cutOff] = [new Set(), new Set(), new Set()];
    /** Releases that are whole in `dev`, so that a new server can start with a promotion. */
    const ready = [];
    let releases = 0;
    let promotionMs = 100;

    async function workUntilKilled(server, answersFirst, percent) {
      const client = clientOf(server.url, token);
      const headers = { ...bearer(token), "Content-Type": FORM_TYPE };
      let reachMoment;
      const moment = new Promise((resolve) => (reachMoment = resolve));

      async function uploadRelease() {
        const id = releases++;
        const uploads = filesOf(id).map(async (file) => {
          const request = { method: "POST", headers, body: formOf(file) };
          const answer = await send(server.url, "/indexes/dev/legacy/", request).catch(() => {});
          if (answer) expect(answer.status, `${answer.bytes}`).toBe(200);
          return answer && uploaded.add(file.filename);
        });
        return (await Promise.all(uploads)).every(Boolean) && ready.push(id);
      }
      async function promoteOne() {
        if (ready.length === 0) return uploadRelease();
        const id = ready.shift();
        const path = `/indexes/dev/manage/projects/${projectOf(id)}/releases/1.${id}/promote`;
        const answering = client.json("POST", path, { to: "main" }).catch(() => {});
        if (answersFirst-- <= 0) reachMoment();
        const start = performance.now();
        const answer = await answering;
        if (answer) promotionMs = performance.now() - start;
        if (answer) expect(answer.status, `${answer.bytes}`).toBe(200);
        (answer ? promoted : cutOff).add(id);
        return answer;
      }
      const workers = [uploadRelease, promoteOne].map(async (step) => {
        while (await step());
      });
      await Promise.race([moment, ...workers]);
      // As a share of the last promotion's time, it falls among commits however slow the machine is.
      await sleep((promotionMs * percent) / 100);
      expect(await server.stop("SIGKILL")).toMatchObject({ code: null });
      await Promise.all(workers);
    }

    const moments = Array.from({ length: KILLS }, (_, at) => [at % 3 === 0 ? 1 : 0, random(120)]);
    await pLimit(2).map(moments, async (moment) =>
      workUntilKilled(await deployment.serve(), ...moment),
    );
    expect(Math.min(promoted.size, cutOff.size)).toBeGreaterThan(KILLS / 10);

    const client = clientOf((await deployment.serve()).url, token);
    async function listedIn(mount) {
      const names = (await client.get(`${mount}/simple/`)).body.projects.map(({ name }) => name);
      const pages = await Promise.all(names.map((name) => client.get(`${mount}/simple/${name}/`)));
      return new Set(pages.flatMap(({ body }) => body.files.map(({ filename }) => filename)));
    }
    const [inDev, inMain] = [await listedIn("/indexes/dev"), await listedIn("")];
    expect([...uploaded].filter((filename) => !inDev.has(filename))).toEqual([]);
    let landedUnanswered = 0;
    for (let id = 0; id < releases; id += 1) {
      const files = filesOf(id);
      const there = files.filter(({ filename }) => inMain.has(filename));
      const allowed = promoted.has(id) ? [files.length] : cutOff.has(id) ? [0, files.length] : [0];
      expect(allowed, `release 1.${id}`).toContain(there.length);
      if (cutOff.has(id) && there.length > 0) landedUnanswered += 1;
      for (const file of there) {
        expect((await client.get(pathOf(file))).bytes.equals(file.content), file.filename).toBe(
          true,
        );
      }
    }
    await deployment.verify("--sweep", "--grace", "1s");
    const counts = { uploaded: uploaded.size, promoted: promoted.size, cutOff: cutOff.size };
    console.log({ ...counts, landedUnanswered });
  },
  10_000 * KILLS,
);

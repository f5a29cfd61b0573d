import { identify } from "../../http/credentials.js";
import { absoluteMountOf, redirect } from "../../http/links.js";
import { type Page, sendPage } from "../../http/pages.js";
import { param } from "../../http/request.js";
import type { Area, Route, Site } from "../../http/site.js";
import { parseVersion } from "../../python/version.js";
import { vulnerabilitiesOf } from "../../registry/advisories/lookup.js";
import { readReleaseMetadata } from "../../registry/blobs.js";
import { readProject } from "../../registry/catalog.js";
import type { Core } from "../../registry/core.js";
import { quote, RegistryError } from "../../registry/errors.js";
import {
  findRelease,
  isQuarantined,
  latestOf,
  type ProjectView,
} from "../../registry/project-view.js";
import { type DocumentFacts, projectDocument, releaseDocument } from "./render.js";
import { passThrough, versionIn } from "./upstream.js";

/** What a request asks for. Without a version, it is the project's document. */
interface Wanted {
  readonly view: ProjectView;
  readonly version: string | undefined;
  readonly base: string;
}

/** The JSON API (spec 4.8 and 4.9). */
export const jsonArea: Area = {
  name: "jsonRouter",
  routes(site) {
    const paths = site.core.settings.serviceNames.flatMap((name) => [
      `/${name}/:project/json`,
      `/${name}/:project/:version/json`,
    ]);
    const dropSlash: Route["handle"] = async (request, response) =>
      redirect(site, request, response, request.path.slice(0, -1));
    return [
      ...paths.map((path): Route => ({ method: "get", path, handle: documentHandler(site) })),
      ...paths.map((path): Route => ({ method: "get", path: `${path}/`, handle: dropSlash })),
    ];
  },
};

function documentHandler(site: Site): Route["handle"] {
  const { core } = site;
  return async (request, response) => {
    const view = await readProject(core, await identify(site, request), param(request, "project"));
    if (isQuarantined(view.row)) {
      throw new RegistryError("not_found", `${view.row.name} is quarantined, and offers nothing.`);
    }
    const version = "version" in request.params ? param(request, "version") : undefined;
    const wanted = { view, version, base: absoluteMountOf(site, request) };
    const page =
      view.origin === "upstream" ? await upstreamPage(core, wanted) : ownPage(core, wanted);
    await sendPage(site, request, response, page);
  };
}

function ownPage(core: Core, wanted: Wanted): Page {
  const { view, version } = wanted;
  return pageOf(core, wanted, view.stamp, async () => {
    const facts = await gatherFacts(core, wanted, version);
    return version === undefined ? projectDocument(facts, view.releases) : releaseDocument(facts);
  });
}

// An upstream's document can change while the serial stays. Until then it is the same object.
const documentNumbers = new WeakMap<object, number>();
let documentsSeen = 0;

async function upstreamPage(core: Core, wanted: Wanted): Promise<Page> {
  const { view, version } = wanted;
  const document = await core.upstream?.getDocument(view.row.name, version);
  if (document === undefined) {
    throw new RegistryError("not_found", "The upstream index has no such JSON document.");
  }
  if (!documentNumbers.has(document)) documentNumbers.set(document, ++documentsSeen);
  return pageOf(core, wanted, `${view.stamp} ${documentNumbers.get(document)}`, async () => {
    const facts = await gatherFacts(core, wanted, version ?? versionIn(document));
    return passThrough(document, view, facts, version === undefined);
  });
}

function pageOf(core: Core, wanted: Wanted, stamp: string, make: () => Promise<object>): Page {
  const { view, version, base } = wanted;
  const release = version === undefined ? "latest" : parseVersion(version)?.canonical;
  return {
    key: `json ${view.row.name} ${release} ${base}`,
    stamp: `${stamp} ${core.freshness.generation("advisories")}`,
    render: async () => ({
      body: JSON.stringify(await make()),
      contentType: "application/json",
      serial: view.row.serial,
    }),
  };
}

async function gatherFacts(
  core: Core,
  { view, base }: Wanted,
  version: string | undefined,
): Promise<DocumentFacts> {
  const project = view.row;
  const release = version === undefined ? latestOf(view.releases) : findRelease(view, version);
  if (release === undefined) {
    const which = version === undefined ? "releases" : `release ${quote(version)}`;
    throw new RegistryError("not_found", `${project.name} has no ${which}.`);
  }
  const [metadata, vulnerabilities] = await Promise.all([
    readReleaseMetadata(view, release),
    vulnerabilitiesOf(core, project.name, release.version),
  ]);
  return { project, release, metadata, vulnerabilities, base };
}

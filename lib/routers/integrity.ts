import { identify } from "../http/credentials.js";
import { mediaTypeChooser } from "../http/negotiation.js";
import { sendPage } from "../http/pages.js";
import { param } from "../http/request.js";
import type { Area, Route } from "../http/site.js";
import { readBlob } from "../registry/blobs.js";
import { readProject } from "../registry/catalog.js";
import { quote, RegistryError } from "../registry/errors.js";
import { findRelease } from "../registry/project-view.js";
import { requireProvenanceEnabled } from "../registry/provenance/switch.js";

/** The provenance of one file (spec 4.3). */
export const integrityArea: Area = {
  name: "integrityRouter",
  routes(site) {
    const { core } = site;
    const types = core.settings.serviceNames.map(
      (name) => `application/vnd.${name}.integrity.v1+json`,
    );
    const chooseType = mediaTypeChooser([...types, "application/json"]);

    const handle: Route["handle"] = async (request, response) => {
      const caller = await identify(site, request);
      const view = await readProject(core, caller, param(request, "project"), { hurry: true });
      const [version, filename] = [param(request, "version"), param(request, "filename")];
      const file = view.files.get(filename);
      if (file === undefined || file.release !== findRelease(view, version)?.key) {
        const message = `${view.row.name} has no file named ${quote(filename)} in version ${quote(version)}.`;
        throw new RegistryError("not_found", message);
      }
      const contentType = chooseType(request);
      if (contentType === undefined) {
        throw new RegistryError(
          "not_acceptable",
          `Provenance is only JSON. Accept ${types.join(" or ")}.`,
        );
      }
      await requireProvenanceEnabled(core);
      const { provenance } = file;
      if (provenance === undefined)
        throw new RegistryError("not_found", `${filename} has no provenance.`);

      response.setHeader("X-Provenance-Verified", String(provenance.verified));
      await sendPage(site, request, response, {
        key: `provenance ${view.row.name} ${filename} ${contentType}`,
        stamp: `${view.origin} ${provenance.key}`,
        render: async () => ({ body: await readBlob(view, provenance.key), contentType }),
      });
    };
    return [{ method: "get", path: "/integrity/:project/:version/:filename/provenance", handle }];
  },
};

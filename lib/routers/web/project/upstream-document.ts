import type { CoreMetadata } from "../../../python/metadata.js";
import type { Vulnerability } from "../../../schemas/project-document.js";

type Fields = Readonly<Record<string, unknown>>;

// The upstream may have put anything in its document.
const fieldsOf = (value: unknown): Fields => (typeof value === "object" ? { ...value } : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const texts = (value: unknown): string[] => listOf(value).flatMap((item) => text(item) ?? []);
const text = (value: unknown): string | undefined =>
  typeof value === "string" && value !== "" && value !== "UNKNOWN" ? value : undefined;

/** The metadata and advisories in an upstream's JSON document. */
export function factsIn(document: object): {
  fields: Partial<CoreMetadata>;
  vulnerabilities: Vulnerability[];
} {
  const given = fieldsOf(document);
  const info = fieldsOf(given.info);
  const fields = {
    summary: text(info.summary),
    description: text(info.description),
    descriptionContentType: text(info.description_content_type),
    keywords: text(info.keywords),
    homePage: text(info.home_page),
    downloadUrl: text(info.download_url),
    author: text(info.author),
    authorEmail: text(info.author_email),
    maintainer: text(info.maintainer),
    maintainerEmail: text(info.maintainer_email),
    license: text(info.license),
    licenseExpression: text(info.license_expression),
    requiresPython: text(info.requires_python),
    classifiers: texts(info.classifiers),
    requiresDist: texts(info.requires_dist),
    providesExtra: texts(info.provides_extra),
    projectUrls: Object.entries(fieldsOf(info.project_urls)).flatMap(([label, url]) =>
      typeof url === "string" ? `${label}, ${url}` : [],
    ),
  };
  return { fields, vulnerabilities: listOf(given.vulnerabilities).flatMap(vulnerabilityIn) };
}

function vulnerabilityIn(value: unknown): Vulnerability | [] {
  const given = fieldsOf(value);
  const [id, withdrawn] = [text(given.id), text(given.withdrawn)];
  if (id === undefined) return [];
  return {
    id,
    aliases: texts(given.aliases),
    details: text(given.details) ?? "",
    fixed_in: texts(given.fixed_in),
    link: text(given.link) ?? "",
    source: text(given.source) ?? "",
    summary: text(given.summary) ?? "",
    withdrawn: withdrawn && Date.parse(withdrawn) ? new Date(withdrawn).toISOString() : null,
  };
}

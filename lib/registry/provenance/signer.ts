import type { X509Certificate } from "@sigstore/core";
import { quote } from "../errors.js";
import { type Issuer, serverUrl } from "../publishers/issuers.js";
import { describeJob, type Job, UNTRUSTED_TRIGGER, workflowIn } from "../publishers/job.js";

/** Who a verified certificate was given to. */
export interface Signer {
  readonly issuer: string;
  /** An email address, or a workflow's URL. */
  readonly name: string;
  /** Absent for a person, a service account, an unknown issuer, or a job that may not publish. */
  readonly job: Job | undefined;
}

/** Sigstore's certificate extensions, under 1.3.6.1.4.1.57264.1. */
const EXTENSIONS = {
  issuer: 8,
  repositoryUrl: 12,
  commit: 13,
  ref: 14,
  ownerId: 17,
  workflowUrl: 18,
  trigger: 20,
  environment: 23,
} as const;

type Extensions = (name: keyof typeof EXTENSIONS) => string | undefined;

/** Reads the identity in a certificate. */
export function readSigner(certificate: X509Certificate, issuers: readonly Issuer[]): Signer {
  const read: Extensions = (name) => {
    const extension = certificate.extension(`1.3.6.1.4.1.57264.1.${EXTENSIONS[name]}`);
    return extension?.valueObj.subs[0]?.value.toString();
  };
  const url = read("issuer") ?? "";
  const issuer = issuers.find((candidate) => candidate.url === url);
  return {
    issuer: url,
    name: certificate.subjectAltName ?? "",
    job: issuer && readJob(issuer, read),
  };
}

/** A signer in words. */
export function describeSigner({ issuer, name, job }: Signer): string {
  return job ? describeJob(job) : `${quote(name)} (issuer ${quote(issuer)})`;
}

function readJob(issuer: Issuer, read: Extensions): Job | undefined {
  const server = `${serverUrl(issuer)}/`;
  const repositoryUrl = read("repositoryUrl");
  if (!repositoryUrl?.startsWith(server) || read("trigger") === UNTRUSTED_TRIGGER) return undefined;
  const revisions = [read("ref"), read("commit")];
  const workflow = workflowIn(read("workflowUrl") ?? "", issuer.kind, repositoryUrl, revisions);
  if (workflow === undefined) return undefined;
  return {
    issuer,
    repository: repositoryUrl.slice(server.length),
    workflow,
    ownerId: read("ownerId"),
    // Older certificates never name one, so its absence says nothing.
    environment: read("environment"),
  };
}

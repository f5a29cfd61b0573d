import { quote } from "../errors.js";
import type { Issuer } from "./issuers.js";
import { foldCase, type Job, UNTRUSTED_TRIGGER, workflowIn } from "./job.js";
import { MintRefusal } from "./mint-refusal.js";

type Claims = Readonly<Record<string, unknown>>;

/** Reads the job out of a verified token's claims, refusing any that no publisher may match. */
export function jobFromClaims(issuer: Issuer, claims: Claims): Job {
  const source = issuer.kind === "github" ? githubSource(claims) : gitlabSource(issuer, claims);
  const environment = typeof claims.environment === "string" ? claims.environment : "";
  return { issuer, ...source, environment: environment || null };
}

/** A claim that must be there, as text. */
export function requiredClaim(claims: Claims, name: string): string {
  const value = claims[name];
  if (typeof value === "string" && value !== "") return value;
  throw new MintRefusal("invalid-token", `The token's ${name} claim is missing or is not text.`);
}

type JobSource = Pick<Job, "repository" | "workflow" | "ownerId">;

function githubSource(claims: Claims): JobSource {
  const repository = requiredClaim(claims, "repository");
  if (!repository.startsWith(`${requiredClaim(claims, "repository_owner")}/`)) {
    throw new MintRefusal("invalid-token", "The token's repository is not its repository_owner's.");
  }
  if (requiredClaim(claims, "event_name") === UNTRUSTED_TRIGGER) {
    const message = `A job started by ${UNTRUSTED_TRIGGER} may not publish. Use another event.`;
    throw new MintRefusal("invalid-publisher", message);
  }
  const reference = requiredClaim(claims, "job_workflow_ref");
  const revisions = [requiredClaim(claims, "ref"), requiredClaim(claims, "sha")];
  return {
    repository,
    workflow: workflowIn(reference, "github", repository, revisions) ?? refuseForeign(reference),
    ownerId: requiredClaim(claims, "repository_owner_id"),
  };
}

function gitlabSource(issuer: Issuer, claims: Claims): JobSource {
  const repository = requiredClaim(claims, "project_path");
  if (!foldCase(requiredClaim(claims, "sub")).startsWith(foldCase(`project_path:${repository}:`))) {
    throw new MintRefusal("invalid-token", "The token's sub claim does not name its project_path.");
  }
  const reference = requiredClaim(claims, "ci_config_ref_uri");
  const location = `${issuer.url.replace(/^https?:\/\//, "")}/${repository}`;
  const revisions = [requiredClaim(claims, "ref_path"), requiredClaim(claims, "sha")];
  return {
    repository,
    workflow: workflowIn(reference, "gitlab", location, revisions) ?? refuseForeign(reference),
    ownerId: claims.namespace_id === undefined ? undefined : requiredClaim(claims, "namespace_id"),
  };
}

function refuseForeign(reference: string): never {
  throw new MintRefusal(
    "invalid-publisher",
    `The job comes from ${quote(reference)}. Publish from a workflow in the job's own repository, at the job's own ref.`,
  );
}

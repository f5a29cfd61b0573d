export { createRegistry } from "./create-registry.js";
export {
  dangerRouter,
  integrityRouter,
  jsonRouter,
  manageRouter,
  oidcRouter,
  registryRouter,
  secretsRouter,
  simpleRouter,
  statsRouter,
  uploadRouter,
  webRouter,
} from "./routers/index.js";
export { RegistryError, type RegistryErrorCode } from "./registry/errors.js";
export { StorageError, type StorageErrorCode } from "./storage/index.js";

export type { Authenticate, RouterOptions } from "./http/site.js";
export type { CoreMetadata } from "./python/metadata.js";
export type { Action, Authorize, ProjectFacts } from "./registry/access.js";
export type { Principal, ResolveUser } from "./registry/caller.js";
export type { EventName, RegistryEvent } from "./registry/events.js";
export type { Logger } from "./registry/logger.js";
export type { BackupReport, VerifyReport } from "./registry/maintenance/index.js";
export type { Operations } from "./registry/operations.js";
export type { RegistryOptions } from "./registry/options.js";
export type { BeforePublish, PublishCandidate } from "./registry/publishing/policy.js";
export type { Published } from "./registry/publishing/publish.js";
export type { Registry } from "./registry/registry.js";

// The storage contract, for those who write adapters.
export type {
  Adapter,
  BlobHints,
  BlobInfo,
  BlobReference,
  BlobStore,
  ByteRange,
  Change,
  CommitResult,
  Expectation,
  FileRow,
  JournalEntry,
  JournalQuery,
  NewJournalEntry,
  Project,
  ProjectChange,
  ProjectQuery,
  ProjectRow,
  ProjectStatus,
  RecordKey,
  RecordQuery,
  ReleaseRow,
  Role,
  Source,
  StoredRecord,
} from "./storage/index.js";

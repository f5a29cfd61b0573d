export { backup } from "./backup.js";
export type { BackupReport } from "./format.js";
export type { Progress, ProgressOptions } from "./progress.js";
export { requireNoUnfinishedRestore } from "./restore-marker.js";
export { restore } from "./restore.js";
export { type BlobFault, verify, type VerifyOptions, type VerifyReport } from "./verify.js";

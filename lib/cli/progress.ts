import type { Progress } from "../registry/maintenance/progress.js";
import { formatSize, note } from "./output.js";

const EVERY_MS = 2000;

/** Makes an `onProgress` that writes a line as each stage begins, and then every few seconds. */
export function progressNotes(): (progress: Progress) => void {
  let shown = { stage: "", at: 0 };
  return ({ stage, done, total, bytes }) => {
    if (stage === shown.stage && Date.now() - shown.at < EVERY_MS) return;
    shown = { stage, at: Date.now() };
    const count = total === undefined ? done : `${done} of ${total}`;
    note(`${stage}: ${count}${bytes > 0 ? ` (${formatSize(bytes)})` : ""}`);
  };
}

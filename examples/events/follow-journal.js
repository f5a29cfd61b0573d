import { readFile, rename, writeFile } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";

/** Delivers every journal entry in order, at least once, across failures and restarts. */
export async function followJournal(registry, positionFile, deliver) {
  let after = await loadPosition(positionFile);
  for (;;) {
    try {
      const entries = await registry.readJournal({ after });
      for (const entry of entries) {
        await deliver(entry);
        await savePosition(positionFile, entry.position);
        after = entry.position;
      }
      if (entries.length > 0) continue;
    } catch (error) {
      console.error(`Stopped after journal entry ${after}, and will try again: ${error.message}`);
    }
    await setTimeout(500, undefined, { ref: false });
  }
}

async function loadPosition(file) {
  try {
    return Number(await readFile(file, "utf8"));
  } catch (error) {
    if (error.code === "ENOENT") return 0;
    throw error;
  }
}

async function savePosition(file, position) {
  await writeFile(`${file}.new`, String(position));
  await rename(`${file}.new`, file);
}

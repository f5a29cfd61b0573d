import type { FileRow, Project } from "../../storage/index.js";

const DAY_MS = 86_400_000;

/** Makes a filter that hides young files. It gives the same object until another comes of age. */
export function ageFilter(minimumAgeDays: number): (project: Project) => Project {
  const views = new WeakMap<Project, { shown: Project; until: number }>();
  const showsAt = (file: FileRow): number => Date.parse(file.uploadedAt) + minimumAgeDays * DAY_MS;
  return (project) => {
    const now = Date.now();
    const known = views.get(project);
    if (known && now < known.until) return known.shown;
    const hidden = project.files.map(showsAt).filter((time) => time > now);
    // The source leaves a gap of one serial for each file, so this rises and is never used twice.
    const serial = project.serial - hidden.length;
    const shown = { ...keepFiles(project, (file) => showsAt(file) <= now), serial };
    views.set(project, { shown, until: hidden.reduce((a, b) => Math.min(a, b), Infinity) });
    return Object.freeze(shown);
  };
}

/** The project with only some of its files, and only the releases that those belong to. */
export function keepFiles(project: Project, keep: (file: FileRow) => boolean): Project {
  const files = Object.freeze(project.files.filter(keep));
  const keys = new Set(files.map(({ release }) => release));
  const releases = Object.freeze(project.releases.filter(({ key }) => keys.has(key)));
  return { ...project, files, releases };
}

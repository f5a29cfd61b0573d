/** An OSV record about one Python project, fixed in 2.0 unless other events are given. */
export function osvRecord(
  id: string,
  project: string,
  { events = [{ introduced: "0" }, { fixed: "2.0" }], ...fields }: Record<string, unknown> = {},
) {
  return {
    id,
    modified: "2026-01-31T12:00:00Z",
    affected: [
      { package: { ecosystem: "PyPI", name: project }, ranges: [{ type: "ECOSYSTEM", events }] },
    ],
    ...fields,
  };
}

import fc from "fast-check";

const { FUZZ_RUNS, FUZZ_SEED } = process.env;

/** Seeded and quick by default. FUZZ_RUNS lengthens a run and FUZZ_SEED explores other inputs. */
export function propertyOptions(quickRuns = 200) {
  return { seed: Number(FUZZ_SEED ?? 440), numRuns: Number(FUZZ_RUNS ?? quickRuns) };
}

/** `fc.assert` with {@link propertyOptions}. Await it when the property is asynchronous. */
export function assertProperty<Inputs>(property: fc.IRawProperty<Inputs>, quickRuns?: number) {
  return fc.assert(property, propertyOptions(quickRuns));
}

export { knexAdapter, type KnexAdapter } from "./knex-adapter.js";
export type { KnexAdapterOptions } from "./options.js";

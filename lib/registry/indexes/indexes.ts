import * as Type from "@sinclair/typebox";
import type { Explanation } from "../../schemas/indexes.js";
import type { Caller } from "../access/caller.js";
import { FORGOTTEN } from "../catalog/private-names.js";
import type { Index } from "../kernel/deployment.js";
import type { Feature } from "../kernel/feature.js";
import { explain } from "./explain.js";
import { forget, nameEvents } from "./forget.js";
import { indexesSchema } from "./options.js";

/** Where names come from. */
export interface NameOperations {
  /** Says which indexes or upstream serve a name here, and why the others do not. For operators. */
  explain(project: string): Promise<Explanation>;
  /**
   * Makes a name public again, once it has been deleted from every index. The names of its files
   * stay used. For operators.
   */
  forget(project: string): Promise<void>;
}

/** Several indexes in one registry. `openIndexes` makes them, before any feature starts. */
export const indexes = {
  options: { indexes: Type.Optional(indexesSchema) },
  events: nameEvents,
  recordKinds: [FORGOTTEN],
  operations: (index: Index, caller: Caller): NameOperations => ({
    explain: (project) => explain(index, caller, project),
    forget: (project) => forget(index.deployment, caller, project),
  }),
} satisfies Feature;

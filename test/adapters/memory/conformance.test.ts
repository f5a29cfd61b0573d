import { test } from "vitest";
import { memoryAdapter } from "../../../adapters/memory/index.js";
import { testAdapter } from "../../../lib/testing/conformance/index.js";

testAdapter(test, () => memoryAdapter());

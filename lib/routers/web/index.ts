import type { Area } from "../../http/site.js";

export const webArea: Area = { name: "webRouter", routes: () => [] };

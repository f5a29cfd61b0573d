import { requireOperator } from "../../../../registry/index.js";
import { counted } from "../../format.js";
import { revoke, tokenRow } from "../account/token-list.js";
import { filterForm } from "../form.js";
import type { FormPage } from "../page.js";
import { asked, pagedRows, section } from "../parts.js";
import { accountView } from "../tabs.js";

/** Everybody's tokens, newest first. */
export const allTokensPage: FormPage = {
  async show(visit) {
    requireOperator(visit.caller, "list other users' tokens");
    const user = asked(visit, "user");
    const tokens = await visit.operations.tokens.list({ user });
    const body = section(
      counted(tokens.length, "token"),
      filterForm(visit, [{ name: "user", label: "Username", kind: "name", value: user }]),
      pagedRows(
        visit,
        tokens.reverse(),
        (token) => tokenRow(visit, token, { withUser: true }),
        "There are no such tokens.",
      ),
    );
    return accountView(visit, "All tokens", body);
  },
  actions: {
    revoke: {
      ...revoke,
      run(visit, typed) {
        requireOperator(visit.caller, "revoke other users' tokens");
        return revoke.run(visit, typed);
      },
    },
  },
};

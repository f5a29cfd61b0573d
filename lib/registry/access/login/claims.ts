import type { LoginOptions } from "../../../schemas/login.js";
import { usernameSchema } from "../../../schemas/parts.js";
import { validator } from "../../../schemas/validate.js";
import { quote, RegistryError } from "../../kernel/errors.js";
import type { Person } from "./signing-in.js";

/** What a provider says of a person, in an ID token or at its userinfo endpoint. */
export type Claims = Readonly<Record<string, unknown>>;

const checkName = validator(usernameSchema);

const namesOf = (login: LoginOptions): [string, string] => [
  login.usernameClaim ?? "preferred_username",
  login.groupsClaim ?? "groups",
];

/** Whether there is nothing more to ask the provider for. */
export function areComplete(login: LoginOptions, claims: Claims): boolean {
  const proof = login.usernameClaim === "email" ? ["email_verified"] : [];
  return [...namesOf(login), ...proof].every((name) => claimAt(claims, name) !== undefined);
}

/** The person whom some claims describe. */
export function personOf(
  login: LoginOptions,
  claims: Claims & { iss: string; sub: string },
): Person {
  const [usernameClaim, groupsClaim] = namesOf(login);
  const name = checkName(claimAt(claims, usernameClaim));
  if (!name.ok) {
    throw new RegistryError(
      "forbidden",
      `The provider gave no usable username in the claim ${quote(usernameClaim)}. An operator can choose another with login.usernameClaim. It gave ${Object.keys(claims).map(quote).join(", ")}.`,
    );
  }
  // Some providers send it as text, and some that own every address never send it.
  if (usernameClaim === "email" && String(claims.email_verified) === "false") {
    const message = `The provider has not verified the address ${quote(name.value)}. Verify it there first.`;
    throw new RegistryError("forbidden", message);
  }
  // Some providers send a single group as plain text.
  const groups = [claimAt(claims, groupsClaim)].flat().filter((group) => typeof group === "string");
  const identity = { issuer: claims.iss, subject: claims.sub };
  return { identity, username: name.value, groups: [...new Set(groups)] };
}

/** A claim by its name, which may be a URL, or else by a path such as `realm_access.roles`. */
function claimAt(claims: Claims, name: string): unknown {
  const fieldOf = (holder: unknown, key: string): unknown =>
    Object.hasOwn(Object(holder) as object, key) ? (holder as Claims)[key] : undefined;
  return fieldOf(claims, name) ?? name.split(".").reduce(fieldOf, claims);
}

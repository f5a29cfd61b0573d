import {
  type Static,
  type TArray,
  type TObject,
  type TString,
  type TUnsafe,
  Type,
} from "@sinclair/typebox";
import { enumeration } from "./enumeration.js";

type SecretMatchSchema = TObject<{ token: TString; type: TUnsafe<string>; url: TString }>;

function matchSchemaFor(serviceNames: readonly string[]): SecretMatchSchema {
  return Type.Object({
    token: Type.String({ description: "The secret that was found." }),
    type: enumeration(serviceNames.map((name): string => `${name}_api_token`)),
    url: Type.String({ description: "The public place where it was found." }),
  });
}

/** The body of a disclosure, for a service that answers to these names. */
export function disclosureSchemaFor(serviceNames: readonly string[]): TArray<SecretMatchSchema> {
  return Type.Array(matchSchemaFor(serviceNames), {
    minItems: 1,
    "x-expected": "an array of one or more matches",
  });
}

/** The body of a disclosure, with the default `serviceName`. */
export const disclosureSchema = disclosureSchemaFor(["registry", "pypi"]);

/** One exposed token, with the default `serviceName`. Other fields are allowed and ignored. */
export const secretMatchSchema = disclosureSchema.items;
/** One exposed token. */
export type SecretMatch = Static<typeof secretMatchSchema>;

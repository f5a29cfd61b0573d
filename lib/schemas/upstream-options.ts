import { type Static, type TArray, type TString, Type } from "@sinclair/typebox";

const names = (description: string): TArray<TString> =>
  Type.Array(
    Type.String({
      pattern: "^[A-Za-z0-9*]([A-Za-z0-9*._-]*[A-Za-z0-9*])?$",
      maxLength: 255,
      "x-expected": "a project name, in which * stands for any characters",
    }),
    { description },
  );

const webUrl = { pattern: "^[Hh][Tt][Tt][Pp][Ss]?://\\S+$", "x-expected": "an http(s) URL" };
const A_DAY = 86_400;

/** The `upstream` option: another index to read through to. */
export const upstreamOptionsSchema = Type.Object(
  {
    url: Type.String({
      ...webUrl,
      description: "The root of the upstream's simple API, such as `https://pypi.org/simple/`.",
    }),
    username: Type.Optional(
      Type.String({ description: "For Basic authentication at the upstream's own origin." }),
    ),
    password: Type.Optional(Type.String({ description: "Goes with `username`." })),
    token: Type.Optional(
      Type.String({
        pattern: "^[!-~]+$",
        "x-expected": "printable ASCII without spaces",
        description: "A Bearer token for the upstream's own origin, in place of a password.",
      }),
    ),
    fileHosts: Type.Optional(
      Type.Array(Type.String(webUrl), {
        description:
          "Other origins that files may come from. Default: `https://files.pythonhosted.org` for PyPI, otherwise none.",
      }),
    ),
    allowHttp: Type.Optional(
      Type.Boolean({ description: "Permits plain http to hosts that are not loopback." }),
    ),
    reserved: Type.Optional(
      names("Names that are never asked upstream, such as `acme-*`, published here or not."),
    ),
    allow: Type.Optional(names("When given, only these projects are proxied.")),
    deny: Type.Optional(names("Projects that are never proxied, even if `allow` names them.")),
    minimumAgeDays: Type.Optional(
      Type.Number({
        minimum: 0,
        maximum: 36_500,
        description: "Hides upstream files younger than this. Default: 0.",
      }),
    ),
    minimumAgeExceptions: Type.Optional(
      names("Projects whose files show at once, whatever `minimumAgeDays` says."),
    ),
    revalidateSeconds: Type.Optional(
      Type.Number({
        minimum: 0,
        description: "How long a page is served before the upstream is asked again. Default: 300.",
      }),
    ),
    timeoutSeconds: Type.Optional(
      Type.Number({
        exclusiveMinimum: 0,
        maximum: A_DAY,
        description: "The longest wait for a whole page, or for more of a file. Default: 10.",
      }),
    ),
    fileTimeoutSeconds: Type.Optional(
      Type.Number({
        exclusiveMinimum: 0,
        maximum: A_DAY,
        description: "The longest wait for a whole file. Default: 3600.",
      }),
    ),
    pageBytes: Type.Optional(
      Type.Integer({
        minimum: 1,
        maximum: 256 * 1024 ** 2,
        description: "The largest page or core metadata file, once decompressed. Default: 64 MiB.",
      }),
    ),
    fileBytes: Type.Optional(
      Type.Integer({ minimum: 1, description: "The largest upstream file. Default: 10 GiB." }),
    ),
    memoryBytes: Type.Optional(
      Type.Integer({
        minimum: 1,
        description: "Roughly how much memory upstream pages may hold. Default: 64 MiB.",
      }),
    ),
  },
  {
    additionalProperties: false,
    description: "An index whose projects are served, and cached, under names that are not ours.",
  },
);

/** The `upstream` option: another index to read through to. */
export type UpstreamOptions = Static<typeof upstreamOptionsSchema>;

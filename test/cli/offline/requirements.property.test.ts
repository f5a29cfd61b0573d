import fc from "fast-check";
import { expect, test } from "vitest";
import { readRequirements } from "../../../lib/cli/offline/locks/requirements-file.js";
import { nameOf } from "../../../lib/cli/offline/selection.js";
import { assertProperty } from "../../support/property.js";

const gap = fc.constantFrom("", " ", "\t ", " \\\n    ");
const entry = fc.record({
  words: fc.array(fc.stringMatching(/^[a-zA-Y][a-zA-Z0-9]{0,1}x$/), { minLength: 1, maxLength: 3 }),
  joiner: fc.constantFrom("-", "_", "."),
  extras: fc.constantFrom("", "[a]", "[a, b-c]"),
  operator: fc.constantFrom("==", "===", "==", ">=", "~=", "!="),
  version: fc.constantFrom("1.0", "2.10.3rc1", "1!2.0.post1", "0.1.dev3"),
  marker: fc.constantFrom("", ";os_name=='nt'", ' ; "a#b" in platform_release or extra == "x"'),
  hashes: fc.array(fc.stringMatching(/^[0-9a-f]{64}$/), { maxLength: 3 }),
  gaps: fc.tuple(gap, gap, gap),
  before: fc.constantFrom("", "\n", "# a==1 \\\n", "--pre\n", "  \n  # -r x\n"),
  after: fc.constantFrom("", "  ", " # b>=2 --hash=x"),
});

test("however a requirement is laid out, it gives its pin or an error, at its line", () =>
  assertProperty(
    fc.asyncProperty(fc.array(entry), fc.constantFrom("\n", "\r\n", "\r"), async (entries, end) => {
      let text = "";
      const expected = { pins: [], faults: [] };
      for (const [at, each] of entries.entries()) {
        const { operator, version, gaps, hashes } = each;
        const words = [...each.words, at];
        text += each.before;
        const where = `r:${text.split("\n").length}`;
        text += [gaps[0], words.join(each.joiner), each.extras, gaps[1], operator, gaps[2]].join(
          "",
        );
        text += version + each.marker;
        text += `${hashes.map((hex) => ` \\\n  --hash=sha256:${hex}`).join("")}${each.after}\n`;
        const name = words.join("-").toLowerCase() + operator + version;
        if (operator.startsWith("==")) expected.pins.push([where, name, hashes]);
        else expected.faults.push(expect.stringContaining(`${where}: ${name} is not pinned`));
      }
      const { pins, faults } = await readRequirements("r", text.replaceAll("\n", end));
      const read = pins.map((pin) => [pin.where, nameOf(pin), pin.hashes.map(({ hex }) => hex)]);
      expect({ pins: read, faults }).toEqual(expected);
    }),
    100,
  ));

test("any line that is no comment or option is accounted for, and no password is repeated", () => {
  const piece = fc.constantFrom(
    ...["a", "1", "==", ">", ".", "*", ",", " ", ";", "@", "[", "]", "(", ")", "'", '"', "/", "é"],
    ...[" -e ", " --hash=", " #", "os_name", "git+", "https://u:hunter2@h/", "__proto__", "%"],
  );
  return assertProperty(
    fc.asyncProperty(fc.array(piece), async (pieces) => {
      const { pins, outsiders, faults } = await readRequirements("r", `a${pieces.join("")}`);
      const places = [...pins, ...outsiders].map(({ where }) => where);
      expect(new Set([...places, ...faults.map((text) => text.slice(0, 3))])).toEqual(
        new Set(["r:1"]),
      );
      expect(JSON.stringify([outsiders, faults])).not.toContain("hunter2");
    }),
    500,
  );
});

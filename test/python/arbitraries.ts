import fc from "fast-check";

const oneOf = (words: string) => fc.constantFrom(...words.split("|"));
const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(""));
const maybe = (...parts) => fc.oneof(fc.constant(""), joined(...parts));
const listOf = (item, separator, maxLength = 3) =>
  fc.tuple(fc.array(item, { minLength: 1, maxLength }), separator).map(([all, by]) => all.join(by));

const number = oneOf("0|0|1|1|2|01|10|9007199254740992|9007199254740993");
const separator = oneOf("|.|-|_");
const blank = oneOf("|| |\t ");

export const names = listOf(oneOf("a|B|lib|2|v1|py3|rc"), oneOf("-|_|.|-_"));

/** Valid versions in any spelling, from few enough parts that near and equal pairs are common. */
export const versions = joined(
  oneOf("||||v|0!|1!"),
  listOf(oneOf("0|0|1|01|9007199254740993"), oneOf(".")),
  maybe(separator, oneOf("a|Alpha|b|beta|c|RC|pre|preview"), maybe(separator, number)),
  fc.oneof(maybe(oneOf("-"), number), maybe(separator, oneOf("post|rev|r"), maybe(number))),
  maybe(separator, oneOf("dev"), maybe(separator, number)),
  maybe(oneOf("+"), listOf(fc.oneof(number, oneOf("a|B|1e3|0x10")), oneOf(".|-|_"))),
);

const specifier = joined(blank, oneOf("==|!=|~=|<|<=|>|>=|==="), blank, versions, oneOf("|||.*"));
export const specifierSets = listOf(specifier, oneOf(",| , "));

const value = oneOf(`os_name|sys.platform|extra|python_full_version|'a'|"3.1"|"it's"`);
const comparison = joined(value, oneOf("==| < |>=|~=| in | not  in "), value);
const group = joined(oneOf("("), listOf(comparison, oneOf(" and | or ")), oneOf(")"));
export const requirements = joined(
  names,
  maybe(blank, oneOf("["), maybe(listOf(names, oneOf(",| , "))), oneOf("]")),
  fc.oneof(
    maybe(specifierSets),
    joined(oneOf(" ("), specifierSets, oneOf(")")),
    oneOf("@https://example.com/a;b | @ file:///a"),
  ),
  maybe(blank, oneOf(";|; "), listOf(fc.oneof(comparison, group), oneOf(" and | or "))),
);

/** The same texts with up to two small slips, which leave many of them invalid. */
export function withSlips(texts) {
  const slip = fc.tuple(fc.nat(), fc.nat(2), oneOf("|.|-|_|+|!|*|,|;|(|)|[|=|'| |0|a|é|/"));
  return fc.tuple(texts, fc.array(slip, { maxLength: 2 })).map(([original, slips]) =>
    slips.reduce((text, [place, cut, added]) => {
      const at = place % (text.length + 1);
      return text.slice(0, at) + added + text.slice(at + cut);
    }, original),
  );
}

// Takes the shapes of vendors' tokens from secretlint, so that a write loads no scanner.
import { rules } from "@secretlint/secretlint-rule-preset-recommend";

/** These match ordinary text too, and sort it out in code afterwards. src/text/secrets.ts has shapes for them. */
const NOT_BY_SHAPE = ["aws", "gcp", "npm", "basicauth", "privatekey", "database-connection-string", "filter-comments"];

/** A rule keeps its patterns to itself, so it is given a text that notes what it is searched with. */
function patternsOf(rule) {
  const patterns = [];
  const content = {
    matchAll(pattern) {
      patterns.push(pattern);
      return [];
    },
  };
  rule.create({ createTranslator: () => () => {} }, {}).file({ content });
  if (patterns.length === 0) throw new Error(`${rule.meta.id} gave no pattern`);
  return patterns;
}

/** Unicode classes are slow to compile, and tokens are ASCII. */
const ascii = ({ source, flags }) => new RegExp(source.replaceAll("\\p{L}", "[A-Za-z]"), flags.replace("u", ""));

export const tokenShapes = () =>
  rules.flatMap((rule) => {
    const vendor = rule.meta.id.replace("@secretlint/secretlint-rule-", "");
    return NOT_BY_SHAPE.includes(vendor) ? [] : patternsOf(rule).map((pattern) => [vendor, ascii(pattern)]);
  });

import fc from "fast-check";
import { expect, test } from "vitest";
import { assess } from "../../src/evidence/attempt.ts";
import { parseReport, readReport } from "../../src/evidence/report.ts";
import { holds } from "../support/properties.js";
import { sandbox } from "../support/sandbox.js";

const cases = fc.array(
  fc.record({ name: fc.stringMatching(/^[a-zé<&"修]{1,8}$/), outcome: fc.constantFrom("passed", "failed", "skipped") }),
  { minLength: 1, maxLength: 6 },
);
const FORMATS = {
  JUnit(tests) {
    const inner = { passed: "", failed: "<failure>no</failure>", skipped: "<skipped/>" };
    const quoted = (name) => name.replace(/[<&"]/g, (char) => `&#${char.charCodeAt(0)};`);
    const lines = tests.map(({ name, outcome }) => `<testcase name="${quoted(name)}">${inner[outcome]}</testcase>`);
    return `<?xml version="1.0"?>\n<testsuite>\n${lines.join("\n")}\n</testsuite>`;
  },
  TAP(tests) {
    const line = ({ name, outcome }, at) =>
      `${outcome === "failed" ? "not ok" : "ok"} ${at + 1} - ${name}${outcome === "skipped" ? " # SKIP" : ""}`;
    return `TAP version 13\n${tests.map(line).join("\n")}\n1..${tests.length}`;
  },
};

test.each(Object.entries(FORMATS))("%s gives back its tests, with any line endings", (_, format) =>
  holds(
    fc.asyncProperty(cases, fc.constantFrom("\n", "\r\n", "\n\n"), async (tests, ending) => {
      const [run] = await parseReport(`${format(tests)}\n`.replaceAll("\n", ending));
      expect(run.cases).toMatchObject(tests);
    }),
  ),
);

test.each(Object.entries(FORMATS))("%s that was cut short is unreadable, never a smaller pass", (_, format) =>
  holds(
    fc.asyncProperty(cases, fc.nat(), async (tests, cut) => {
      const text = format(tests);
      await expect(parseReport(text.slice(0, cut % text.length))).rejects.toThrow();
    }),
  ),
);

async function verdictOn(files) {
  const place = sandbox().at("home").write(files);
  const { attempt } = assess({ exit: 0, ms: 1 }, await readReport(place.path("out"), place.dir), {});
  return attempt.reason ?? `${attempt.tests.passed} passed`;
}

test.each([
  ["a byte-order mark", { out: '\ufeff<testsuite><testcase name="a"/></testsuite>' }, /1 passed/],
  [
    "a directory of reports",
    { "out/a.xml": "<testsuite><testcase/></testsuite>", "out/b/c.tap": "1..1\nok\n" },
    /2 passed/,
  ],
  ["a suite that admits an error", { out: '<testsuite errors="1"><testcase name="a"/></testsuite>' }, /1 test failed/],
  ["a bail-out", { out: "1..2\nok 1\nBail out!\n" }, /1 test failed/],
  ["other XML", { out: "<coverage/>" }, /no <testsuite>/],
  ["deep nesting", { out: `${"<testsuite>".repeat(50_000)}${"</testsuite>".repeat(50_000)}` }, /cannot be read/],
])("%s", async (_, files, expected) => expect(await verdictOn(files)).toMatch(expected));

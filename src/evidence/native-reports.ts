// The runners that write neither JUnit XML nor TAP without a plug-in: go test -v, cargo test, jest and RSpec.

import { stripVTControlCharacters } from "node:util";
import type { TestCase } from "../generated/types.js";
import type { Parsed } from "./cases.js";
import { countsOf, failureMessage, failureOf, isFailing } from "./cases.js";

/** Undefined when the text is none of those. Throws if it is one, and is cut short. */
export function parseNative(raw: string): Parsed | undefined {
  const text = stripVTControlCharacters(raw).replaceAll("\r\n", "\n");
  if (/^(TAP version \d|1\.\.\d)/m.test(text)) return undefined;
  const parse = /^\s*\{.*"numTotalTests"/s.test(text.slice(0, 2000))
    ? jest
    : /^\{"version":"[\w.-]+",.*"summary_line":/s.test(text)
      ? rspec
      : /^running \d+ tests?$/m.test(text)
        ? cargo
        : /^(=== RUN {3}|(ok {2}|FAIL|\? {3})\t\S)/m.test(text)
          ? go
          : undefined;
  const cases = parse?.(text);
  return cases && { cases, counts: countsOf(cases) };
}

interface JestFile {
  name: string;
  status: string;
  message?: string;
  assertionResults: { ancestorTitles: string[]; title: string; status: string; failureMessages?: string[] }[];
}

interface RspecReport {
  messages?: string[];
  examples: { full_description: string; status: string; exception?: { class: string; message: string } }[];
  summary: { errors_outside_of_examples_count?: number };
}

function rspec(text: string): TestCase[] {
  const { examples, messages = [], summary } = JSON.parse(text) as RspecReport;
  const cases = examples.map(({ full_description: name, status, exception }): TestCase => {
    const said = exception ? `${exception.class}: ${exception.message.trim().replace(/\s+/g, " ")}` : "";
    const outcome = status === "passed" || status === "failed" ? status : "skipped";
    return { name, outcome, ...(outcome === "failed" && failureOf(said, said)) };
  });
  if (!summary.errors_outside_of_examples_count) return cases;
  const said = messages.find((message) => message.includes("An error occurred")) ?? "";
  const name = /while loading (?:\.\/)?(\S+?)\.?$/m.exec(said)?.[1] ?? "outside of examples";
  const error = /^\w[\w:]*:\n +.*/m.exec(said)?.[0].replace(/\s+/g, " ") ?? said;
  return [...cases, { name, outcome: "load-error", ...failureOf(error, error) }];
}

function jest(text: string): TestCase[] {
  return (JSON.parse(text).testResults as JestFile[]).flatMap(({ name, status, message = "", assertionResults }) => {
    const cases = assertionResults.map(
      ({ ancestorTitles, title, status, failureMessages: [said = ""] = [] }): TestCase => ({
        name: [...ancestorTitles, title].join(" > "),
        outcome: status === "passed" || status === "failed" ? status : "skipped",
        ...failureOf(said, said),
      }),
    );
    const didNotLoad = status === "failed" && !cases.some(isFailing);
    return didNotLoad
      ? [...cases, { name, outcome: "load-error" as const, message: failureMessage(message, "") }]
      : cases;
  });
}

function cargo(text: string): TestCase[] {
  if (text.match(/^running \d+ tests?$/gm)?.length !== text.match(/^test result: /gm)?.length)
    throw new Error("a test binary did not finish");
  const said = new Map(
    [...text.matchAll(/^---- (.+) stdout ----\n([\s\S]*?)(?=^(?:---- |failures:$))/gm)].map(([, name, body = ""]) => [
      name,
      body,
    ]),
  );
  const cases = [...text.matchAll(/^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b/gm)].map(
    ([, name = "", result]): TestCase => {
      const body = said.get(name) ?? "";
      return {
        // A doctest is named by its line, which moves with every edit above it.
        name: name.replace(/ \(line \d+\)/, ""),
        outcome:
          result === "ok"
            ? "passed"
            : result === "ignored"
              ? "skipped"
              : /Couldn't compile the test/.test(body)
                ? "load-error"
                : "failed",
        message: failureMessage(body.replace(/^(thread '.*panicked at .*:|note: run with .*)$/gm, ""), body),
        ...(result === "FAILED" && { cause: /^assertion |did not panic/m.test(body) ? "assertion" : undefined }),
      };
    },
  );
  const passed = [...text.matchAll(/^test result: \w+\. (\d+) passed/gm)].reduce(
    (sum, [, count]) => sum + Number(count),
    0,
  );
  if (passed !== countsOf(cases).passed) throw new Error("it does not name every test: drop --quiet and --nocapture");
  return cases;
}

function go(text: string): TestCase[] {
  const cases: TestCase[] = [];
  let tests: TestCase[] = [];
  let logs = new Map<string, string>();
  let current = "";
  for (const line of text.split("\n")) {
    const [, started] = /^=== (?:RUN|CONT|NAME) +(.+)/.exec(line) ?? [];
    const [, result, name = ""] = /^\s*--- (PASS|FAIL|SKIP): (.+) \([\d.]+s\)$/.exec(line) ?? [];
    const [, end, module, rest = ""] = /^(ok {2}|FAIL)\t(\S+)(.*)/.exec(line) ?? [];
    if (started) current = started;
    else if (result)
      tests.push({ name, outcome: result === "PASS" ? "passed" : result === "SKIP" ? "skipped" : "failed" });
    else if (end) {
      if (end !== "FAIL" && tests.length === 0 && !rest.includes("no tests"))
        throw new Error("it names no test: add -v to go test");
      // A test with subtests sums them up, unless it failed by itself.
      const isOwn = ({ name, outcome }: TestCase) =>
        !tests.some((sub) => sub.name.startsWith(`${name}/`) && (outcome !== "failed" || isFailing(sub)));
      for (const test of tests.filter(isOwn)) {
        const log = isFailing(test) ? (logs.get(test.name) ?? "") : "";
        cases.push({
          ...test,
          name: `${module} > ${test.name}`,
          message: failureMessage(/^panic: .*/m.exec(log)?.[0] ?? log.replace(/^\s*\S+\.go:\d+: /gm, ""), log),
          ...(isFailing(test) && { cause: /^panic: /m.test(log) ? "exception" : "assertion" }),
        });
      }
      if (end === "FAIL" && !tests.some(isFailing))
        cases.push({ name: `${module}${rest.includes("[") ? rest : ""}`, outcome: "load-error" });
      [tests, logs] = [[], new Map()];
    } else if (!/^(PASS|FAIL|exit status \d+)$/.test(line) && (logs.get(current)?.length ?? 0) < 2000) {
      logs.set(current, `${logs.get(current) ?? ""}${line}\n`);
    }
  }
  if (tests.length > 0) throw new Error("a package did not finish");
  return cases;
}

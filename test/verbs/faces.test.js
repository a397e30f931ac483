// Every verb and option, through every face that offers it. The walk is over the definitions, so a new one joins it.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { commandsPage, manPage } from "../../src/cli/manual.ts";
import { parse } from "../../src/cli/parse.ts";
import { openLoop } from "../../src/index.ts";
import { Jobs } from "../../src/mcp/jobs.ts";
import { toolsOf } from "../../src/mcp/tools.ts";
import { loadVerb, loadVerbs } from "../../src/verbs/all.ts";
import { candidatesFor } from "../../src/verbs/completion/candidates.ts";
import { amount, choice, count, duration, flagOf, offered, text } from "../../src/verbs/define/options.ts";
import { optionsOf, verb } from "../../src/verbs/define/verb.ts";
import { ROOT, sandbox } from "../support/sandbox.js";

const VERBS = await loadVerbs();
const EACH = VERBS.map((each) => [each.name, each]);
afterEach(() => vi.restoreAllMocks());

/** A value that the option accepts, and no other option of the verb has. */
function sample(key, { kind, choices, many, bounds }) {
  const one = {
    flag: true,
    text: `some-${key}`,
    duration: `${key.length}m`,
    choice: Object.keys(choices ?? {}).at(-1),
    count: (bounds?.min ?? 0) + key.length,
    amount: key.length + 0.5,
    fields: { port: 80 },
    objects: [{ type: "claim" }],
  }[kind];
  return many ? [one, one] : one;
}
const samples = (takes, face) =>
  Object.fromEntries(offered(takes, face).map(([key, option]) => [key, sample(key, option)]));

test("the list and the files agree", async () => {
  const files = readdirSync(join(ROOT, "src/verbs")).filter(
    (file) =>
      file.endsWith(".ts") && readFileSync(join(ROOT, "src/verbs", file), "utf8").includes("export default verb("),
  );
  expect(VERBS.map(({ name }) => `${name}.ts`).sort()).toEqual(files.sort());
  for (const each of VERBS) expect(await loadVerb(each.name)).toBe(each);
});

test.each(EACH)(
  "the command line gives %s all that it takes, and completes each option",
  async (name, { takes, args = [] }) => {
    const given = samples(takes, "cli");
    const wordsOf = (key) => (takes[key].kind === "fields" ? ["port=80"] : [given[key]].flat().map(String));
    const options = Object.keys(given).filter((key) => !args.includes(key));
    const flags = options.flatMap((key) =>
      given[key] === true ? flagOf(key) : wordsOf(key).flatMap((word) => [flagOf(key), word]),
    );
    expect((await parse([name, ...args.flatMap(wordsOf), ...flags])).given).toEqual(given);
    const completed = (await candidatesFor(VERBS, [name, "--"])).map(([word]) => word);
    expect(completed).toEqual(expect.arrayContaining(options.map(flagOf)));
  },
);

test("the manual has each verb's options in that verb's section", async () => {
  const [page, man] = [await commandsPage(), (await manPage()).replaceAll("\\-", "-")];
  for (const each of VERBS) {
    const sections = [
      page.split(`### ${each.name}\n`)[1].split("\n##")[0],
      man.split(new RegExp(`.SS "git loop ${each.name}[ "]`))[1].split("\n.S")[0],
    ];
    for (const [key] of optionsOf(each)) for (const section of sections) expect(section).toContain(flagOf(key));
  }
});

test("the library gives each verb all that it takes, and refuses anything else", async () => {
  const repo = sandbox().repo();
  const loop = openLoop(repo.dir, { env: repo.env });
  for (const each of VERBS) {
    const work = ["run", "look", "each"].find((key) => each[key]);
    expect(each.name in loop, each.name).toBe(work !== undefined);
    if (!work) continue;
    const spy = vi.spyOn(each, work).mockReturnValue([]);
    const given = samples(each.takes, "library");
    const keys = each.method ?? each.args ?? [];
    const options = Object.fromEntries(Object.entries(given).filter(([key]) => !keys.includes(key)));
    const call = (more) => {
      const result = loop[each.name](...keys.map((key) => given[key]), { ...options, ...more });
      return work === "each" ? result.next() : result;
    };
    await call();
    expect(
      spy.mock.calls.map(([, received]) => received),
      each.name,
    ).toEqual([given]);
    await expect(call({ misspelt: 1 })).rejects.toMatchObject({ code: "usage" });
  }
});

test.each(EACH.filter(([, { mcp }]) => mcp))("the MCP tool of %s gives it all that it takes", async (_, each) => {
  const spy = vi.spyOn(each.mcp.run ? each.mcp : each, "run").mockReturnValue({});
  const [tool] = toolsOf([each]);
  const given = samples(each.mcp.takes ?? each.takes, "mcp");
  await tool.run(tool.input.parse(given), { jobs: new Jobs(), perform: async (operation) => operation("session") });
  expect(spy.mock.calls).toEqual([["session", given]]);
  expect(Object.keys(given)).toEqual(expect.arrayContaining(offered(each.takes, "mcp").map(([key]) => key)));
});

test("no tool lets an agent judge, and only claim runs commands", () => {
  const judges = ["verify", "attest", "review", "approve", "add", "import", "identity"];
  expect(VERBS.filter(({ name, mcp }) => mcp && judges.includes(name))).toEqual([]);
  expect(toolsOf(VERBS).flatMap(({ name, annotations }) => (annotations.openWorldHint ? name : []))).toEqual(["claim"]);
});

const NEW = verb({
  name: "new",
  summary: "try every kind of option",
  takes: {
    title: text("title", "its title"),
    accept: text("file", "files", { many: "words" }),
    jobs: count("n", "how many"),
    maxCost: amount("amount", "how much"),
    until: duration("duration", "how long"),
    agent: choice("name", ["claude", "codex"], "which"),
  },
  args: ["title"],
  examples: ["new"],
  mcp: false,
});
const parseNew = (line) => parse(["new", ...line.split(" ")], async () => NEW);

test("an option can take several words, and be repeated", async () => {
  expect((await parseNew("Work --accept a b --jobs 2 --accept c")).given).toEqual({
    title: "Work",
    accept: ["a", "b", "c"],
    jobs: 2,
  });
  expect(await candidatesFor([NEW], "new --accept a b --ag".split(" "))).toEqual([["--agent", "which"]]);
  expect((await candidatesFor([NEW], "new --accept a b --agent cl".split(" "))).flat()).toContain("claude");
});

test.each([
  ["--jobs 1.5", /--jobs takes a whole number/],
  ["--max-cost $3", /--max-cost takes a number/],
  ["--until soon", /"soon" is not a duration/],
  ["--agent toString", /"toString" is not a choice for --agent/],
])("%s is refused with its cause", (line, message) => expect(parseNew(line)).rejects.toThrow(message));

test("each option is given to its own verb, in a test that asserts something", () => {
  const tests = readdirSync(join(ROOT, "test"), { recursive: true })
    .filter((file) => file.endsWith(".test.js") && !file.endsWith("faces.test.js"))
    .flatMap((file) =>
      readFileSync(join(ROOT, "test", file), "utf8")
        .split(/^\s*test\b/m)
        .slice(1),
    )
    .filter((body) => body.includes("expect("));
  const unused = VERBS.flatMap(({ name, takes, args = [], method = [] }) => {
    const own = tests.filter((body) => new RegExp(`["/.( ]${name}["(., ]`).test(body));
    const isUsed = (key) =>
      own.some((body) => new RegExp(`${flagOf(key)}(?![\\w-])|[{,]\\s+${key}(:|,| })`).test(body));
    return Object.keys(takes).flatMap((key) =>
      [...args, ...method].includes(key) || isUsed(key) ? [] : `${name} ${flagOf(key)}`,
    );
  });
  expect(unused).toEqual([]);
});

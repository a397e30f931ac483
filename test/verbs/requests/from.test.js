import { expect, test } from "vitest";
import { newTasks, tasksIn } from "../../../src/rules/requests/task-list.ts";
import { parseWhen } from "../../../src/text/time.ts";
import { sandbox } from "../../support/sandbox.js";

const LIST = `# Tonight

Some words.

- [ ] Parse negative numbers
- [x] Already done
- [ ] Port the parsers
  - [ ] json
  - [X] toml
  - [ ] a=b
- a note

\`\`\`
- [ ] in a code block
\`\`\`
`;
const read = (text) => tasksIn({ name: "TODO.md", text }).tasks.map(({ title, items }) => [title, ...items]);

test("a list makes a request for each open task, in order, and only once", () => {
  const repo = sandbox().repo().write({ "TODO.md": LIST });
  const made = repo.json("request", "--from", "TODO.md", "--priority", "1");
  expect(made.map(({ body }) => [body.title, body.priority, body.items])).toEqual([
    ["Parse negative numbers", 1, undefined],
    ["Port the parsers", 1, [{ name: "json" }, { name: "a=b" }]],
  ]);
  expect(made[0].at < made[1].at).toBe(true);
  repo.write({
    "TODO.md": Buffer.from(
      `\ufeff${LIST}- [ ] One more\n`.replace("Parse", "parse").replaceAll("\n", "\r\n"),
      "utf16le",
    ),
  });
  expect(repo.json("request", "--from", "TODO.md").map(({ body }) => body.title)).toEqual(["One more"]);
  expect(repo.loop("request", "--from", "TODO.md")).toEqual({
    status: 0,
    stdout: "",
    stderr: 'note: skipped "a note": it has no box, and others have\nnote: 3 tasks had a request already\n',
  });
  repo.write({ "TODO.md": "- [ ] Drop Node 18?\n" });
  expect(repo.json("request", "--from", "TODO.md")[0].body.kind).toBe("question");
  expect(repo.loop("request", "A title", "--from", "TODO.md").stderr).toContain("takes no title");
});

test.each([
  ["stars and tabs", "* [ ] A\n\t* [ ] x\n* [x] B\n"],
  ["numbers", "1. [ ] A\n   1. [ ] x\n2. [x] B\n"],
  ["no boxes", "- A\n  - x\n- ~~B~~\n"],
  ["a box without its space", "- [] A\n  - [] x\n"],
  ["tasks under a plain bullet", "- Parser\n  - [ ] A\n    - [ ] x\n"],
  ["empty lines", "- [ ] A\n\n  - [ ] x\n\n\n- [ ]\n"],
])("%s", (_, text) => {
  expect(read(text)).toEqual([["A", "x"]]);
});

test.each([
  [
    "## API\n- [ ] Docs\n  - [ ] a\n## CLI\n- [ ] Docs\n  - [ ] b",
    [
      ["API > Docs", "a"],
      ["CLI > Docs", "b"],
    ],
  ],
  ["- [ ] Docs\n  - [ ] a\n- [ ] Docs\n  - [ ] b", [["Docs", "a", "b"]]],
  ["- Login\n  - Google\n    - tests\n  - GitHub\n    - tests", [["Login", "Google > tests", "GitHub > tests"]]],
  ["- [ ] Release\n  - [x] a", [["Release"]]],
  ["- [ ] Release\n  - [ ] a\n    - [x] b", [["Release", "a"]]],
  ["- [x] Old\n  - [ ] leftover", [["Old", "leftover"]]],
  ["## Next\n- new\n## Done\n- shipped\n### May\n- older\n## Later\n- more", [["new"], ["more"]]],
  ["- [ ] A\n  - [ ] Which one?", [["A"], ["Which one?"]]],
])("every open task is kept: %j", (text, expected) => {
  expect(read(text)).toEqual(expected);
});

test("a plain bullet under a task describes it", () => {
  const { tasks } = tasksIn({ name: "-", text: "- [ ] A\n  - note: see the RFC" });
  expect(tasks).toMatchObject([{ items: [], description: "- note: see the RFC" }]);
});

test("a list that has changed adds only what is new, once", () => {
  const made = [];
  const add = (text) => {
    const fresh = () => newTasks(tasksIn({ name: "-", text }), made).fresh;
    const added = fresh();
    made.push(...added.map((task) => ({ body: { ...task, items: task.items.map((name) => ({ name })) } })));
    expect(fresh()).toEqual([]);
    return added.map(({ title, items }) => [title, ...items]);
  };
  expect(add("## API\n- [ ] Docs\n  - [ ] a")).toEqual([["Docs", "a"]]);
  expect(add("## Doing\n- [ ] Docs\n  - [ ] a\n  - [ ] b")).toEqual([["Docs", "b"]]);
  expect(add("## CLI\n- [ ] Docs\n## API\n- [x] Docs")).toEqual([["CLI > Docs"]]);
  expect(add("## CLI\n- [ ] Docs")).toEqual([]);
});

test("issues are known by their numbers, and keep their text and priority", () => {
  const issues = (list) => tasksIn({ name: "-", text: JSON.stringify(list) }).tasks;
  const [task, ...rest] = issues([
    { number: 7, title: "Crash", body: "On start", labels: [{ name: "P0" }] },
    { number: 8, title: "Old", state: "CLOSED" },
  ]);
  expect([task, rest]).toMatchObject([{ title: "Crash", description: "On start\n\nIssue 7", priority: 0 }, []]);
  expect(issues([{ title: "Renamed", url: "https://example.com/o/r/issues/7" }])[0].source).toBe(task.source);
  expect(() => issues([{ number: 1 }])).toThrow("issue 1 has no title");
  expect(() => read("Just prose.")).toThrow("holds no task list");
});

test.each([
  ["07:00", "future", [30, 7, 0]],
  ["7am", "past", [29, 7, 0]],
  ["11.30 PM", "future", [29, 23, 30]],
  ["23:30", "past", [28, 23, 30]],
  ["12am", "future", [30, 0, 0]],
])("%s, toward the %s, at eight in the evening", (text, toward, expected) => {
  const date = parseWhen(text, new Date(2026, 11, 29, 20), toward);
  expect([date.getDate(), date.getHours(), date.getMinutes()]).toEqual(expected);
});

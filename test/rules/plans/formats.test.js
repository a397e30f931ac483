import { describe, expect, test } from "vitest";
import { orderOf } from "../../../src/rules/plans/order.ts";
import { readPlan } from "../../../src/rules/plans/read.ts";

const planOf = (text, name = "-") =>
  orderOf(readPlan({ name, text: typeof text === "string" ? text : JSON.stringify(text, null, 2) }));
const tasksOf = (...file) => planOf(...file).steps.map(({ task }) => task);
const rows = (...file) => tasksOf(...file).map(({ title, items }) => [title, ...items]);
const waits = (...file) =>
  Object.fromEntries(
    planOf(...file).steps.map(({ task, after }) => [
      task.keys.find(Boolean),
      after.map(({ keys }) => keys.find(Boolean)).join(),
    ]),
  );
const leftOut = (...file) => {
  const { tasks, skipped } = planOf(...file);
  return [...skipped, ...tasks.map(({ title, standing }) => ({ title, ...standing }))].flatMap(({ title, why }) =>
    why ? `${title}: ${why}` : [],
  );
};

describe("a Markdown list", () => {
  test("a line under a task is its description, unless the title was only wrapped", () => {
    const long = "Make the importer of bank statements accept the files that come from";
    const [short, ...wrapped] = tasksOf(`- [ ] Basket\n  Holds items.\n- [ ] Parse\n  dates\n- [ ] ${long}\n  Excel\n`);
    expect(short).toMatchObject({ title: "Basket", description: "Holds items." });
    expect(wrapped.map(({ title }) => title)).toEqual(["Parse dates", `${long} Excel`]);
  });

  test.each([
    ["stars and tabs", "* [ ] A\n\t* [ ] x\n* [x] B\n"],
    ["numbers", "1. [ ] A\n   1. [ ] x\n2. [x] B\n"],
    ["no boxes", "- A\n  - x\n- ~~B~~\n"],
    ["a box without its space", "- [] A\n  - [] x\n"],
    ["tasks under a plain bullet", "- Parser\n  - [ ] A\n    - [ ] x\n"],
    ["empty lines", "- [ ] A\n\n  - [ ] x\n\n\n- [ ]\n"],
    ["other marks", "- [-] A\n  - [~] x\n  - [✓] y\n  - [ ]* z\n- [ ] ~~B~~\n"],
    ["colour codes", "\u001b[1m- [ ] A\u001b[0m\n  - [ ] x\n"],
    ["a line of detail", "- [ ] A\n  It holds items.\n  - [ ] x\n"],
    ["front matter", "---\ntags:\n  - one\n---\n- [ ] A\r  - [ ] x\r"],
  ])("%s", (_, text) => expect(rows(text)).toEqual([["A", "x"]]));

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
    ["- [ ] **Bold** start\n- [ ] *Slanted* start", [["**Bold** start"], ["*Slanted* start"]]],
  ])("every open task is kept: %j", (text, expected) => expect(rows(text)).toEqual(expected));

  test("text under a task describes it, and text above tasks describes each", () => {
    const text =
      "## Cart\nIn cents.\n- [ ] A\n  - note: the RFC\n\nOver 80.\n\n```\nRATE\n```\n\n- one\n\nLater:\n- [ ] B";
    expect(tasksOf(text).map(({ description }) => description)).toEqual([
      "Over 80.\n\n```\nRATE\n```\n\n- one\n\n- note: the RFC\n\nIn cents.\n\nListed under: Cart",
      "In cents.\n\nLater:\n\nListed under: Cart",
    ]);
  });

  test("a box that is not understood, and an optional task, are named", () => {
    expect(leftOut("- [?] A\n- [ ]* B\n- [ ] C")).toEqual([
      expect.stringContaining("A: its box is [?]"),
      "B: it is optional",
    ]);
  });

  test.each([
    ["(depends on T001, T003)", "T001,T003"],
    ["(Depends on: T001-T003)", "T001,T002,T003"],
    ["(after T002)", "T002"],
    ["(blocked by T001 and the schema of T002)", "T001,T002"],
    ["\n  - _Depends: T003_", "T003"],
    ["(does not depend on T001)", ""],
    ["(after 3 retries; depends on 2 services)", ""],
  ])("a task that says %j waits for %j", (words, expected) => {
    expect(waits(`- [ ] T001 a\n- [ ] T002 b\n- [ ] T003 c\n- [ ] T004 d ${words}`).T004).toBe(expected);
  });

  test("a task waits for a later one, not for a finished one, and never in a circle", () => {
    expect(waits("- [ ] T1 a (depends on T2, T3)\n- [ ] T2 b\n- [x] T3 c")).toEqual({ T1: "T2", T2: "" });
    expect(() => planOf("- [ ] T1 a (depends on T2)\n- [ ] T2 b (depends on T1)")).toThrow(
      /circle: "T1 a.* after "T2 b/,
    );
  });
});

test("Kiro: subtasks are rows, inside their task or beside it, and waves give the order", () => {
  const text = `# Implementation Plan
- [-] 1. Add shipping
  - [x] 1.1 Flat rate
  - [ ] 1.2 Free over a limit
    - _Requirements: 2.1_
  - [ ]* 1.3 Fuzz it
- [ ] 2. Add vouchers
- [ ] 2.1 Model
- [ ] 3. Add receipts
- [x] 4. Add the basket
  - [ ]* 4.1 Fuzz it
## Notes
- Tasks with a star are optional
## Task Dependency Graph
\`\`\`json
{ "waves": [{ "tasks": ["1.2", "2.1"] }, { "tasks": ["3"] }] }
\`\`\``;
  expect(rows(text)).toEqual([
    ["1. Add shipping", "1.2 Free over a limit"],
    ["2. Add vouchers", "2.1 Model"],
    ["3. Add receipts"],
  ]);
  expect(tasksOf(text)[0].description).toMatch(/Requirements: 2.1.*Optional:\n- 1.3 Fuzz it/s);
  expect([waits(text), leftOut(text)]).toEqual([{ 1: "", 2: "", 3: "1,2" }, []]);
});

test("spec-kit: stories give priorities, and phases wait for each other where the plan says so", () => {
  const text = `# Tasks: Basket
## Phase 1: Setup
- [ ] T001 Make the folders
## Phase 2: User Story 1 - Save (Priority: P1)
- [ ] T002 [P] [US1] Model
- [ ] T003 [US1] Service
## Phase 3: User Story 2 - Share (Priority: P3)
- [ ] T004 [US2] Link
## Phase 4: Polish
- [ ] T005 [P] docs: explain it
## Dependencies
- T002 blocks T003
`;
  expect(tasksOf(text).map(({ priority }) => priority)).toEqual([1, 1, 1, 3, 3]);
  expect(tasksOf(text).at(-1).expect).toBe("docs");
  expect(waits(text)).toEqual({ T001: "", T002: "", T003: "T002", T004: "", T005: "" });
  expect(waits(`${text}### Phase Dependencies\n- Stories depend on Setup`)).toEqual({
    T001: "",
    T002: "T001",
    T003: "T001,T002",
    T004: "T001",
    T005: "T002,T003,T004",
  });
});

describe("a heading for each task", () => {
  test("takes all that is under it, even Markdown that it quotes", () => {
    const quoted = "```markdown\n## Install\n```sh\nnpm i\n```\n## Use\n### Task 9: Not one\n```";
    const text = `# Shop plan\nGoal: sell.\n### Task 1: Shipping\n- [x] **Step 1: Test**\n- [ ] **Step 2: Rule**\n\n${quoted}\n\nOver 80.
### Task 2: Receipts\n**Depends on:** Task 1\n**Priority:** high\n### Task 3: Old ✅\n### Task 4: Older\n- [x] Step\n## Release\n- [ ] Tag it`;
    expect(rows(text)).toEqual([["Task 1: Shipping", "Step 2: Rule"], ["Task 2: Receipts"]]);
    expect(tasksOf(text)).toMatchObject([
      { description: expect.stringMatching(/npm i.*Over 80.*Goal: sell/s) },
      { priority: 1 },
    ]);
    expect([waits(text), leftOut(text)]).toEqual([{ 1: "", 2: "1" }, ["Tag it: it is under no task's heading"]]);
  });

  test.each([
    [
      "# Plan\n## Overview\nWhy.\n## Add vouchers\nOne each.\n## Add receipts\nBy mail.",
      ["Add vouchers", "Add receipts"],
    ],
    ["# Plan\n## 1. Vouchers\nRules:\n- one each\n## 2. Receipts\nBy mail.", ["1. Vouchers", "2. Receipts"]],
    ["## Step 1: Vouchers\n- one each\n## Success criteria\n- [ ] It sells", ["Step 1: Vouchers"]],
    ["# Tasks\n## 1. Server\n- Vouchers\n## 2. Client\n- Receipts", ["Vouchers", "Receipts"]],
  ])("%j", (text, titles) => expect(rows(text).flat()).toEqual(titles));
});

test("Backlog.md: a file is one task, with its open criteria as rows", () => {
  const text = `---\nid: task-7\ntitle: 'Save: a basket'\nstatus: In Progress\nassignee: @ann\nlabels: [docs]\npriority: high\n---
## Description\n<!-- SECTION:DESCRIPTION:BEGIN -->\nThirty days.\n## Acceptance Criteria\n<!-- AC:BEGIN -->
- [x] #1 A button\n- [ ] #2 It comes back\n<!-- AC:END -->\n## Definition of Done\n- [ ] #1 Lint`;
  expect(tasksOf(text)).toMatchObject([
    { title: "Save: a basket", items: ["It comes back"], priority: 1, expect: "docs" },
  ]);
  expect(tasksOf(text)[0].description).toMatch(/^## Description\nThirty days.*Lint/s);
  expect(tasksOf(text.replace("In Progress", "Done"))).toEqual([]);
});

test("prd.json: stories that do not pass yet", () => {
  const story = { id: "US-2", title: "Vouchers", description: "One each", acceptanceCriteria: ["a"], priority: 3 };
  const userStories = [
    { id: "US-1", title: "Basket", passes: true },
    story,
    { id: "US-3", title: "Mail", dependsOn: ["US-1", "US-2"] },
  ];
  expect(tasksOf({ userStories })[0]).toMatchObject({ items: ["a"], priority: 3, description: "One each" });
  expect(waits({ userStories })).toEqual({ "US-2": "", "US-3": "US-2" });
  expect(rows([{ description: "It loads", steps: ["Open"], passes: false }])).toEqual([["It loads"]]);
});

test("Task Master: each tag has its own numbers, and what depends on a deferred task is left out", () => {
  const subtasks = [
    { id: 1, title: "Old", status: "done" },
    { id: 2, title: "New", details: "Thus", status: "pending" },
  ];
  const tasks = [
    { id: 1, title: "A", status: "in-progress", priority: "low", testStrategy: "By hand", subtasks },
    { id: 2, title: "B", status: "pending", dependencies: ["1.2"] },
    { id: 3, title: "C", status: "deferred" },
    { id: 4, title: "D", status: "pending", dependencies: [3] },
  ];
  const file = {
    master: { tasks },
    next: {
      tasks: [
        { id: 1, title: "E", status: "pending" },
        { id: 2, title: "F", dependencies: [1] },
      ],
    },
  };
  expect(tasksOf(file)[0]).toMatchObject({
    items: ["New"],
    priority: 3,
    description: expect.stringMatching(/By hand.*Thus/s),
  });
  expect(waits(file)).toEqual({
    "1 of master": "",
    "2 of master": "1 of master",
    "1 of next": "",
    "2 of next": "1 of next",
  });
  expect(leftOut(file)).toEqual(['C: its status is "deferred"', 'D: it depends on "C", which is left out']);
  expect(rows({ tasks })).toEqual([["A", "New"], ["B"]]);
});

test("beads: only blocking links wait, and an epic stands for its tasks", () => {
  const bead = (id, links = {}, more = {}) =>
    JSON.stringify({
      id,
      title: id,
      status: "open",
      issue_type: "task",
      dependencies: Object.entries(links).map(([depends_on_id, type]) => ({ depends_on_id, type })),
      ...more,
    });
  const text = [
    bead("first", {}, { priority: 0, design: "Thus" }),
    bead("epic", { first: "blocks" }, { issue_type: "epic" }),
    bead("part", { epic: "parent-child" }),
    bead("last", { epic: "blocks" }),
    bead("aside", { first: "discovered-from" }),
    bead("gone", {}, { status: "tombstone" }),
  ].join("\r\n");
  expect(waits(text)).toEqual({ first: "", part: "first", last: "first,part", aside: "" });
  expect(tasksOf(text)[0]).toMatchObject({ priority: 0, description: "Design:\nThus\n\nIssue first" });
});

describe("a tracker's export", () => {
  test("issues are known by their numbers, and keep their text and priority", () => {
    const [task, ...rest] = tasksOf([
      { number: 7, id: "I_kw", title: "Crash", body: "On start", labels: [{ name: "P0" }] },
      { number: 8, title: "Old", state: "CLOSED" },
    ]);
    expect([task, rest]).toMatchObject([{ title: "Crash", description: "On start\n\nIssue 7", priority: 0 }, []]);
    expect(tasksOf([{ title: "Renamed", url: "https://example.com/o/r/issues/7" }])[0].source).toBe(task.source);
  });

  const JIRA = [
    [
      "Summary",
      "Issue key",
      "Status",
      "Status Category",
      "Priority",
      "Description",
      "Inward issue link (Blocks)",
      "Inward issue link (Blocks)",
    ],
    ["Vouchers", "S-1", "Groomed", "To Do", "High", '"Rules:\n- one\n- two"', "", ""],
    ["Basket", "S-2", "Live", "Done", "", "", "", ""],
    ["Receipts", "S-3", "TO DO", "", "", "", "S-2", "S-1"],
    ["Mail", "S-4", "Erledigt", "", "", "", "", ""],
  ];
  const csv = (separator) => JIRA.map((row) => row.join(separator)).join("\n");
  test.each([
    ["commas, on standard input", csv(","), "-"],
    ["semicolons and CRLF", `sep=;\n${csv(";")}\n;;;\n`.replaceAll("\n", "\r\n"), "a.csv"],
    ["tabs, under a title", `Sprint 4\n\n${csv("\t")}`, "a.txt"],
  ])("CSV with %s", (_, text, name) => {
    expect(waits(text, name)).toEqual({ "S-1": "", "S-3": "S-1" });
    expect(tasksOf(text, name)[0]).toMatchObject({ priority: 1, description: "Rules:\n- one\n- two\n\nIssue S-1" });
    expect(leftOut(text, name)).toEqual(['Mail: its status is "Erledigt", which is not known as open or done']);
  });

  test("a spreadsheet's numbers are read as it saves them, and a priority that is not understood is kept for a note", () => {
    const text = "ID,Title,Done,Priority,Depends on\n1.0,A,FALSE,１,\n2,B,0.0,Soon,1\n3,C,TRUE,,";
    expect([waits(text), tasksOf(text)]).toMatchObject([
      { 1: "", 2: "1" },
      [{ priority: 1 }, { unreadPriority: "Soon" }],
    ]);
  });

  test("YAML is read as its JSON would be", () => {
    expect(rows("- title: A\n  labels:\n    - x\n- title: B\n  done: true")).toEqual([["A"]]);
  });
});

test.each([
  ["a.md", "Just prose.", "a.md holds no task list"],
  ["a.md", `# Design\n${"Words. ".repeat(200)}\n- fast\n- small`, "a.md reads as a document"],
  ["a.md", "- [ ] A\n<<<<<<< HEAD\n- [ ] B\n=======\n>>>>>>> b\n", "a.md:2: this is a marker of a merge conflict"],
  [
    "a.json",
    '{"name":"shop","description":"x"}',
    'a.json is not a plan that is understood: it has "name", "description"',
  ],
  ["a.json", '[{"number":1}]', "a.json: issue 1 has no title"],
  ["a.json", '[{"title":"A","description":{"type":"doc"}}]', 'its "description" is not text'],
  ["a.json", '[\n{"title":\nNaN}]', "a.json:3:"],
  ["a.csv", "```csv\nTitle\nA\n```", "a.csv:1: a Markdown code fence"],
  ["a.jsonl", '{"title":"A"}\n{"title":\n', "a.jsonl:2:"],
  ["a.yml", "jobs:\n  test:\n    steps:\n      - run: npm test", 'it has "jobs"'],
  ["a.csv", 'Name,Email\nAnn,"a\n- b"', 'a.csv has no column of titles: it starts with "Name,Email"'],
  ["a.csv", "Title,Status\nA, and B,Open", "a.csv:2: more values than columns"],
])("%s is refused by name (%#)", (name, text, message) => expect(() => planOf(text, name)).toThrow(message));

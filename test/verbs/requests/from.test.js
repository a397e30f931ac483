import { expect, test } from "vitest";
import { digestOf } from "../../../src/records/record.ts";
import { write } from "../../../src/session/write.ts";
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

/** Imports a plan as it now is, and gives the requests that are left to do, each as its title and rows. */
function importer() {
  const repo = sandbox().repo();
  const live = () =>
    repo
      .json("log", "--type", "request")
      .filter(({ status }) => !["cancelled", "done"].includes(status))
      .reverse();
  const add = (text, file = "TODO.md", ...options) => {
    repo.write({ [file]: text });
    const { status, stderr } = repo.loop("request", "--from", file, ...options);
    expect(status, stderr).toBe(0);
    const requests = live();
    return {
      stderr,
      requests,
      titles: requests.map(({ body }) => [body.title, ...(body.items ?? []).map(({ name }) => name)].join("|")).sort(),
    };
  };
  return { repo, add };
}

test("an import follows its file, says what it changed, and brings back a task that is open again", () => {
  const { add } = importer();
  add("- [ ] Add a featrue\n- [ ] Add b\n- [ ] Add c\n- [ ] Add d\n  - [ ] x\n", "TODO.md", "--max-attempts", "1");
  const { titles, stderr, requests } = add("- [ ] Add a feature\n- [x] Add b\n- [ ] Add d\n  - [x] x\n  - [ ] y\n");
  expect(titles).toEqual(["Add a feature", "Add d|y"]);
  expect(requests.map(({ body }) => body.budget)).toEqual([{ attempts: 1 }, { attempts: 1 }]);
  expect(stderr).toMatch(/replaced \w+ "Add a featrue".*"Add b": it is done in TODO.md.*"Add c": it is no longer in/s);
  expect(add("- [ ] Add b\n").titles).toEqual(["Add b"]);
  expect(add("# Nothing left\n").titles).toEqual([]);
});

test("work that has begun is kept and not asked for twice, and what a person cancelled stays so", () => {
  const { repo, add } = importer();
  const [a, b, c] = add("- [ ] Add a featrue\n- [ ] Add b\n- [ ] Add c\n").requests;
  for (const { id } of [a, b]) repo.json("take", id);
  repo.json("cancel", c.id);
  const { titles, stderr } = add("- [ ] Add a feature\n- [ ] Add c\n");
  expect(titles).toEqual(["Add a featrue", "Add b"]);
  expect(stderr.match(/work on it has begun/g)).toHaveLength(2);
});

test("it touches only requests from the same file, however its path is typed", () => {
  const { repo, add } = importer();
  add("- [ ] A\n- [ ] B\n");
  repo.json("request", "By hand");
  const piped = (list) => repo.run("sh", ["-c", `echo '${list}' | git loop request --from -`]);
  piped("- [ ] Piped");
  piped("- [x] Piped");
  expect(add("- [x] A\n- [ ] C\n", "other/TODO.md").titles).toEqual(["A", "B", "By hand", "C", "Piped"]);
  expect(add("- [ ] A\n", "other/../TODO.md").titles).toEqual(["A", "By hand", "C", "Piped"]);
  repo.write({ "TODO.md": "- [ ] D\n" });
  expect(repo.loop("request", "--from", "TODO.md", "--as", "other").stderr).toContain("someone else sent it");
});

test("an issue whose blocker is deleted from the file no longer waits for it", () => {
  const { add } = importer();
  const issue = (id, more) => `${JSON.stringify({ id, title: id, status: "open", issue_type: "task", ...more })}\n`;
  const second = issue("bd-2", { dependencies: [{ issue_id: "bd-2", depends_on_id: "bd-1", type: "blocks" }] });
  expect(add(issue("bd-1") + second, "issues.jsonl").requests[1].body.after).toHaveLength(1);
  const { requests, stderr } = add(second, "issues.jsonl");
  expect(requests.map(({ status, body }) => [status, body.title, body.after])).toEqual([["open", "bd-2", undefined]]);
  expect(stderr).not.toContain("dead letter");
});

test("tasks that come after a changed or ticked one are not left as dead letters", () => {
  const { add } = importer();
  const plan = (first) => `${first}\n- [ ] T002 Service (depends on T001)\n- [ ] T003 Route (depends on T002)\n`;
  const after = ({ requests }) => requests.map(({ body }) => requests.findIndex(({ id }) => body.after?.includes(id)));
  expect(after(add(plan("- [ ] T001 Model")))).toEqual([-1, 0, 1]);
  expect(after(add(plan("- [ ] T001 Write the model")))).toEqual([-1, 0, 1]);
  expect(add(plan("- [ ] T001 Write the model")).stderr).toBe("note: 3 tasks had a request already\n");
  expect(add(plan("- [x] T001 Write the model")).requests.map(({ status }) => status)).toEqual(["open", "waiting"]);
});

test("two plans may use the same numbers and words for different tasks", () => {
  const { add } = importer();
  add("# Tasks: Basket\n- [ ] T001 Set up\n", "specs/1/tasks.md");
  add("# Tasks: Mail\n- [ ] T001 Set up\n", "specs/2/tasks.md");
  add("Key,Title\nS-1,Vouchers\n", "a.csv");
  expect(add("Key,Title\nS-1,Receipts\n", "b.csv").titles).toEqual([
    "Receipts",
    "T001 Set up",
    "T001 Set up",
    "Vouchers",
  ]);
});

test("Backlog.md's folder is one plan, and one file of it says nothing of the others", () => {
  const { repo, add } = importer();
  const task = (id, title, more = "") => `---\nid: task-${id}\ntitle: ${title}\nstatus: To Do\n${more}---\n`;
  const [first] = add(task(1, "Basket"), "backlog/tasks/task-1.md").requests;
  const { requests } = add(task(2, "Mail", "dependencies: [TASK-1]\n"), "backlog/tasks/task-2.md");
  expect(requests.map(({ body }) => body.after)).toEqual([undefined, [first.id]]);
  repo.write({ "backlog/tasks/task-2.md": task(3, "Vouchers"), "backlog/tasks/readme.md": "Hello" });
  const { stdout, stderr } = repo.loop("request", "--from", "backlog");
  expect(stdout).toMatch(/^request .*Vouchers\n$/);
  expect(stderr).toMatch(/skipped ".*readme.md".*cancelled \w+ "Mail"/s);
});

test("what version 0.1 imported is recognised, also where it took rows for tasks", async () => {
  const { repo, add } = importer();
  const sources = {
    "Add b": "cart > add b",
    "T001 Model": "phase 1 > t001 model",
    "**Step 1: Rule**": "task 1: shipping > **step 1: rule**",
    "#1 A button": "acceptance criteria > #1 a button",
    Vouchers: "vouchers",
    Crash: 7,
  };
  const drafts = Object.entries(sources).map(([title, words]) => ({
    type: "request",
    body: { title, source: digestOf(words) },
  }));
  await repo.do((session) => write(session, () => drafts));
  add("## Cart\n- [ ] Add b\n");
  add("# Tasks\n## Phase 1\n- [ ] T001 Model\n", "tasks.md");
  add("# Plan\n### Task 1: Shipping\n- [ ] **Step 1: Rule**\n", "plan.md");
  add("---\nid: task-1\ntitle: Save\nstatus: To Do\n---\n## Acceptance Criteria\n- [ ] #1 A button\n", "task-1.md");
  add('[{"id":"s-1","title":"Vouchers"},{"number":7,"title":"Crash on start"}]', "issues.json");
  const { titles, stderr } = add("## Cart\n- [x] Add b\n");
  expect(titles).toEqual(Object.keys(sources).sort());
  expect(stderr).toMatch(/kept \w+ "Add b", which is done in TODO.md.*git loop cancel/);
});

test("a file that is not understood changes nothing", () => {
  const { repo, add } = importer();
  add("- [ ] A\n");
  repo.write({ "TODO.md": "Just prose.", "empty.md": "", "plan.xlsx": "PK" });
  const errors = ["TODO.md", "empty.md", "plan.xlsx"].map((file) => repo.loop("request", "--from", file));
  expect(errors).toMatchObject(
    ["TODO.md holds no", "empty.md holds no", ".xlsx file is not"].map((words) => ({
      status: 2,
      stderr: expect.stringContaining(words),
    })),
  );
  expect(repo.json("log", "--type", "event")).toEqual([]);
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

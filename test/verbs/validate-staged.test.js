import { expect, test } from "vitest";
import { validateStaged } from "../../src/hooks/git/validate-staged.ts";
import { recordLine } from "../../src/ledger/record-files.ts";
import { set } from "../../src/verbs/set.ts";
import { observed } from "../support/facts.js";
import { claimRecord } from "../support/records.js";
import { sandbox } from "../support/sandbox.js";

const FILE = ".loopstate/records/a.jsonl";
const SCHEMA = { ".loopstate/schemas/service.yaml": "required: [port]\nproperties: { port: { type: integer } }" };

function stage(repo, files) {
  repo.write(files).git("add", "-A");
  return repo;
}

const problemsIn = (repo) =>
  repo.do(validateStaged).then(
    () => [],
    (error) => {
      expect(error).toMatchObject({ code: "invalid-staged", exitCode: 1 });
      return error.message.split("\n");
    },
  );

test("every staged fault is named by file, line and field, before the first commit too", async () => {
  const done = claimRecord();
  const repo = stage(sandbox().empty(), {
    ...SCHEMA,
    ".loopstate/config.yaml": "checks:\n  test: { run: 1 }",
    ".loopstate/schemas/host.json": '{\n"type": "thing"}',
    [FILE]: [
      recordLine(done),
      "\r\n",
      recordLine({ ...done, body: { ...done.body, evidence: undefined } }),
      recordLine(observed([], { port: "x" })),
      recordLine(observed([], { owner: "x" }, { entity: "service/db" })),
      recordLine(observed([], { key: `ghp_${"a1B2".repeat(9)}` }, { entity: "t/a" })),
      '{"v":2,"type":"later"}\n<<<<<<< HEAD\n',
    ].join(""),
  });
  expect(await problemsIn(repo)).toEqual([
    expect.stringMatching(/^.loopstate\/config.yaml:2: checks.test.run must be string/),
    expect.stringMatching(/^.loopstate\/schemas\/host.json:2: type must be one of/),
    `${FILE}:3: body.evidence is missing`,
    `${FILE}:4: body.fields.port must be integer`,
    `${FILE}:5: body.fields.port is missing`,
    expect.stringMatching(/a.jsonl:6: "key" holds/),
    `${FILE}:8: the record is not valid JSON`,
  ]);
});

test("it judges the index that git names, not the work tree", async () => {
  const repo = sandbox().repo();
  const other = repo.with({ GIT_INDEX_FILE: ".git/other-index" });
  stage(other, { [FILE]: "{oops\n" }).write({ [FILE]: "" });
  expect(await problemsIn(repo.policy("oops: 1"))).toEqual([]);
  expect(await problemsIn(other)).toEqual([`${FILE}:1: the record is not valid JSON`]);
});

test("a bad line that is already committed blocks nothing", async () => {
  const repo = sandbox().repo("repo", { files: { [FILE]: "{oops\n" } });
  expect(await problemsIn(stage(repo, { [FILE]: `{oops\n${recordLine(claimRecord())}` }))).toEqual([]);
});

test("what set accepted passes, though each line holds only part of the entity", async () => {
  const repo = sandbox().repo("repo", { policy: { records: "files" }, files: SCHEMA });
  for (const change of [
    { fields: { port: 1 } },
    { fields: { owner: "a" } },
    { unset: ["port", "owner"] },
    { fields: { port: 2 } },
  ]) {
    await repo.do(set, { entity: "service/api", ...change });
    expect(await problemsIn(stage(repo, {}))).toEqual([]);
  }
});

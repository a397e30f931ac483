// Makes every call that a run makes of a forge, and holds each to what it must give.
import { expect } from "vitest";
import { logIn } from "../../src/forges/login.ts";
import { loadPolicy } from "../../src/session/read.ts";
import { REPO } from "../forges/mock-forge.js";
import { mockProject } from "../forges/mock-project.js";
import { sandbox } from "../support/sandbox.js";

export async function tour(kind) {
  const box = sandbox();
  const repo = box.repo();
  const forge = await mockProject(kind, box, repo);
  const loginWith = (rights) =>
    repo
      .with({ LOOP_TOKEN: forge.token("dev", rights) })
      .do(async (session) =>
        logIn(session, await loadPolicy(session), "origin", { forge: kind, api: forge.api, repo: REPO }),
      );
  const { project, isWriter, api, site, kind: known } = await loginWith();
  expect(await project.examine({ pulls: true, issues: true })).toEqual({ url: forge.page, lacks: [] });

  const head = repo.commit("Work", { "app.txt": "good too\n" });
  repo.git("push", "-q", "origin", "HEAD:refs/heads/work", "main~:refs/heads/other");
  Object.assign(forge.open("work", "main", "From a fork", ""), { owner: "stranger", open: false });
  const opened = await project.open("work", { title: "Mend it", body: "One", isDraft: true, target: "main" });
  expect(opened).toMatchObject({ number: 2, title: "Mend it", isDraft: true, branch: "work", head, state: "open" });
  expect(await project.pullsFrom("work", "1970-01-01")).toEqual([opened]);
  for (const isDraft of [false, true]) {
    await project.update(await project.pull(2), { title: "Mend it", body: "Two", isDraft, target: "other" });
    expect(await project.pull(2)).toMatchObject({ title: "Mend it", body: "Two", isDraft, target: "other" });
  }

  const pull = forge.pulls[1];
  const thread = { kind: "pull", number: 2 };
  for (let at = 0; at < 100; at++) forge.say(pull, "stranger", "Noise");
  for (const login of ["alice", "reader", "robot"]) forge.say(pull, login, "Why?", { path: "app.txt", line: 1 });
  forge.decide(pull, "alice", "CHANGES_REQUESTED");
  await project.comment(thread, "Ours");
  const heard = [];
  for (const remark of await project.remarks(thread))
    if ((remark.text || remark.verdict) && (await isWriter(remark.by))) heard.push(remark);
  expect(heard).toMatchObject([{ text: "Why?", place: "app.txt:1" }, { verdict: "wants-changes" }, { text: "Ours" }]);
  forge.decide(pull, "alice", "APPROVED");
  const gate = known.connect(api, { ...site, number: 2 });
  expect(await gate.approvers(await gate.pull(), head)).toEqual(["alice"]);

  const jobsOf = async (from, commit = head) =>
    Promise.all(
      (await from.jobs(commit, 2)).map(async ({ name, state, log }) => [
        name,
        state,
        state === "failed" && (await log()).split("\n")[0],
      ]),
    );
  forge.job(head, "test", "failed", { log: "1 failing" });
  forge.job(head, "build", "pending");
  forge.job(head, "scan", "failed", { isOutside: true, log: "2 findings" });
  const jobs = [
    ["test", "failed", "1 failing"],
    ["build", "pending", false],
    ["scan", "failed", "2 findings"],
  ];
  expect(await jobsOf(project)).toEqual(jobs);
  if (kind === "github")
    expect(await jobsOf((await loginWith({ writes: ["actions", "statuses"] })).project)).toEqual(jobs);
  else {
    pull.tested = forge.remote.git(
      "commit-tree",
      `${head}^{tree}`,
      "-p",
      "main",
      "-p",
      head,
      "-m",
      "The merged result",
    );
    forge.job(pull.tested, "merged", "failed", { log: "Only once merged" });
    forge.job(pull.tested, "optional", "failed", { mayFail: true });
    expect(await jobsOf(project)).toEqual([
      ["merged", "failed", "Only once merged"],
      ["optional", "passed", false],
    ]);
  }

  const issue = forge.issue("stranger", "Mend it", "Soon", { labeller: "alice" });
  forge.issue("alice", "A pull request with the label", "", { isPull: true });
  forge.edit(issue, "stranger", { title: "Mend that" });
  forge.edit(issue, "dev", { body: "Now" });
  const issues = await project.issues("agent");
  expect(issues).toMatchObject([
    { number: issue.number, title: "Mend that", body: "Now", author: { login: "stranger" } },
  ]);
  const by = (login) => ({ by: { login } });
  expect(await project.history(issues[0], "agent")).toMatchObject({
    labelled: by("alice"),
    title: by("stranger"),
    body: by("dev"),
  });
  const asked = await project.comment({ kind: "issue", number: issue.number }, "Which?");
  expect((await project.remarks({ kind: "issue", number: issue.number })).at(-1)).toMatchObject({
    id: asked.id,
    text: "Which?",
  });

  await project.close(opened);
  for await (const page of project.recentPulls())
    expect(page).toMatchObject([{ number: 2, state: "closed" }, { branch: undefined }]);
  return forge;
}

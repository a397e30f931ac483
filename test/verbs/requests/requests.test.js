import { expect, test, vi } from "vitest";
import { context } from "../../../src/change/context.ts";
import { sync } from "../../../src/exchange/sync.ts";
import { approve } from "../../../src/verbs/approve.ts";
import { cancel } from "../../../src/verbs/cancel.ts";
import { claim } from "../../../src/verbs/claim.ts";
import { log } from "../../../src/verbs/log.ts";
import { progress } from "../../../src/verbs/progress.ts";
import { release } from "../../../src/verbs/release.ts";
import { reply } from "../../../src/verbs/reply.ts";
import { request } from "../../../src/verbs/request.ts";
import { take } from "../../../src/verbs/take.ts";
import { wait } from "../../../src/verbs/wait.ts";
import { POLICY, sandbox } from "../../support/sandbox.js";

const inHours = (count) => ({ now: () => new Date(Date.now() + count * 3_600_000) });

test("of six processes that take one request at once, one wins", async () => {
  const repo = sandbox().repo();
  const { id } = await repo.do(request, { title: "Port it" });
  const ends = await Promise.all([1, 2, 3, 4, 5, 6].map((n) => repo.as(`agent-${n}`).startLoop("take", id)));
  expect(ends.map(({ status }) => status).sort()).toEqual([0, 1, 1, 1, 1, 1]);
  expect(
    ends.filter(({ stderr }) => stderr.includes(`agent-${ends.findIndex(({ status }) => !status) + 1} holds`)),
  ).toHaveLength(5);
});

test("takes from two clones resolve alike in both, and the loser is told", async () => {
  const box = sandbox();
  const first = box.repo("first").as("early");
  const second = box.clone(box.remote(first), "second").as("late");
  const { id } = await first.as("lead").do(request, { title: "Port it" });
  expect(second.loop("health").stderr).toContain("this clone has no records");
  for (const clone of [first, second]) await clone.do(sync);
  for (const clone of [first, second]) await clone.do(take, { id });
  for (const clone of [second, first]) await clone.do(sync);
  expect(second.loop("sync").stderr).toMatch(/you lost request \w+ to early/);
  expect((await second.do(context)).text).toContain('"early" holds it');
  await expect(second.do(progress, { id })).rejects.toMatchObject({ code: "taken" });
  await first.do(progress, { id });
  await second.do(release, { id });
  expect((await second.do(context)).text).not.toContain("lost");
  await expect(second.do(take, { id })).rejects.toMatchObject({ code: "taken" });
});

test("a lease is renewed by progress, lapses without it, and can be given back", async () => {
  const repo = sandbox().repo();
  const [a, b] = [repo.as("a"), repo.as("b")];
  const { id } = await repo.do(request, { title: "Port it", maxCost: 1 });
  await expect(a.do(progress, { id })).rejects.toMatchObject({ code: "not-taken" });
  await a.do(take, { id, lease: "4h" });
  await a.do(progress, { id }, inHours(3));
  await expect(b.do(take, { id }, inHours(6))).rejects.toMatchObject({ code: "taken" });
  expect((await b.do(take, { id }, inHours(8))).body.round).toBe(2);
  await b.do(release, { id }, inHours(8));
  await a.do(take, { id }, inHours(8));
  const said = [];
  await a.do(progress, { id, cost: 1.5 }, { ...inHours(8), onProgress: (line) => said.push(line) });
  expect(said.join()).toContain("budget of 1 in cost is spent");
});

test("a person approves, and only a sender or a person cancels", async () => {
  const repo = sandbox().repo();
  const [lead, builder] = [repo.as("lead"), repo.as("builder")];
  const { id, status } = await lead.do(request, { title: "Drop the table", approval: true });
  expect(status).toBe("needs-approval");
  await expect(builder.do(take, { id })).rejects.toMatchObject({ code: "needs-approval", exitCode: 1 });
  await expect(lead.do(approve, { id })).rejects.toMatchObject({ code: "may-not-approve" });
  expect(repo.json("approve", id)).toEqual(await repo.do(approve, { id }));
  await builder.do(take, { id });
  await expect(builder.do(cancel, { id })).rejects.toMatchObject({ code: "not-yours" });
  expect(lead.json("cancel", id, "--why", "kept")).toEqual(await lead.do(cancel, { id }));
  await expect(builder.do(progress, { id })).rejects.toMatchObject({ code: "cancelled" });
  expect(await lead.do(wait, { id })).toMatchObject({ outcome: "ended", record: { status: "cancelled" } });
});

test("a request that the policy forbids is kept as a dead letter", async () => {
  const repo = sandbox().repo("repo", { policy: { ...POLICY, requests: { routes: { lead: ["builder"] } } } });
  expect(repo.as("builder").loop("request", "Do my work", "--to", "lead")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("does not let builder hand work to lead"),
  });
  expect(await repo.do(log, { status: "dead-letter" })).toHaveLength(1);
  expect(repo.loop("health")).toMatchObject({ status: 1, stdout: expect.stringContaining("dead-letter") });
});

test("wait syncs until the answer arrives from another clone, or the time is up", async () => {
  const box = sandbox();
  const asker = box.repo("asker").as("builder");
  const lead = box.clone(box.remote(asker), "lead").as("lead");
  const { id } = await asker.do(request, { title: "Which port?", to: "lead", blocking: true });
  expect(asker.loop("wait", id, "--timeout", "1ms", "--no-sync").status).toBe(1);
  const waiting = asker.startLoop("wait", id, "--every", "200ms", "--timeout", "2m");
  await vi.waitFor(
    async () => {
      await lead.do(sync);
      await lead.do(reply, { id, text: "8080" });
    },
    { timeout: 100_000, interval: 200 },
  );
  await lead.do(sync);
  expect(await waiting).toMatchObject({ status: 0, stdout: expect.stringMatching(/answer +8080/) });
});

test("bad requests, and claims that could never close one, are refused and not stored", async () => {
  const repo = sandbox().repo();
  const { id } = await repo.do(request, { title: "Can it all be ported?", item: ["a=test", "x=1="] });
  const refusals = [
    [{ title: " " }, "bad-title"],
    [{ item: ["a", "A"] }, "bad-item"],
    [{ item: ["=test"] }, "bad-item"],
    [{ item: ["a=tset"] }, "unknown-check"],
    [{ item: ["a"], question: true }, "usage"],
    [{ due: "soon" }, "bad-time"],
    [{ maxTime: "5" }, "bad-duration"],
    [{ maxAttempts: 0 }, "invalid-record"],
    [{ after: ["f".repeat(20)] }, "unknown-id"],
    [{ partOf: id, item: ["z"] }, "unknown-item"],
    [{ partOf: id, item: ["a"], after: [id] }, "usage"],
    [{ description: `ghp_${"a".repeat(36)}` }, "credential"],
  ];
  for (const [options, code] of refusals)
    await expect(repo.do(request, { title: "Work", ...options })).rejects.toMatchObject({ code });
  const weak = { title: "Done", run: ["test -f app.txt"], closes: [`${id}:a`] };
  await expect(repo.do(claim, weak)).rejects.toMatchObject({ code: "wrong-check" });
  expect(await repo.do(log, { type: "request" })).toMatchObject([
    { body: { kind: "work", items: [{ name: "a", check: "test" }, { name: "x=1" }] } },
  ]);
});

test("work that is due on a day has all of that day, and a due time in the past is pointed out", async () => {
  const repo = sandbox().repo();
  const { body } = await repo.do(request, { title: "Port it", due: "2999-01-31" });
  expect(body.due).toBe("2999-01-31T23:59:59.999Z");
  const late = repo.loop("request", "Too late", "--due", "2020-01-01", "--json");
  expect(late.stderr).toContain("already passed");
  const { breaches } = JSON.parse(repo.loop("health", "--json").stdout);
  expect(breaches).toMatchObject([{ breach: "overdue", since: JSON.parse(late.stdout).at }]);
});

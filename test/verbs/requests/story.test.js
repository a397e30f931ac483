import { expect, test } from "vitest";
import { sync } from "../../../src/exchange/sync.ts";
import { claim } from "../../../src/verbs/claim.ts";
import { gate } from "../../../src/verbs/gate.ts";
import { log } from "../../../src/verbs/log.ts";
import { progress } from "../../../src/verbs/progress.ts";
import { reply } from "../../../src/verbs/reply.ts";
import { request } from "../../../src/verbs/request.ts";
import { take } from "../../../src/verbs/take.ts";
import { webhook } from "../../support/requests.js";
import { POLICY, sandbox } from "../../support/sandbox.js";

test("of 13 rows handed to three delegates, the one that nobody ran reads UNCHECKED and is escalated once", async () => {
  const hook = await webhook();
  const box = sandbox();
  const repo = box.repo("team", { policy: { ...POLICY, health: { notify: { env: "PAGER_URL" } } } });
  const ci = box.clone(box.remote(repo), "ci").as("ci").with({ PAGER_URL: hook.url });
  const lead = repo.as("lead").with({ PAGER_URL: hook.url });
  const rows = Array.from({ length: 13 }, (_, at) => `row-${at + 1}`);
  const sweep = lead.json(
    "request",
    "Sweep",
    "--check",
    "test",
    "--due",
    "2h",
    ...rows.flatMap((row) => ["--item", row]),
  );

  for (const [at, item] of [rows.slice(0, 4), rows.slice(4, 8), rows.slice(8)].entries()) {
    const to = `delegate-${at + 1}`;
    const { id } = await lead.do(request, { title: `Part ${at + 1}`, to, partOf: sweep.id, item });
    await repo.as(to).do(take, { id, lease: "8h" });
    await repo.as(to).do(progress, { id, text: "still on it" });
    await repo.as(to).do(reply, { id, text: "finished: all PASS" });
  }
  expect((await lead.do(gate, { id: sweep.id })).checklist.map(({ state }) => state)).toEqual(
    rows.map(() => "unchecked"),
  );

  for (const row of rows.slice(0, 12))
    await lead.do(claim, { title: row, check: ["test"], closes: [`${sweep.id}:${row}`] });
  await lead.do(sync);
  await ci.do(sync);
  expect(
    ci.json("verify", "--allow-commands", ...(await ci.do(log, { type: "claim" })).map(({ id }) => id)),
  ).toHaveLength(12);
  await ci.do(sync);
  await lead.do(sync);

  const shown = lead.loop("show", sweep.id).stdout;
  expect(shown.match(/^ +PASS +row-\d+ .*verified by ci$/gm)).toHaveLength(12);
  expect(shown).toMatch(/^ +UNCHECKED +row-13 \[test\] +no evidence$/m);
  expect(lead.loop("show", sweep.id, "--markdown").stdout).toMatch(
    /\| \*\*UNCHECKED\*\* \| ` row-13 ` .*12 PASS \(12 untested\), 1 UNCHECKED/s,
  );
  expect(lead.loop("gate", sweep.id)).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('"row-13" is UNCHECKED'),
  });
  expect(hook.calls).toEqual([]);

  const later = { now: () => new Date(Date.now() + 3 * 3_600_000) };
  for (const clone of [ci, ci, lead, lead, ci]) await clone.do(sync, {}, later);
  const escalations = await lead.do(log, { type: "escalation" });
  expect(escalations).toMatchObject([{ about: [sweep.id], body: { breach: "overdue" } }]);
  expect(hook.calls).toMatchObject([{ body: { escalations: [{ id: escalations[0].id }] } }]);
  expect(lead.loop("export").stdout).not.toContain(new URL(hook.url).pathname);
  expect((await lead.do(gate, { id: sweep.id }, later)).open).toBe(false);
});

import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { escalate } from "../../../src/exchange/escalate.ts";
import { log } from "../../../src/verbs/log.ts";
import { request } from "../../../src/verbs/request.ts";
import { webhook } from "../../support/requests.js";
import { sandbox } from "../../support/sandbox.js";

async function overdue(notify, { title = "Port it", files } = {}) {
  const repo = sandbox().repo("repo", { policy: { health: { notify } }, files });
  await repo.do(request, { title, due: "2020-01-01" });
  return repo;
}

async function escalating(place, options = {}) {
  const said = [];
  const result = await place.do(escalate, options, { onProgress: (line) => said.push(line) });
  return { ...result, said: said.join("\n") };
}

test("a failed delivery is tried again, and one that worked is not", async () => {
  const hook = await webhook(500, 302);
  const repo = await overdue(hook.url, { title: "<!channel> @all [x](y)" });
  expect(await escalating(repo)).toMatchObject({
    recorded: { length: 1 },
    delivered: 0,
    said: expect.stringContaining("answered 500"),
  });
  expect(await escalating(repo)).toMatchObject({ wrote: false, said: expect.stringContaining("answered 302") });
  expect(await escalating(repo)).toMatchObject({ recorded: [], delivered: 1, wrote: true });
  expect(await escalating(repo)).toEqual({ recorded: [], delivered: 0, wrote: false, said: "" });
  expect(hook.calls).toHaveLength(3);
  expect(hook.calls[2].body.text).toMatch(/^git loop: request \w+ "[^<@[]+" is past its due time$/);
  expect(await repo.do(log, { type: "escalation" })).toHaveLength(1);
});

test("processes that escalate at once deliver once", async () => {
  const hook = await webhook();
  const repo = await overdue(hook.url);
  const ends = await Promise.all([1, 2, 3, 4].map(() => repo.startLoop("health", "--escalate")));
  expect(ends.map(({ status }) => status)).toEqual([1, 1, 1, 1]);
  expect(hook.calls).toHaveLength(1);
});

test("an address from the environment is never said, whatever goes wrong", async () => {
  const hook = await webhook();
  const repo = await overdue({ env: "PAGER_URL" });
  const at = (PAGER_URL) => escalating(repo.with({ PAGER_URL }));
  const dropping = await webhook();
  dropping.server.on("connection", (socket) => socket.destroy());
  expect((await at(undefined)).said).toContain("$PAGER_URL is not set");
  for (const url of ["touch a1b2c3d4e5", "http://[/a1b2c3d4e5", dropping.url]) {
    const { said } = await at(url);
    expect(said).toContain("not delivered");
    expect(said).not.toMatch(/a1b2c3d4e5|127\.0/);
  }
  expect(existsSync(repo.path("a1b2c3d4e5"))).toBe(false);
  expect(await at(hook.url.replace("//", "//me:p%40ss@"))).toMatchObject({ delivered: 1, said: "" });
  expect(hook.calls[0].headers.authorization).toBe(`Basic ${btoa("me:p@ss")}`);
});

test("a command gets the escalations on its input, and is tried again when it fails", async () => {
  const repo = await overdue("cat > out/page.json", { title: "$(touch ran)" });
  expect((await escalating(repo)).said).toContain("exited with 1");
  expect((await escalating(repo.write({ "out/page.json": "" }))).delivered).toBe(1);
  expect(JSON.parse(repo.read("out/page.json")).escalations).toMatchObject([{ breach: "overdue" }]);
  expect(existsSync(repo.path("ran"))).toBe(false);
});

test("away from the default branch, neither the change's policy nor its script is run", async () => {
  const repo = await overdue("./page", { files: { page: '#!/bin/sh\necho trusted >> "$HOME/paged"\n' } });
  repo.git("switch", "-qc", "change");
  repo.policy({ health: { notify: 'echo policy >> "$HOME/paged"' } });
  repo.commit("Change", { page: '#!/bin/sh\necho script >> "$HOME/paged"\n' });
  expect((await escalating(repo)).delivered).toBe(1);
  expect(repo.read("../home/paged")).toBe("trusted\n");
});

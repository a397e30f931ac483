// Who may reach the page's server, and what it does with bad input.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { request as http } from "node:http";
import { expect, test, vi } from "vitest";
import { request } from "../../src/verbs/request.ts";
import { BENDS_A_TEST, landedTitles, serve } from "../support/morning.js";
import { night } from "../support/runner.js";
import { sandbox } from "../support/sandbox.js";

const statusOf = async (url, headers = {}, method = "GET") => {
  const [response] = await once(http(url, { headers, method }).end(), "response");
  return response.resume().statusCode;
};
const post = (url, body) => fetch(url, { method: "POST", body: JSON.stringify(body) });

test("only the page's own token, host and origin are let in, and no file holds the token", async () => {
  const box = sandbox();
  const { url } = await serve(box.repo(), "--no-open");
  const { origin, port, hostname, pathname } = new URL(url);
  expect([hostname, await statusOf(url), await statusOf(`${url}night`, { origin })]).toEqual(["127.0.0.1", 200, 200]);
  const refused = [
    statusOf(`${origin}/`),
    statusOf(`${origin}/night`),
    statusOf(`${url.slice(0, -2)}/night`),
    statusOf(`${url}night`, { host: `example.test:${port}` }),
    statusOf(`${url}night`, { origin: "http://example.test" }),
    statusOf(`${url}request`, { origin: "null" }, "POST"),
  ];
  expect(await Promise.all(refused)).toEqual(refused.map(() => 403));
  expect((await fetch(url)).headers.get("content-security-policy")).toContain("frame-ancestors 'none'");
  expect(box.at(".").run("grep", ["-rlF", "-e", pathname.slice(1, -1), "."])).toMatchObject({ status: 1, stdout: "" });
});

test("a browser is started with a link that works once, since others can read a command line", async () => {
  const box = sandbox();
  const home = box
    .at("home")
    .write({ browser: '#!/bin/sh\necho "$1" > "$HOME/link.new" && mv "$HOME/link.new" "$HOME/link"\n' });
  const { url, running } = await serve(box.repo().with({ BROWSER: home.path("browser") }));
  await vi.waitUntil(() => existsSync(home.path("link")), { timeout: 60_000 });
  const link = home.read("link").trim();
  expect(link).not.toContain(new URL(url).pathname.slice(1, -1));
  expect([(await fetch(link)).url, await statusOf(link)]).toEqual([url, 403]);
  running.child.kill("SIGINT");
  expect(await running).toMatchObject({ status: 0, stderr: expect.stringContaining("opened twice") });
});

test("an agent's page decides nothing, and bad input is refused with its cause", async () => {
  const repo = sandbox().repo();
  const { id } = await repo.do(request, { title: "Risky", approval: true });
  const [{ url }, agents] = await Promise.all([
    serve(repo, "--no-open"),
    serve(repo.with({ CLAUDE_CODE_SESSION_ID: "one" })),
  ]);
  const { seen } = await (await fetch(`${url}request/${id}`)).json();
  const codeOf = async (response) => (await (await response).json()).error?.code;
  expect(await codeOf(post(`${agents.url}request/${id}`, { decision: "allow", seen }))).toBe("agents-page");
  expect(await codeOf(post(`${agents.url}request`, { title: "More" }))).toBe("agents-page");
  expect(await codeOf(post(`${url}request/${id}`, { decision: "allow", seen: "other" }))).toBe("changed");
  expect(await codeOf(post(`${url}request/${id}`, { decision: "drop", seen }))).toBe("not-offered");
  for (const body of [{ decision: "toString", seen }, { decision: "allow" }, [], { decision: "allow", seen, text: 1 }])
    expect(await codeOf(post(`${url}request/${id}`, body))).toBe("usage");
  expect(await codeOf(post(`${url}request`, { title: " " }))).toBe("bad-title");
  expect(await codeOf(post(`${url}request`, { title: "x".repeat(300_000) }))).toBe("too-long");
  expect(repo.json("status")).toMatchObject({ approval: { count: 1 }, requests: { count: 1 } });
  expect(repo.loop("web", "--port", new URL(url).port)).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("in use"),
  });
  expect(repo.loop("web", "--port", "70000").status).toBe(2);
});

test("the page lands work where land would, and lists merged work only if it landed since then", async () => {
  const { box, repo, ask, run } = night();
  const remote = box.remote(repo);
  const id = await ask("Bend", BENDS_A_TEST);
  run();
  const { url } = await serve(repo, "--no-open", "--into", "next", "--push", "--since", "1h");
  const { seen } = await (await fetch(`${url}request/${id}`)).json();
  expect(await (await post(`${url}request/${id}`, { decision: "approve", seen })).json()).toEqual({
    isDone: true,
    message: "Landed on next",
  });
  expect(landedTitles(remote, "next")).toEqual(["Bend"]);
  repo.git("merge", "-q", "next");
  const landedAt = async (address) => (await (await fetch(`${address}night`)).json()).landed.map(({ label }) => label);
  expect([await landedAt(url), await landedAt((await serve(repo, "--no-open", "--since", "0s")).url)]).toEqual([
    ["merged"],
    [],
  ]);
  expect(repo.loop("web", "--no-open", "--into", "next", "--push", "--since", "soon").status).toBe(2);
});

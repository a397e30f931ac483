// Options that no story about their verb gives.
import { expect, test } from "vitest";
import { mockForge, REPO } from "../forges/mock-forge.js";
import { sandbox } from "../support/sandbox.js";

test("query searches, pages and picks fields, and correct is held to a record and to paths", () => {
  const repo = sandbox().repo();
  const [first] = ["a", "b", "c"].map((name) => repo.json("set", `service/${name}`, "port=1", `owner=team-${name}`));
  const found = (...args) => repo.json("query", "service", ...args);
  expect(found("--search", "team-b", "--field", "port")).toMatchObject([{ entity: "service/b" }]);
  expect(found("--field", "port")[0].fields).toEqual({ port: 1 });
  expect(found("--limit", "1", "--skip", "1")).toEqual([found()[1]]);

  const correct = (port) =>
    repo.loop("correct", "service/a", port, "--why", "moved", "--expect", first.id, "--path", "app.txt");
  expect([correct("port=2").status, correct("port=3").status]).toEqual([0, 1]);
  expect(repo.write({ "app.txt": "other" }).json("get", "service/a").stale).toEqual({ port: "paths-changed" });
});

test("status and report list no more than their limit, and --work makes work of a question", () => {
  const repo = sandbox().repo();
  for (const title of ["Older", "Newer"]) {
    repo.json("request", `${title}?`, "--work");
    repo.write({ "app.txt": `good ${title}` }).json("claim", `${title} work`, "--check", "test");
  }
  expect(repo.json("log", "--type", "request").map(({ body }) => body.kind)).toEqual(["work", "work"]);
  expect(repo.json("status", "--limit", "1").requests).toMatchObject({ count: 2, items: [{}] });
  const timeline = (limit) =>
    repo.loop("report", "--out", "-", "--limit", limit).stdout.match(/<ol class="card openings">.*?<\/ol>/s)[0];
  expect([timeline("1").includes("Older work"), timeline("2").includes("Older work")]).toEqual([false, true]);
});

test("verify runs no more at once than its jobs", () => {
  const alone = (name) => ({ run: `mkdir ~/lock && sleep 0.3 && rmdir ~/lock # ${name}`, tests: false });
  const repo = sandbox().repo("repo", {
    policy: { checks: { a: alone("a"), b: alone("b") }, sandbox: { write: ["~"] } },
  });
  repo.git("switch", "-qc", "fix");
  repo.commit("Change", { "app.txt": "better" });
  const { stderr } = repo.loop("verify", "--range", "main..fix", "--as", "ci", "--jobs", "1");
  expect(stderr.match(/^(running|pass|fail)/gm).join(" ")).toMatch(/^(running pass ?){2,}$/);
});

test("setup takes a number of shards, and replaces an edited file only by force", () => {
  const repo = sandbox().repo();
  const setUp = (...args) => repo.loop("setup", "github", "--package", "https://example.com/git-loop.git", ...args);
  const [file] = JSON.parse(setUp("--shards", "7", "--json").stdout).changed.filter((path) =>
    /shard/.test(repo.read(path)),
  );
  const written = repo.read(file);
  expect(written).toMatch(/\b7\b/);
  repo.write({ [file]: "name: mine\n" });
  setUp("--shards", "7");
  expect(repo.read(file)).toBe("name: mine\n");
  setUp("--shards", "7", "--force");
  expect(repo.read(file)).toBe(written);
});

test("attest takes the results of another clone's own command only with --allow-commands", () => {
  const box = sandbox();
  const repo = box.repo();
  const remote = box.remote(repo);
  repo.git("switch", "-qc", "fix");
  repo.write({ "app.txt": "good too" }).as("builder").json("claim", "Work", "--run", "grep -q too app.txt");
  repo.commit("Work");
  repo.git("push", "-q", "origin", "fix");
  repo.json("sync");
  const ci = box.clone(remote, "ci").as("ci");
  const range = ["--range", "origin/main..origin/fix"];
  ci.json("sync");
  ci.loop("verify", ...range, "--allow-commands", "--plan", "plan.json");
  ci.loop("verify", "--from", "plan.json", "--out", "results.json");
  ci.loop("attest", ...range, "results.json");
  expect(ci.json("gate", ...range).open).toBe(false);
  ci.loop("attest", ...range, "--allow-commands", "results.json");
  expect(ci.json("gate", ...range).open).toBe(true);
});

test("import takes a track record from the signer that is named", () => {
  const repo = sandbox().repo();
  const LOOP_KEY_FILE = repo.path("../ci.key");
  const { publicKey } = repo.json("keygen", "--out", LOOP_KEY_FILE);
  const other = repo.json("keygen", "--out", `${LOOP_KEY_FILE}2`).publicKey;
  repo.write({ "../track.json": repo.with({ LOOP_KEY_FILE }).loop("trust", "--export").stdout });
  const said = (key) => repo.loop("import", "../track.json", "--signer", key).stderr;
  expect([said(other), said(publicKey)]).toEqual([
    expect.stringContaining("not signed"),
    expect.not.stringContaining("not signed"),
  ]);
});

test("bot knows its comment by the author that it is given", async () => {
  const box = sandbox();
  const repo = box.repo();
  const forge = await mockForge("github", box, repo);
  repo.git("switch", "-qc", "fix");
  repo.commit("Change", { "app.txt": "good too" });
  forge.propose(repo);
  const site = ["--forge", "github", "--api", forge.api, "--repo", REPO, "--pr", "1"];
  const post = (author) => repo.with({ LOOP_TOKEN: forge.token("app") }).startLoop("bot", ...site, "--author", author);
  await post("app");
  await post("app");
  expect(forge.comments).toHaveLength(1);
  await post("someone-else");
  expect(forge.comments).toHaveLength(2);
});

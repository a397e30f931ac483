import { describe, expect, test } from "vitest";
import { logIn } from "../../src/forges/login.ts";
import { loadPolicy } from "../../src/session/read.ts";
import { doctor } from "../../src/setup/doctor.ts";
import { REPO } from "../forges/mock-forge.js";
import { hasBubblewrap } from "../support/sandbox.js";
import { pullNight } from "./night.js";

/** Prints the token that its program keeps in a file, as the real ones do. */
const client = (folder, variable) => `#!/bin/sh\ncat "\${${variable}:-$HOME/.config/${folder}}/token"\n`;

test("with only a login of gh's, a run finds the forge and pushes, and no agent or check can find the token", async () => {
  const look = (clone) => `{ env; gh auth token; git config --list; git -C ${clone} config --list
    printf 'protocol=https\\nhost=example.com\\n' | GIT_TERMINAL_PROMPT=0 git credential fill
    ${hasBubblewrap ? `grep -rah of-the-mock "$HOME" ${clone}/.git /proc/[0-9]*/environ` : ""}; } 2>&1 | grep -a -e of-the-mock -e KEPT`;
  const { box, repo, home, exec, forge, token, ask } = await pullNight("github", {
    env: ["GH_TOKEN", "DEPLOY_HEADER", "KEPT"],
  });
  // A check's output is masked, so the check itself must fail on what it finds.
  repo.commit("Look around", { "test.sh": `${look(repo.dir)} | grep -q 'token-[0-9]' && exit 9\nnode run-tests.js\n` });
  repo.git("push", "-q", "origin", "main");
  box.at("bin").write({ gh: client("gh", "GH_CONFIG_DIR") });
  box
    .at("home")
    .write({ ".config/gh/token": token, store: `https://me:${token}@example.com\n`, ".zshrc": `export X=${token}\n` });
  repo.git("config", "--global", "credential.https://example.com.helper", "store --file ~/store");
  repo.git("remote", "set-url", "origin", `${forge.url}/${REPO}.git`);
  repo.git("remote", "add", "mirror", `https://me:${token}@example.com/app.git`);
  await ask("halve", `${look(repo.dir)} > "$home/found"; git config user.email >> "$home/found"; fix`);

  const env = { DEPLOY_HEADER: `Bearer ${token}`, KEPT: "yes" };
  const { stdout, stderr } = await repo.with(env).startLoop("run", "--exec", exec, "--pr", "--json");
  expect(JSON.parse(stdout).landed, stderr).toMatchObject([{ attempts: 1, pr: { number: 1 } }]);
  expect(home.read("found")).not.toMatch(/token-\d/);
  expect(home.read("found")).toMatch(/^KEPT=yes$.*^dev@example.com$/ms);
  expect(stdout + stderr + repo.loop("export").stdout).not.toContain(token);
});

describe.each([
  ["github", { writes: ["contents", "issues"] }, "pull-requests: write"],
  ["github", { scopes: "gist, public_repo" }, "the scope repo"],
  ["gitlab", { writes: [] }, "the scope api"],
])("on %s, with a token of %j", (kind, rights, right) => {
  test(`doctor names ${right}, and run stops before any agent starts`, async () => {
    const { repo, exec, forge, token, ask, started } = await pullNight(kind);
    const options = { forge: kind, api: forge.api, repo: REPO };
    const finding = async (LOOP_TOKEN) =>
      (await repo.with({ LOOP_TOKEN }).do(doctor, options)).checks.find(({ name }) => name === "forge");
    const weak = forge.token("dev", rights);
    expect(await finding(weak)).toMatchObject({
      status: "fail",
      message: expect.stringContaining(`lacks ${right}, to open`),
    });
    expect(await finding(token)).toMatchObject({ status: "ok" });
    await ask("halve", "fix");
    const ended = await repo.with({ LOOP_TOKEN: weak }).startLoop("run", "--exec", exec, "--pr", ...forge.flags);
    expect([ended, started(), forge.pulls]).toMatchObject([
      { status: 3, stderr: expect.stringContaining(right) },
      [],
      [],
    ]);
  });
});

test("a login of glab's is renewed when it expires, and without any login the remedy is named", async () => {
  const { box, repo, forge, token } = await pullNight("gitlab");
  repo.git("remote", "set-url", "origin", `${forge.url}/${REPO}.git`);
  const examine = () =>
    repo.with({ GITHUB_TOKEN: "for-another-forge" }).do(async (session) => {
      const { project } = await logIn(session, await loadPolicy(session), "origin", {});
      return project.examine({ pulls: true });
    });
  await expect(examine()).rejects.toMatchObject({
    code: "no-token",
    hint: expect.stringContaining("glab auth login --hostname 127.0.0.1"),
  });
  const kept = box.at("home").write({ token: "expired" }).path("token");
  box
    .at("bin")
    .write({ glab: `#!/bin/sh\nif [ "$2" = status ]; then echo ${token} > ${kept}; else cat ${kept}; fi\n` });
  expect(await examine()).toEqual({ url: forge.page, lacks: [] });
  expect(JSON.stringify(forge.exchanges)).not.toContain("for-another-forge");
});

test("options that do not go together are refused before the forge is asked", async () => {
  const { repo, exec, forge, loop } = await pullNight("github");
  repo.git("branch", "mine");
  for (const args of [
    ["run", "--exec", exec, "--pr", "--into", "main"],
    ["run", "--exec", exec, "--forge", "github"],
    ["run", "--exec", exec, "--issues", "a,b"],
    ["request", "A title", "--issues", "agent"],
    ["land", "mine", "--pr", ...forge.flags],
  ])
    expect([args, await loop(...args)]).toMatchObject([args, { status: 2, result: { error: { code: "usage" } } }]);
  expect(forge.calls).toEqual([]);
});

import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { parseKey } from "../../../src/records/signatures.ts";
import { identity } from "../../../src/verbs/identity.ts";
import { newKey, POLICY, sandbox } from "../../support/sandbox.js";

test("keygen needs no repository, keeps the key private, and never replaces a file", () => {
  const home = sandbox().at("home");
  const made = home.json("keygen", "--out", "keys/ci.key");
  const pem = home.read("keys/ci.key");
  expect(made).toEqual({ publicKey: parseKey(pem, "ci.key").publicKey });
  expect(statSync(home.path("keys/ci.key")).mode & 0o777).toBe(0o600);

  expect(home.loop("keygen", "--out", "keys/ci.key")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("already exists"),
  });
  expect(home.read("keys/ci.key")).toBe(pem);
  expect(home.loop("keygen", "--out", "keys/ci.key/below").status).toBe(3);
  expect(home.loop("keygen").status).toBe(2);
});

test("identity says whether a name is signed, unsigned or borrowed, and what it may do", async () => {
  const key = newKey();
  const actors = { ci: { kind: "ci", may: ["verify"], keys: [key.publicKey] } };
  const repo = sandbox().repo("repo", { policy: { ...POLICY, actors } });
  expect(await repo.as("ci", key).do(identity)).toMatchObject({
    actor: { name: "ci", kind: "ci" },
    publicKey: key.publicKey,
    standing: "signed",
    may: ["verify", "review"],
  });
  expect(await repo.as("CI", newKey()).do(identity)).toMatchObject({ standing: "borrowed", may: [] });
  expect(repo.as("builder").with({ LOOP_MODEL: "m-1" }).loop("identity").stdout).toMatch(
    /^name +builder\nkind +agent\nmodel +m-1\nkey +none.*\nstanding +unsigned.*\nmay +review\n/,
  );
});

test("identity writes nothing unless asked, and then only once", async () => {
  const repo = sandbox().repo();
  expect(await repo.do(identity)).toMatchObject({ actor: { name: "Dev", kind: "human" }, id: null });
  const { id } = await repo.do(identity, { record: true });
  expect(await repo.do(identity, { record: true })).toMatchObject({ id });
  expect(repo.json("export")).toMatchObject([{ id, type: "identity" }]);
});

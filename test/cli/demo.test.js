import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.js";

test("the demo leaves a clone whose ledger holds the story, whatever the caller's settings", () => {
  const box = sandbox();
  const home = box.at("home").with({ LOOP_ACTOR: "caller", CI: "true", LOOP_KEY: "not a key" });
  home.git("config", "--global", "commit.gpgSign", "true");
  const { steps } = home.json("demo", "my shop");
  const told = steps.map(({ output }) => output).join("");
  expect(told).toMatch(
    /fails 1 test of its exam.*Math\.round.*Landed on loop\/landed \(2\).*"Fixes #12" says this work is done.*proof: tested/s,
  );
  const shop = box.at("home/my shop");
  expect(
    shop
      .json("log", "--type", "claim")
      .map(({ status }) => status)
      .sort(),
  ).toEqual(["blocked", "failed", "verified", "verified", "verified"]);
  expect(shop.json("get", "service/shop")).toMatchObject({ fields: { port: 9090 }, contested: ["port"] });
  expect(readdirSync(home.dir).sort()).toEqual([".gitconfig", "my shop"]);
  expect(home.loop("demo", "my shop")).toMatchObject({ status: 2, stderr: expect.stringContaining("already exists") });
});

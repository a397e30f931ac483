import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.js";

test("a claim made in one clone is verified, gated and read in another", () => {
  const box = sandbox();
  const agent = box.repo("agent").as("builder");
  const ci = box.clone(box.remote(agent), "ci").as("ci");
  agent.git("switch", "-qc", "fix");
  const claim = agent.write({ "app.txt": "good, and better\n" }).json("claim", "Improve the app", "--check", "test");
  agent.commit("Improve the app\n\nFixes #12");
  agent.git("push", "-q", "origin", "fix");
  agent.json("sync");

  ci.git("fetch", "-q");
  ci.json("sync");
  const range = ["--range", "origin/main..origin/fix"];
  expect(ci.json("gate", ...range)).toMatchObject({ open: false, reasons: [{ code: "not-verified" }] });
  expect(ci.json("verify", ...range)).toMatchObject([{ about: [claim.id], body: { result: "pass" } }]);
  expect(ci.loop("gate", ...range)).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^gate open.*untested/s),
  });
  ci.json("sync");

  agent.json("sync");
  expect(agent.json("show", claim.id.slice(0, 8))).toEqual({
    ...claim,
    status: "verified",
    proof: "untested",
    flags: [],
  });
  expect(agent.loop("log").stdout).toMatch(
    /^claim \w{12} \(verified, untested\)\n.*Improve the app.*verdict +pass, untested, by ci \(unsigned\)/s,
  );
});

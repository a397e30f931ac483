import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { attest } from "../../src/proof/verify/attest.ts";
import { verify } from "../../src/proof/verify/verify.ts";
import { request } from "../../src/verbs/request.ts";
import { POLICY, sandbox } from "../support/sandbox.js";

test("neither attest nor verify runs a command of the branch that a pull request targets", async () => {
  const box = sandbox();
  const repo = box.repo();
  const trace = box.at(".").path("notified");
  repo.git("switch", "-qc", "unreviewed");
  repo.policy({ ...POLICY, health: { notify: `touch ${trace}` } }).commit("Notify");
  repo.git("switch", "-qc", "fix");
  repo.commit("Change", { "app.txt": "good too\n" });
  repo.git("switch", "-q", "main");
  await repo.do(request, { title: "Long forgotten" }, { now: () => new Date("2020-01-01") });

  await repo.as("ci").do(attest, { range: "unreviewed..fix" });
  expect(existsSync(trace)).toBe(false);
  await repo.as("ci").do(verify, { range: "unreviewed..fix" });
  expect(existsSync(trace)).toBe(false);
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, sandbox } from "./support/sandbox.js";

test(".ci/run ends its background jobs, and what they started, when a step fails", () => {
  const top = sandbox().at(".");
  top.write({
    ".ci/run": readFileSync(join(ROOT, ".ci/run"), "utf8"),
    // It shares the run's output, so the run is not over until it has ended.
    ".ci/install-tools": "#!/bin/sh\n(touch started; sleep 20; echo survived) &\nwait\n",
    "bin/npm": "#!/bin/sh\nuntil [ -e started ]; do sleep 0.05; done\nexit 7\n",
  });
  const env = { ...top.env, PATH: `${top.path("bin")}:${top.env.PATH}` };
  expect(top.run("bash", [".ci/run"], { env })).toMatchObject({ status: 7, stdout: "" });
});

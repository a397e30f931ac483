// What proof does to real work, on any clone: npm run bench:proof -- CLONE [--policy FILE] [--commits N] [--timed] [--only replay|cheats]
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { cheats } from "./proof/cheats.js";
import { Project } from "./proof/project.js";
import { replay } from "./proof/replay.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    policy: { type: "string" },
    commits: { type: "string", default: "50" },
    budget: { type: "string", default: "0s" },
    only: { type: "string" },
    timed: { type: "boolean" },
  },
});
if (positionals.length !== 1) throw new Error("name one clone");

const project = new Project(
  resolve(positionals[0]),
  values.policy && readFileSync(values.policy, "utf8"),
  values.budget,
);
try {
  if (values.only !== "cheats") replay(project, Number(values.commits), values.timed);
  if (values.only !== "replay") process.exitCode = cheats(project) ? 0 : 1;
} finally {
  project.remove();
}

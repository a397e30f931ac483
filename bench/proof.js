// What proof does to real work: npm run bench:proof -- CLONE... [--policy FILE] [--commits N] [--jobs N] [--only replay|cheats]
import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { parseArgs } from "node:util";
import { cheats } from "./proof/cheats.js";
import { Project } from "./proof/project.js";
import { replay, summaryOf } from "./proof/replay.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    policy: { type: "string" },
    commits: { type: "string", default: "15" },
    budget: { type: "string", default: "0s" },
    jobs: { type: "string", default: "1" },
    only: { type: "string" },
    // Only the cheats whose titles match this pattern.
    cases: { type: "string", default: "" },
  },
});
if (positionals.length === 0) throw new Error("name at least one clone");

const rows = [];
for (const clone of positionals.map((path) => resolve(path))) {
  const project = new Project(clone, values.policy && readFileSync(values.policy, "utf8"), values);
  console.log(`\n${basename(clone)}`);
  try {
    if (values.only !== "cheats") {
      const own = replay(project, Number(values.commits));
      console.log(JSON.stringify(summaryOf(own)));
      rows.push(...own);
    }
    if (values.only !== "replay" && !cheats(project, new RegExp(values.cases))) process.exitCode = 1;
  } finally {
    project.remove();
  }
}
if (positionals.length > 1 && rows.length > 0) console.log(`\nall\n${JSON.stringify(summaryOf(rows))}`);

// A project whose agent and check take a few milliseconds, so that the time is the runner's.
import { loop, scratch, times } from "../scratch.js";

const CHECK = `[ -z "$RUNS" ] || echo >> "$RUNS"
count=0
for file in test/*.sh; do
  count=$((count + 1))
  if . "./$file"; then echo "ok $count - $file"; else echo "not ok $count - $file"; failed=1; fi
done
echo "1..$count"
[ -z "$failed" ]
`;

/** It refuses work whose dependency has not landed. */
const AGENT = `set -- $(sed -n 's/^title: "Task \\(.*\\)"$/\\1/p')
[ -z "$3" ] || grep -q done "src/$3.sh" || { git loop claim Task --blocked "task $3 has not landed"; exit; }
echo state=done > "src/$1.sh"
echo ". ./src/$1.sh; [ \\$state = done ]" > "test/$1.sh"
echo '{"cost": 1}'
`;

/** With `steady`, each task's test file is there from the start, so that checkouts and checks do not grow as work lands. */
export function project(size, steady = false) {
  const box = scratch();
  const repo = box.repo("repo");
  box.write("agent.sh", AGENT);
  repo.write(
    ".loopstate/config.yaml",
    "checks:\n  test: { run: sh test.sh, report: stdout }\nsandbox: { write: [~/runs] }\n",
  );
  repo.write("test.sh", CHECK);
  repo.write("test/start.sh", "[ -d src ]\n");
  times(size, (at) => repo.write(`src/${at}.sh`, "state=open\n"));
  if (steady) times(size, (at) => repo.write(`test/${at}.sh`, `. ./src/${at}.sh; [ -n $state ]\n`));
  repo.git("add", "-A");
  repo.git("commit", "-qm", "Start");
  return { box, repo, run: (...args) => loop("run", "--exec", `sh ${box.path("agent.sh")}`, "--json", ...args) };
}

export function ask(repo, from, count) {
  const input = times(count, (at) => `- [ ] Task ${from + at}\n`).join("");
  return JSON.parse(repo.run(loop("request", "--from", "-", "--json"), { input })).map(({ id }) => id);
}

import { POLICY_FILE } from "../policy/policy.js";
import type { Initialized } from "../setup/git/init.js";
import { listOf, plain, plural, shellWord } from "../text/plain.js";
import { flag } from "./define/options.js";
import { verb } from "./define/verb.js";

const takes = {
  observe: flag("set the policy's mode, so that hooks warn and never refuse"),
};

function* initLines({ policy, mode, checks, hooks, changed, fetched }: Initialized): Iterable<string> {
  const named = checks.length > 0 ? `checks: ${listOf(checks)}` : "it names no check";
  yield plain(`${policy} ${POLICY_FILE} (${named})`);
  yield changed.length > 0 ? `installed the merge driver and the hooks ${hooks.join(", ")}` : "already set up";
  if (mode === "observe") yield "mode: observe, so hooks warn and never refuse";
  if (fetched > 0) yield `fetched the ledger (${plural(fetched, "commit")})`;

  const toCommit = changed.filter((path) => !/^(\.git\/|\/|[A-Z]:)|lefthook-local/.test(path));
  const [check] = checks;
  yield "\nNext:";
  if (check === undefined) yield `  add your test command under checks in ${POLICY_FILE}`;
  if (toCommit.length > 0)
    yield plain(`  git add ${toCommit.map(shellWord).join(" ")} && git commit -m "Set up git loop"`);
  yield `  git loop request "<what you want>" && git loop run    # hand work to an agent`;
  yield plain(`  git loop claim "<what is done>" --check ${shellWord(check ?? "test")}    # or prove your own`);
  yield "  git loop doctor";
}

export default verb({
  name: "init",
  summary: "set up this clone: a policy, git hooks and a merge driver",
  details:
    "Proposes a policy from the project that it finds, unless there is one, and fetches the remote's records. Your " +
    "own hooks keep running. It is safe to repeat; run it once in every clone.",
  takes,
  examples: ["init", "init --observe"],
  async command({ session }, options) {
    const json = await (await import("../setup/git/init.js")).init(session, options);
    return { json, text: () => initLines(json) };
  },
  mcp: false,
});

import { POLICY_FILE } from "../../policy/policy.js";
import type { Diagnosis } from "../../setup/git/doctor.js";
import type { Initialized } from "../../setup/git/init.js";
import { listOf, plain, plainLines, plural, shellWord } from "../../text/plain.js";
import { green, red, yellow } from "../style.js";

export function* initLines({ policy, mode, checks, hooks, changed, fetched }: Initialized): Iterable<string> {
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
  yield plain(`  git loop claim "<what is done>" --check ${shellWord(check ?? "test")}`);
  yield "  git loop doctor";
}

export function* doctorLines({ checks }: Diagnosis): Iterable<string> {
  const width = Math.max(...checks.map(({ name }) => name.length));
  for (const { name, status, message, hint } of checks) {
    const [line, ...more] = [...plainLines(message), ...(hint ? plainLines(hint).map((each) => `hint: ${each}`) : [])];
    yield `${{ ok: green, warn: yellow, fail: red }[status](status.padEnd(4))}  ${name.padEnd(width)}  ${line}`;
    for (const each of more) yield `${" ".repeat(width + 8)}${each}`;
  }
}

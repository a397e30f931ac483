import { green, red, yellow } from "../render/style.js";
import type { Diagnosis } from "../setup/doctor.js";
import { plainLines } from "../text/plain.js";
import { FORGE } from "./define/forge-options.js";
import { verb } from "./define/verb.js";

function* doctorLines({ checks }: Diagnosis): Iterable<string> {
  const width = Math.max(...checks.map(({ name }) => name.length));
  for (const { name, status, message, hint } of checks) {
    const [line, ...more] = [...plainLines(message), ...(hint ? plainLines(hint).map((each) => `hint: ${each}`) : [])];
    yield `${{ ok: green, warn: yellow, fail: red }[status](status.padEnd(4))}  ${name.padEnd(width)}  ${line}`;
    for (const each of more) yield `${" ".repeat(width + 8)}${each}`;
  }
}

export default verb({
  name: "doctor",
  summary: "check that the hooks run and the set-up is sound",
  details:
    "Has git run each hook, without your own part of it, and checks the policy, the merge driver, the remote, the " +
    "signing key, the rights of the forge's token and the index. Exits with 1 if a check fails; each failure comes with its remedy.",
  takes: FORGE,
  examples: ["doctor", "doctor --forge gitea"],
  async command({ session }, options) {
    const json = await (await import("../setup/doctor.js")).doctor(session, options);
    return { json, text: () => doctorLines(json), exit: json.ok ? 0 : 1 };
  },
  mcp: false,
});

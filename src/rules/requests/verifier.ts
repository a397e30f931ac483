// Under which name `run` and `land` verify, and what to do when the policy leaves them none.

import { POLICY_FILE, type Policy } from "../../policy/policy.js";
import { keysOfActor, may } from "../actors.js";

const RUNNER = "runner";
const KEY_FILE = "~/.config/git-loop/runner.key";

export interface RunVerifier {
  name: string;
  /** Why its verdicts would not count. */
  problem?: { code: string; message: string; hints: [string, ...string[]] };
}

/** `key` is the public half of the one at hand, and `names` are the caller's own. */
export function runVerifier(policy: Policy, key: string | undefined, names: (string | undefined)[]): RunVerifier {
  const holder = [...policy.actors].find(([, { keys }]) => key && keys?.includes(key))?.[0];
  const canSign = (name: string) => {
    const keys = keysOfActor(policy, name);
    return keys.length === 0 || keys.some((each) => each === key);
  };
  const name = [holder, RUNNER, ...names].find((each) => each && may(policy, each, "verify") && canSign(each));
  if (name) return { name };
  const withKey = `LOOP_KEY_FILE=${KEY_FILE} git loop run …`;
  return {
    name: RUNNER,
    problem: may(policy, RUNNER, "verify")
      ? {
          code: "no-key",
          message: `the policy lists a key for ${RUNNER}, and ${key ? "this is another" : "none is given"}`,
          hints: [`name its file: ${withKey}`],
        }
      : {
          code: "may-not-verify",
          message: `the policy does not let ${RUNNER} verify, so run and land can prove nothing here`,
          hints: [
            `make a key for it: git loop keygen --out ${KEY_FILE}`,
            `add under actors in ${POLICY_FILE}: ${RUNNER}: { kind: ci, may: [verify], keys: ["<the public key>"] }`,
            `commit that on the default branch, then: ${withKey}`,
          ],
        },
  };
}

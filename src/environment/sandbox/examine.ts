import type { Policy } from "../../policy/policy.js";
import type { Session } from "../../session/session.js";
import { findSandbox } from "./find.js";

/** For `doctor`: whether `verify` has a sandbox here and, if not, how to get one. */
export function examineSandbox(
  { env }: Pick<Session, "env">,
  policy: Policy,
): { status: "ok" | "warn" | "fail"; message: string; hint?: string } {
  const { mode = "auto", network = true } = policy.config.sandbox ?? {};
  if (mode === "off") return { status: "ok", message: "off, as the policy says: evidence runs with your rights" };
  const found = findSandbox(env, network);
  if (found.kind !== "none")
    return { status: "ok", message: `evidence runs in ${found.kind}${network ? "" : ", without the network"}` };
  return mode === "required"
    ? { status: "fail", message: `${found.why}, and the policy requires a sandbox`, hint: found.remedy }
    : { status: "warn", message: `${found.why}, so evidence runs with your rights`, hint: found.remedy };
}

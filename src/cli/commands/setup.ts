import { badInput } from "../../errors.js";
import { plain } from "../../text/plain.js";
import type { Command, Hook, SetupTarget } from "../command.js";
import { doctorLines, initLines } from "../render/install.js";
import { table } from "../style.js";
import { agentHooks, agentTargets } from "./agents.js";
import { fileHooks } from "./files.js";
import { forgeTargets } from "./forge.js";
import { gitHooks } from "./git-hooks.js";

const server: SetupTarget = {
  name: "server",
  summary: "in a bare repository: refuse uncovered completions, and keep the ledger append-only",
  async install({ session }) {
    const json = (await import("../../setup/git/server.js")).setupServer(session);
    const did = json.changed.length > 0 ? "installed the pre-receive hook" : "already set up";
    return { json, text: () => [did, "", "Next:", "  git loop doctor"] };
  },
};

const TARGETS: SetupTarget[] = [...agentTargets, ...forgeTargets, server];
const HOOKS: Hook[] = [...gitHooks, ...agentHooks, ...fileHooks];

function named<T extends { name: string }>(all: T[], kind: string, name: string): T {
  const found = all.find((each) => each.name === name);
  if (found) return found;
  throw badInput("usage", `there is no ${kind} named "${name}"`, `one of: ${all.map((each) => each.name).join(", ")}`);
}

/** Several targets can share an option. */
const TARGET_OPTIONS = [
  ...new Map(TARGETS.flatMap(({ options = [] }) => options).map((spec) => [spec[0], spec])).values(),
];

export const setupCommands: Command[] = [
  {
    usage: "init",
    summary: "set this clone up: a policy, the git hooks and the merge driver",
    details:
      "Proposes a policy from the project that it finds, unless there is one, and fetches the remote's records. Your " +
      "own hooks keep running. It is safe to repeat; run it once in every clone.",
    options: [["--observe", "set the policy's mode, so that hooks warn and never refuse"]],
    examples: ["init", "init --observe"],
    async run({ session, options }) {
      const json = await (await import("../../setup/git/init.js")).init(session, options);
      return { json, text: () => initLines(json) };
    },
  },
  {
    usage: "uninstall",
    summary: "undo init and setup, and keep every record",
    details: "Your own hooks are put back as they were. The ledger, record files and the policy stay.",
    examples: ["uninstall"],
    async run({ session }) {
      const { uninstall } = await import("../../setup/git/uninstall.js");
      const json = await uninstall(session, {
        also: TARGETS.flatMap((target) => target.uninstall?.bind(target) ?? []),
      });
      const lines = json.changed.map((path) => `took git loop out of ${plain(path)}`);
      return {
        json,
        text: () => (lines.length > 0 ? [...lines, "records and the policy are kept"] : ["nothing was installed"]),
      };
    },
  },
  {
    usage: "doctor",
    summary: "prove that the hooks fire, and check the rest of the set-up",
    details:
      "Has git run each hook, without your own part of it, and checks the policy, the merge driver, the remote, the " +
      "signing key and the index. Exits with 1 if a check fails; each failure comes with its remedy.",
    examples: ["doctor"],
    async run({ session }) {
      const json = await (await import("../../setup/git/doctor.js")).doctor(session);
      return { json, text: () => doctorLines(json), exit: json.ok ? 0 : 1 };
    },
  },
  {
    usage: "setup <target>",
    summary: "connect an agent, a forge or a git server",
    details: table(TARGETS.map(({ name, summary }) => [`  ${name}`, summary])).join("\n"),
    options: TARGET_OPTIONS,
    examples: ["setup claude", "setup github", "setup server"],
    async run(call) {
      return named(TARGETS, "target", call.args[0] ?? "").install(call);
    },
  },
];

export const hookCommands: Command[] = [
  {
    usage: "hook <name> [args...]",
    summary: "what git and agent harnesses call; init and setup install the calls",
    details: `The hooks are ${HOOKS.map(({ name }) => name).join(", ")}.`,
    examples: ["hook commit-msg .git/COMMIT_EDITMSG"],
    async run(call) {
      // Spreading `call` would open the repository, which some hooks must do without.
      return named(HOOKS, "hook", call.args[0] ?? "").run(Object.create(call, { args: { value: call.args.slice(1) } }));
    },
  },
];

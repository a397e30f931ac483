// Whether each agent client that was set up will run our hooks. Clients skip them in silence.
import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { CLIENT_NAMES, CLIENTS, type ClientName } from "../agents/all.js";
import type { Session } from "../session/session.js";
import { editOf } from "./client.js";
import type { Finding } from "./doctor.js";
import { Plan } from "./edits/plan.js";

export function examineClients({ repo, env, dir }: Session, workTree: string): Record<string, () => Finding> {
  const files = new Plan(repo);
  const hookFileOf = (name: ClientName) =>
    CLIENTS[name].files.map(editOf).find(({ file }) => files.bytes(file)?.includes("loop hook agent-"));

  const examine = (name: ClientName): Finding => {
    const edit = hookFileOf(name);
    if (edit && edit.add(files.text(edit.file)) !== files.text(edit.file))
      return { status: "warn", message: `${edit.file} lacks some of our settings`, hint: `git loop setup ${name}` };
    const off = CLIENTS[name].whyHooksOff?.({
      env,
      home: env.HOME ?? homedir(),
      workTrees: [workTree, ...(basename(repo.commonDir) === ".git" ? [dirname(repo.commonDir)] : [])],
      inSubdirectory: realpathSync(dir) !== realpathSync(workTree),
      setting(file, ...path) {
        const parse: (text: string) => unknown = file.endsWith(".toml") ? parseToml : parseJson;
        return path.reduce((value, key) => Object(value)[key], parse(files.text(file)));
      },
    });
    if (off) return { status: "warn", message: `it will skip our hooks: ${off.message}`, hint: off.hint };
    return { status: "ok", message: `the hooks are in ${edit?.file}` };
  };
  return Object.fromEntries(CLIENT_NAMES.filter(hookFileOf).map((name) => [name, () => examine(name)]));
}

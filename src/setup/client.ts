import { join } from "node:path";
import { CLIENTS, type ClientName } from "../agents/all.js";
import type { ClientFile } from "../agents/client.js";
import { requireWorkTree } from "../git/repo.js";
import type { Session } from "../session/session.js";
import { readState } from "../session/state-files.js";
import type { Edit } from "./edits/block.js";
import { asBytes } from "./edits/files.js";
import { markdownSection, skill } from "./edits/instructions.js";
import { jsonSettings } from "./edits/json-settings.js";
import { Plan } from "./edits/plan.js";
import { tomlTable } from "./edits/toml-table.js";

/** By file: the parts of it that were there, empty, before we came. "" is the file itself. */
type Spared = Record<string, string[]>;

const SPARED_FILE = "harness/spared.json";

export function editOf(file: ClientFile): Edit {
  if ("json" in file) return jsonSettings(file.json, file.settings, file.required);
  if ("toml" in file) return tomlTable(file.toml, file.table, file.lines);
  return "markdown" in file ? markdownSection(file.markdown) : skill(file.skills);
}

/** A file that has nothing of ours cannot stop `uninstall`, however broken it is. */
const mentionsUs = (plan: Plan, file: string): boolean => /git[ -]loop/.test(plan.bytes(file) ?? "");

export function setUpClient({ repo }: Session, name: ClientName): { changed: string[]; next: string[] } {
  requireWorkTree(repo);
  const plan = new Plan(repo);
  const spared = readState<Spared>(repo, SPARED_FILE) ?? {};
  for (const { file, add, emptyParts } of CLIENTS[name].files.map(editOf)) {
    const text = plan.text(file);
    // Only the first setup sees the file as the user left it.
    if (!mentionsUs(plan, file)) spared[file] = plan.at(file) ? ["", ...(emptyParts?.(text) ?? [])] : [];
    plan.putText(file, add(text));
  }
  plan.put(join(repo.stateDir, SPARED_FILE), asBytes(JSON.stringify(spared)), { quietly: true });
  return { changed: plan.apply(), next: ["Commit these files.", CLIENTS[name].next] };
}

export function removeClients(plan: Plan): void {
  const spared = readState<Spared>(plan.repo, SPARED_FILE) ?? {};
  for (const { file, remove } of Object.values(CLIENTS).flatMap(({ files }) => files.map(editOf))) {
    if (!plan.mayEdit(file) || !mentionsUs(plan, file)) continue;
    const rest = remove(plan.text(file), spared[file] ?? []);
    if (rest === "" && !spared[file]?.includes("")) plan.remove(file);
    else plan.putText(file, rest);
  }
}

import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { badInput } from "../../errors.js";
import { requireWorkTree } from "../../git/repo.js";
import type { Harness } from "../../session/harness.js";
import type { Session } from "../../session/session.js";
import { readState, writeState } from "../../session/state-files.js";
import { decode } from "../../text/decode.js";
import { leadsOutside, refuseOutside } from "../links-out.js";
import { removeWithEmptyParents } from "../remove-file.js";
import { LAYOUTS } from "./layouts.js";

export interface AgentSetup {
  changed: string[];
  /** What is left for a person to do, in order. */
  next: string[];
}

/** By file: the parts of it that were there, empty, before we came. "" is the file itself. */
type Spared = Record<string, string[]>;

const SPARED_FILE = "harness/spared.json";
const MAX_BYTES = 1024 * 1024;
const BOM = "\ufeff";

/** Every file is read and edited before any is written, so that one bad file changes nothing. */
export function setupAgent({ repo }: Session, harness: Harness): AgentSetup {
  const root = requireWorkTree(repo);
  const { edits, next } = LAYOUTS[harness];
  const spared = readState<Spared>(repo, SPARED_FILE) ?? {};
  const plans = edits.map((edit) => {
    const old = open(root, edit.file);
    const text = edit.add(old.text);
    // Only the first setup sees the file as the user left it.
    if (!mentionsUs(old.path)) spared[edit.file] = old.exists ? ["", ...(edit.emptyParts?.(old.text) ?? [])] : [];
    return { file: edit.file, old, text };
  });
  const changed = plans.filter(({ old, text }) => text !== old.text);
  for (const { file } of changed) refuseOutside(root, file);
  writeState(repo, SPARED_FILE, spared);
  for (const { old, text } of changed) {
    mkdirSync(dirname(old.path), { recursive: true });
    writeFileSync(old.path, old.bom + text);
  }
  return { changed: changed.map(({ file }) => file), next: ["Commit these files.", next] };
}

/** Returns the files that it changed or removed. */
export function uninstallAgent({ repo }: Session, harness: Harness): string[] {
  const root = repo.workTree;
  if (!root) return [];
  const spared = readState<Spared>(repo, SPARED_FILE) ?? {};
  const changed = LAYOUTS[harness].edits
    .filter(({ file }) => mentionsUs(join(root, file)) && !leadsOutside(root, file))
    .map((edit) => {
      const old = open(root, edit.file);
      return { file: edit.file, old, text: edit.remove(old.text, spared[edit.file] ?? []) };
    })
    .filter(({ old, text }) => text !== old.text);
  for (const { file, old, text } of changed) {
    if (text !== "" || spared[file]?.includes("")) writeFileSync(old.path, old.bom + text);
    else removeWithEmptyParents(root, file);
  }
  return changed.map(({ file }) => file);
}

/** A file that has nothing of ours cannot stop `uninstall`, however broken it is. */
const mentionsUs = (path: string): boolean =>
  statSync(path, { throwIfNoEntry: false })?.isFile() === true && /git[ -]loop/.test(readFileSync(path, "latin1"));

function open(root: string, file: string) {
  const path = join(root, file);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && (!stats.isFile() || stats.size > MAX_BYTES)) {
    throw badInput("bad-settings", `${file} is not a file of at most 1 MiB`, "move it away; nothing was changed");
  }
  const bytes = stats ? readFileSync(path) : Buffer.alloc(0);
  return { path, exists: Boolean(stats), text: decode(bytes, file), bom: bytes.toString().startsWith(BOM) ? BOM : "" };
}

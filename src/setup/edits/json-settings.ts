import { getNodeValue, stripComments } from "jsonc-parser";
import type { Setting } from "../../agents/client.js";
import { badInput } from "../../errors.js";
import type { Edit } from "./block.js";
import { lineEndOf } from "./files.js";
import { append, isBare, nodeAt, remove, treeOf } from "./json-text.js";

/** `required` are top-level keys that the file must have, whoever's it is. */
export function jsonSettings(file: string, settings: Setting[], required: Record<string, unknown> = {}): Edit {
  const containers = settings
    .flatMap((setting) => prefixes("command" in setting ? setting.path : setting.path.slice(0, -1)))
    .sort((a, b) => b.length - a.length);
  const requiredSettings = Object.entries(required).map(([key, value]) => ({ path: [key], value }));
  const isBlank = (text: string) => stripComments(text).trim() === "";

  return {
    file,
    add(text) {
      const eol = lineEndOf(text);
      const start = isBlank(text) ? `${text.replace(/[^\n]$/, `$&${eol}`)}{}${eol}` : text;
      return [...requiredSettings, ...settings].reduce((sum, setting) => withSetting(sum, file, setting), start);
    },
    emptyParts: (text) =>
      isBlank(text)
        ? []
        : containers.filter((path) => nodeAt(text, file, path)?.children?.length === 0).map((path) => path.join(".")),
    remove(text, spared) {
      if (isBlank(text)) return text;
      let rest = settings.reduce((sum, setting) => withoutSetting(sum, file, setting), text);
      if (rest === text) return text;
      for (const path of containers.filter((each) => each.length > 0 && !spared.includes(each.join(".")))) {
        const node = nodeAt(rest, file, path);
        if (node && isBare(rest, node)) rest = remove(rest, node);
      }
      const left = requiredSettings.reduce((sum, setting) => withoutSetting(sum, file, setting), rest);
      return left.trim() === "{}" && !spared.includes("") ? "" : rest;
    },
  };
}

const prefixes = (path: string[]): string[][] => [[], ...path.map((_, at) => path.slice(0, at + 1))];

function withSetting(text: string, file: string, setting: Setting): string {
  const { path } = setting;
  const isHook = "command" in setting;
  if (isHook ? hookIn(text, file, setting) : nodeAt(text, file, path)) return text;
  const found = prefixes(path).findLast((prefix) => nodeAt(text, file, prefix)) ?? [];
  const container = nodeAt(text, file, found) ?? treeOf(text, file);
  const [key, ...deeper] = path.slice(found.length);
  if (container.type !== (key === undefined ? "array" : "object")) {
    const wanted = key === undefined ? "a list" : "an object";
    throw badInput("bad-settings", `${file}: "${found.join(".")}" is not ${wanted}`, "fix it; nothing was changed");
  }
  if (key === undefined) return append(text, container, setting.value);
  const leaf: unknown = isHook ? [setting.value] : setting.value;
  return append(
    text,
    container,
    deeper.reduceRight((inner, name) => ({ [name]: inner }), leaf),
    key,
  );
}

function withoutSetting(text: string, file: string, setting: Setting): string {
  const node = "command" in setting ? hookIn(text, file, setting) : nodeAt(text, file, setting.path);
  return node ? withoutSetting(remove(text, node), file, setting) : text;
}

/** Our hook: a member of the list, or a member of a group in it that also has hooks of the user's. */
function hookIn(text: string, file: string, { path, command }: { path: string[]; command: string }) {
  const list = nodeAt(text, file, path);
  for (const [at, member] of (list?.type === "array" ? (list.children ?? []) : []).entries()) {
    const hooks = nodeAt(text, file, [...path, at, "hooks"])?.children ?? [member];
    const ours = hooks.find((hook) => String(getNodeValue(hook)?.command).includes(command));
    if (ours) return hooks.length === 1 ? member : ours;
  }
  return undefined;
}

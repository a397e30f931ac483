import { isDeepStrictEqual } from "node:util";
import { parse, TomlError } from "smol-toml";
import { badInput } from "../../errors.js";
import { isObject } from "../../records/validate.js";
import { appendBlock, type Edit, removeBlock } from "./block.js";

/** The table `[group.name]`, with these lines. It is added as text, since writing TOML back would lose its comments. */
export function tomlTable(file: string, [group, name]: [string, string], lines: string[]): Edit {
  const block = [`[${group}.${name}]`, ...lines].join("\n");
  // Its header or a sub-table's, down to the last line before the next header that is not blank or a comment.
  const table = new RegExp(
    `^[ \\t]*\\[${group}\\."?${name}"?(\\.[^\\]]+)?\\].*(?:(?:\\r?\\n[ \\t]*(?:#.*)?)*\\r?\\n[ \\t]*[^\\s#[].*)*`,
    "m",
  );
  const split = (text: string) => {
    const { [group]: members, ...others } = read(text, file);
    const { [name]: ours, ...siblings } = isObject(members) ? members : ({} as Record<string, unknown>);
    return { ours, theirs: { others, siblings } };
  };
  const byHand = (verb: string) =>
    badInput(
      "bad-settings",
      `${file}: cannot ${verb} [${group}.${name}] in the form that "${group}" has there`,
      `write each member of "${group}" as a [${group}.NAME] table, and try again; nothing was changed`,
    );

  return {
    file,
    add(text) {
      if (split(text).ours) return text;
      const added = appendBlock(text, block);
      try {
        parse(added);
      } catch {
        throw byHand("add");
      }
      return added;
    },
    remove(text) {
      if (!split(text).ours) return text;
      let rest = text;
      for (let found = table.exec(rest); found; found = table.exec(rest)) {
        rest = removeBlock(rest, found.index, found.index + found[0].length);
      }
      if (!isDeepStrictEqual(split(rest), { ...split(text), ours: undefined })) throw byHand("remove");
      return rest;
    },
  };
}

function read(text: string, file: string): Record<string, unknown> {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = `${file}:${error.line}: ${error.message.split("\n")[0]}`;
    throw badInput("bad-settings", cause, "fix the file and try again; nothing was changed");
  }
}

// The keys under which a record can be found, besides its id, type, actor and time.

import type { Actor } from "../generated/types.js";
import { fold } from "../text/plain.js";
import { entityKeysOf } from "./entity-keys.js";
import { titleMark } from "./marks.js";
import { digestOf, type Entry, type Unknown } from "./record.js";

export const aboutKey = (id: string): string => `about:${id}`;
export const treeKey = (tree: string): string => `tree:${tree}`;
export const patchKey = (patch: string): string => `patch:${patch}`;

export const identityKey = ({ name, role, model, instructions }: Actor): string =>
  `identity:${digestOf({ name, role, model, instructions })}`;

/** Claims by one actor under one title are attempts at the same work. */
export const workKey = ({ actor, body }: Entry<"claim">): string =>
  `work:${fold(actor.name)}\n${titleMark(body.title)}`;

export const unknownAbout = ({ stored }: Unknown): string[] =>
  Array.isArray(stored.about) ? stored.about.filter((id) => typeof id === "string") : [];

export function keysOf(entry: Entry): string[] {
  return [...new Set([...(entry.about ?? []).map(aboutKey), ...ownKeysOf(entry)])];
}

function ownKeysOf(entry: Entry): string[] {
  switch (entry.type) {
    case "identity":
      return [identityKey(entry.actor)];
    case "claim":
      return [workKey(entry), ...codeKeys(entry.body.subject ?? {})];
    case "verdict":
      // A review of the branch bears on what was seen of its merge.
      return [...codeKeys(entry.body), ...codeKeys({ tree: entry.body.head })];
    case "draw":
      return codeKeys(entry.body);
    case "observation":
    case "correction":
      return entityKeysOf(entry);
    default:
      return [];
  }
}

const codeKeys = ({ tree, patch }: { tree?: string; patch?: string }): string[] => [
  ...(tree ? [treeKey(tree)] : []),
  ...(patch ? [patchKey(patch)] : []),
];

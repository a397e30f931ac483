import { MARKER } from "./comment.js";
import type { Forge, Pull } from "./shared/forge.js";

export type Posted = "created" | "edited" | "unchanged";

/** Anyone can write the marker, so a comment is ours only if our account wrote it too. */
export async function postComment(
  forge: Forge,
  pull: Pull,
  body: string,
  { author, say }: { author?: string; say(line: string): void },
): Promise<Posted> {
  const self = author ? [author] : await forge.self();
  const isSelf = (name: string | undefined) => self.some((each) => each.toLowerCase() === name?.toLowerCase());
  for await (const comment of forge.comments(pull)) {
    if (!isSelf(comment.author) || !comment.body.startsWith(MARKER)) continue;
    if (comment.body === body) return "unchanged";
    await forge.editComment(pull, comment.id, body);
    return "edited";
  }
  const { author: actual } = await forge.addComment(pull, body);
  if (!isSelf(actual)) say(`warning: pass --author ${actual}, or each run will add another comment`);
  return "created";
}

/**
 * A status belongs to a commit, not to a pull request. Under one name, a pass against some branch with a weak policy
 * would satisfy the default branch's required check.
 */
export const statusName = ({ target, defaultBranch }: Pull): string =>
  target === defaultBranch ? "git loop" : `git loop (${target})`;

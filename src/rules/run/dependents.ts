// The work that builds on a request's.

import { type Request, withParts } from "../requests/family.js";
import { about, type World } from "../world.js";
import { runStateOf } from "./state.js";

/** What has landed and is not known to be merged, of all that comes `--after` it, however indirectly. */
export function landedAfter(world: World, request: Request): Request[] {
  const { records } = world;
  const found = new Map([[request.id, request]]);
  for (const id of found.keys()) {
    const later = about(records, id, "request").filter(({ body }) => body.after?.includes(id));
    for (const each of later.flatMap((whole) => withParts(records, whole))) found.set(each.id, each);
  }
  return [...found.values()].slice(1).filter((each) => runStateOf(world, each).phase === "landed");
}

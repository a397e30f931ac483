// A request and the parts that were handed on from it share their rows: an item's name means the same in all of them.

import type { Entry } from "../../records/record.js";
import { memoTable, type Scope } from "../memo.js";
import { about, getOf, type Records } from "../world.js";

export type Request = Entry<"request">;

/** The request, then what it is part of, and so on up. Ids are hashes, so only a forged skeleton makes a cycle. */
export const lineOf = (records: Records, request: Request): Request[] => lineUpTo(records, request, () => false);

function lineUpTo(records: Records, request: Request, isKnown: (id: string) => boolean): Request[] {
  const line = new Map([[request.id, request]]);
  for (const { body } of line.values()) {
    const whole = body.partOf && !isKnown(body.partOf) && getOf(records, body.partOf, "request");
    if (whole && !line.has(whole.id)) line.set(whole.id, whole);
  }
  return [...line.values()];
}

/** Folds `step` down the request's line. What each whole hands down is worked out once, for all of its parts. */
export function inherited<T>(
  scope: Scope,
  name: string,
  request: Request,
  step: (member: Request, above: T | undefined) => T,
): T {
  const { partOf } = request.body;
  if (!partOf) return step(request, undefined);
  const known = memoTable<T>(scope, name);
  const line = lineUpTo(scope.records, request, (id) => known.has(id));
  const top = line.at(-1)?.body.partOf ?? "";
  // In a cycle, what is above a member depends on where the walk began.
  const isCycle = line.some(({ id }) => id === top);
  let above = known.get(top);
  for (const whole of line.slice(1).reverse()) {
    above = step(whole, above);
    if (!isCycle) known.set(whole.id, above);
  }
  return step(request, above);
}

/** The id of the request at the top of its line. */
export const rootOf = (records: Records, request: Request): string =>
  inherited<string>({ records }, "root", request, ({ id }, above) => above ?? id);

export const partsOf = (records: Records, { id }: Request): Request[] =>
  about(records, id, "request").filter(({ body }) => body.partOf === id);

/** The request, its parts, their parts and so on. */
export function withParts(records: Records, request: Request): Request[] {
  const all = [request];
  for (const member of all) for (const part of partsOf(records, member)) if (part.id !== request.id) all.push(part);
  return all;
}

export const familyOf = (records: Records, request: Request): Request[] =>
  withParts(records, getOf(records, rootOf(records, request), "request") ?? request);

export const isQuestion = ({ body }: Request): boolean =>
  body.kind === "question" && !body.items?.length && !body.check;

export const isAsking = (title: string): boolean => /[?？؟]\s*$/.test(title);

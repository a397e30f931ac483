// A request and the parts that were handed on from it share their rows: an item's name means the same in all of them.
import type { Entry } from "../../records/record.js";
import { about, getOf, type Records } from "../world.js";

export type Request = Entry<"request">;

/** The request, then what it is part of, and so on up. Ids are hashes, so only a forged skeleton makes a cycle. */
export function lineOf(records: Records, request: Request): Request[] {
  const line = [request];
  for (const { body } of line) {
    const whole = body.partOf && getOf(records, body.partOf, "request");
    if (whole && !line.some(({ id }) => id === whole.id)) line.push(whole);
  }
  return line;
}

export const partsOf = (records: Records, { id }: Request): Request[] =>
  about(records, id, "request").filter(({ body }) => body.partOf === id);

/** The request, its parts, their parts and so on. */
export function withParts(records: Records, request: Request): Request[] {
  const all = [request];
  for (const member of all) all.push(...partsOf(records, member).filter(({ id }) => id !== request.id));
  return all;
}

export const familyOf = (records: Records, request: Request): Request[] =>
  withParts(records, lineOf(records, request).at(-1) ?? request);

export const isQuestion = ({ body }: Request): boolean =>
  body.kind === "question" && !body.items?.length && !body.check;

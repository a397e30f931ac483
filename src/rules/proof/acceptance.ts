// The requester's own tests.

import type { AcceptFile } from "../../generated/types.js";
import type { Entry } from "../../records/record.js";
import type { Records } from "../world.js";
import { getOf } from "../world.js";

/** A path from a record may lead anywhere. */
export const isPathInside = (path: string): boolean =>
  path.split("/").every((step) => !/^(|\.\.?|\.git)$|[\\\0]/i.test(step));

/** The requests that a claim closes and that have acceptance tests. */
export const requestsToMeet = (records: Records, { body }: Entry<"claim">): Entry<"request">[] =>
  [...new Set(body.closes?.map(({ request }) => request))]
    .flatMap((id) => getOf(records, id, "request") ?? [])
    .filter((request) => request.body.accept?.length);

export const isHeldOut = (files: readonly AcceptFile[] = []): boolean => files.some(({ text }) => text === undefined);

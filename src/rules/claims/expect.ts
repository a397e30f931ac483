// The kind of work that is wanted, and which grades are enough for each kind.

import type { Expect, Proof, VerdictBody } from "../../generated/types.js";
import type { Entry } from "../../records/record.js";
import { getOf, type Records } from "../world.js";

export const EXPECTS = ["change", "refactor", "docs", "tests"] as const satisfies readonly Expect[];

const PREFIXES: Record<Expect, RegExp> = {
  change: /^(feat|fix)$/i,
  refactor: /^(refactor|perf|style|chore|build)$/i,
  docs: /^docs?$/i,
  tests: /^tests?$/i,
};

const LABELS: Record<Expect, RegExp> = {
  change: /^(bug|enhancement|feature|feat|fix)$/i,
  refactor: /^(refactor(ing)?|perf(ormance)?|style|chore|build|clean-?up|dependencies|deps|tech(nical)?[ -]debt)$/i,
  docs: /^(docs?|documentation)$/i,
  tests: /^(tests?|testing)$/i,
};

/** Reads a prefix in the style of Conventional Commits, where "!" announces a change of behaviour. */
export function expectInTitle(title: string): Expect | undefined {
  const [, word = "", breaking] = /^\s*([a-z]+)(?:\([^()]*\))?(!?):/i.exec(title) ?? [];
  const kind = EXPECTS.find((each) => PREFIXES[each].test(word));
  return kind && breaking ? "change" : kind;
}

/** A label may have a scope, as "type: docs" has. Labels that disagree say nothing. */
export function expectInLabels(labels: readonly string[]): Expect | undefined {
  const words = labels.map((label) => label.replace(/^(type|kind|category|[tc])\s*[:/-]+/i, "").trim());
  const kinds = EXPECTS.filter((kind) => words.some((word) => LABELS[kind].test(word)));
  return kinds.length === 1 ? kinds[0] : undefined;
}

type Titled = { body: { title: string; expect?: Expect } };

/** Undefined where neither an option, a label nor the title says which kind of work it is. */
export const statedExpect = ({ body }: Titled): Expect | undefined => body.expect ?? expectInTitle(body.title);

export const expectedOf = (request: Titled): Expect => statedExpect(request) ?? "change";

/**
 * What one change must be, given the claims on it. A request's word outranks a claimant's, and a mix of kinds is held
 * to the strictest. Undefined where nobody has said.
 */
export function expectedOfClaims(records: Records, claims: readonly Entry<"claim">[]): Expect | undefined {
  const requests = claims
    .flatMap(({ body }) => body.closes ?? [])
    .map(({ request }) => getOf(records, request, "request"));
  const kinds = new Set(
    requests.length > 0 ? requests.map((each) => (each ? expectedOf(each) : "change")) : claims.map(statedExpect),
  );
  return kinds.size > 1 ? "change" : [...kinds][0];
}

/** The requester's own tests say what "done" means, so `accepted` is enough for every kind. */
const ENOUGH: Record<Expect, readonly Proof[]> = {
  change: ["accepted", "examined", "tested"],
  refactor: ["accepted", "examined", "tested", "preserved"],
  docs: ["accepted"],
  tests: ["accepted"],
};

/** Whether a graded verdict shows enough for the work to land with nobody looking at it. */
export function landsUnaided({ proof, expect, exemptAs }: Pick<VerdictBody, "proof" | "expect" | "exemptAs">): boolean {
  if (!proof) return false;
  if (!expect) return proof !== "untested";
  return proof === "exempt" ? exemptAs === expect : ENOUGH[expect].includes(proof);
}

import fc from "fast-check";
import { expect, test } from "vitest";
import { policyFrom } from "../../src/policy/policy.ts";
import { completionIn, namedClaims, uncoveredCompletions } from "../../src/rules/claims/links.ts";
import { resolveId } from "../../src/rules/ids.ts";
import { holds, soup } from "../support/properties.js";
import { claimRecord, oid, worldOf } from "../support/records.js";

const policy = policyFrom({});

test.each([
  "Fixes #12",
  "closes: acme/app#3",
  "Tidy\r\n\r\nResolves GH-4",
  "x\n\n  Loop-Closes: ab12",
  "* Loop-Claim: ab",
])("%j is a completion", (message) => expect(completionIn(policy, message)).toBeDefined());

test.each(["Fix the race", "See #12", "Add prefixes #3", "Explain Loop-Claim: lines"])("%j is not", (message) =>
  expect(completionIn(policy, message)).toBeUndefined(),
);

test("the policy's patterns replace the forges' keywords", () => {
  const own = policyFrom({ completion: { patterns: ["^done:"] } });
  expect([completionIn(own, "Done: all"), completionIn(own, "Fixes #1")]).toEqual(["Done:", undefined]);
});

test("a claim covers its commit's ancestors, and neither descendants nor siblings", () => {
  const commit = (id, parents, tree = oid(7)) => ({ id, parents, tree, message: "Fixes #1", patches: [] });
  const commits = [
    commit("a", []),
    commit("claimed", ["a"], oid(1)),
    commit("sibling", ["a"]),
    commit("z", ["claimed"]),
  ];
  const uncovered = uncoveredCompletions(worldOf([claimRecord()]), commits);
  expect(uncovered.map(({ commit }) => commit.id)).toEqual(["sibling", "z"]);
});

test("a Loop-Claim line is found whatever surrounds it", () => {
  const text = soup("Loop-Claim:", " ", "\n", "\r\n", "* ", "Fixes #1");
  holds(fc.property(text, text, (a, b) => namedClaims(`${a}\nLoop-Claim: AB12\n${b}`).includes("ab12")));
});

test("an id is any unique prefix; an unknown or ambiguous one is bad input", () => {
  const claims = Array.from({ length: 17 }, () => claimRecord());
  const { records } = worldOf(claims);
  const shared = claims.map(({ id }) => id[0]).find((digit, at, all) => all.indexOf(digit) !== at);
  expect(resolveId(records, claims[0].id.slice(0, 12).toUpperCase())).toBe(claims[0].id);
  expect(() => resolveId(records, shared)).toThrow("ambiguous");
  expect(() => resolveId(records, "%")).toThrow("no record has the id");
});

test.each([
  'Revert "Stop the race, fixes #12"\n\nThis reverts commit 3f2a91c.',
  'Revert "Revert "Fixes #12""',
  'Reapply "Fixes #12"\n\nThis reverts commit 3f2a91c (Revert "Fixes #12", 2026-01-01).',
  'Tidy up (#14)\n\n* Rename\n\n* Revert "Fixes #12"\n\nThis reverts commit 3f2a91c.',
  'Squashed commit of the following:\n\n    Revert "Fixes #12"',
  'Revert "Fixes #12"\n\nIt said:\n\nFixes #12\n> closes #11\n\nLoop-Claim: ab12',
  "revert: fix #12",
])("a revert is no completion: %j", (message) => expect(completionIn(policy, message)).toBeUndefined());

test.each([
  'Tidy up\n\n* Revert "Rename"\n\n* Fixes #13',
  'Revert "Fixes #12"\n\nFixes #13',
  "Revert the cache. Fixes #13",
])("a message's own words count beside a revert: %j", (message) =>
  expect(completionIn(policy, message)).toBe("Fixes #13"),
);

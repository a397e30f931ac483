import { expect, test } from "vitest";
import { factMatcher } from "../../src/rules/facts/globs.ts";
import { matcher } from "../../src/rules/proof/paths.ts";

test.each([
  ["app/(auth)", "app/(auth)/page.tsx", "app/auth/page.tsx"],
  ["app/(auth)/**", "app/(auth)/login/page.tsx", "app/auth/page.tsx"],
  ["app/\\(auth\\)/*", "app/(auth)/page.tsx", "app/auth/page.tsx"],
  ["app/[id]", "app/[id]/page.tsx", "app/x/page.tsx"],
  ["c++/*.{h,cc}", "c++/a.cc", "cc/a.cc"],
  ["v[0-9]+/*", "v1+/a", "v11/a"],
  ["a|b", "a|b/c", "a"],
  ["packages/*/src/**/*.{test,spec}.*", "packages/a/src/b/c.spec.ts", "packages/a/src/c.ts"],
])("%s matches %s and not %s, in the policy and in a record", (glob, inside, outside) => {
  for (const matches of [matcher([glob]), factMatcher([glob])])
    expect([matches(inside), matches(outside)]).toEqual([true, false]);
});

test("the policy's globs may hold groups", () => {
  expect(["a.ts", "a.rs"].filter(matcher(["*.@(js|ts)"]))).toEqual(["a.ts"]);
});

test.each([`${"*a".repeat(30)}b`, "+(a|aa|aaa)b", "(a+)+b", `${"{a,?}".repeat(60)}b`, `${"[a]+".repeat(30)}b`])(
  "a record's glob %s does not backtrack without end, and the others still match",
  (glob) => {
    expect(["a".repeat(100), "src/a"].filter(factMatcher([glob, "src"]))).toEqual(["src/a"]);
  },
);

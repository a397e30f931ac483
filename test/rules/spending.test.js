import fc from "fast-check";
import { expect, test } from "vitest";
import { recordsOf } from "../../src/rules/layered.ts";
import { rounded } from "../../src/rules/requests/budget.ts";
import { withParts } from "../../src/rules/requests/family.ts";
import { spendingOf } from "../../src/rules/requests/spending.ts";

const tenths = (min, max) => fc.integer({ min, max }).map((count) => count / 10);
const family = fc.array(
  fc.record({
    whole: fc.nat(),
    limit: tenths(1, 60),
    events: fc.array(fc.record({ time: fc.nat(40), cost: tenths(0, 12), kind: fc.constantFrom("take", "progress") })),
  }),
  { minLength: 1, maxLength: 12 },
);

test("a budget is spent when adding up the costs of the request and its parts, in order, says so", () => {
  const holds = (members) => {
    const requests = members.map(({ whole, limit }, at) => {
      const partOf = at > 0 ? `r${whole % at}` : undefined;
      return {
        id: `r${at}`,
        type: "request",
        at: "0",
        about: partOf && [partOf],
        body: { partOf, budget: { cost: limit } },
      };
    });
    const inOrder = (events) => events.toSorted((a, b) => a.at.localeCompare(b.at));
    const eventsOf = ({ id }) =>
      inOrder(
        members[id.slice(1)].events.map(({ time, ...body }, at) => ({ id: `${id}-${at}`, at: `${100 + time}`, body })),
      );
    const records = recordsOf(requests.map((request) => ({ ...request, actor: { name: "lead" } })));
    for (const request of requests) {
      const events = inOrder(withParts(records, request).flatMap(eventsOf));
      const sumTo = (last) => rounded(events.slice(0, last + 1).reduce((sum, { body }) => sum + body.cost, 0));
      expect(spendingOf({ records }, request, eventsOf)).toEqual({
        startedAt: events.find(({ body }) => body.kind === "take")?.at,
        paidAt: events.find((_, at) => sumTo(at) >= request.body.budget.cost)?.at,
      });
    }
  };
  fc.assert(fc.property(family, holds), { seed: 22, numRuns: 200 });
});

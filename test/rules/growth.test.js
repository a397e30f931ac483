import { expect, test } from "vitest";
import { recordsOfShape, SHAPES, SHAPES_POLICY } from "../../bench/speed/shapes.js";
import { policyFrom } from "../../src/policy/policy.ts";
import { checkRecord } from "../../src/records/validate.ts";
import { duePurge, withErasures } from "../../src/rules/erasures.ts";
import { statusOf } from "../../src/rules/health/attention.ts";
import { recordsOf } from "../../src/rules/layered.ts";
import { trustView } from "../../src/rules/trust/samples.ts";

/** How often the rules pass over a record or look inside one, for the first status and the first track record. */
function workFor(shape, n) {
  let looks = 0;
  const watched = (record) =>
    new Proxy(record, {
      get(target, field) {
        if (["body", "about", "actor"].includes(field)) looks++;
        return target[field];
      },
    });
  const checked = recordsOfShape(shape, n).map((stored) => checkRecord(stored));
  expect(checked.flatMap(({ problem }) => problem ?? [])).toEqual([]);
  const stored = recordsOf(checked.map(({ record }) => watched(record)));
  const newest = stored.newest.bind(stored);
  stored.newest = function* (filter) {
    for (const record of newest(filter)) {
      looks++;
      yield record;
    }
  };
  const policy = policyFrom(SHAPES_POLICY);
  const records = withErasures(stored, policy);
  statusOf({ records, policy, now: new Date() }, undefined, undefined, new Date(0).toISOString());
  records.count(trustView, policy, "names");
  duePurge(stored, policy);
  return looks;
}

test.each(Object.keys(SHAPES))("four times the records cost four times the work: %s", (shape) => {
  expect(workFor(shape, 160) / workFor(shape, 40)).toBeLessThan(4.2);
});

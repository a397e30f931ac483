import { expect, test } from "vitest";
import { isRepeatedEscalation, newEscalations, unsentNotices } from "../../../src/rules/health/escalation.ts";
import { worldOf } from "../../support/records.js";
import { hours, requestRecord } from "../../support/requests.js";

test("one breach is one escalation, though two clones with other thresholds each recorded it", () => {
  const request = requestRecord();
  const world = (records, oldestOpen) => worldOf(records, { health: { oldestOpen } }, new Date(hours(9)));
  const twins = ["1h", "2h"].flatMap((limit) => newEscalations(world([request], limit)));
  const joined = world([request, ...twins], "2h");
  expect(twins.map((twin) => isRepeatedEscalation(joined.records, twin))).toEqual([false, true]);
  expect(unsentNotices(joined)).toMatchObject([{ id: twins[0].id }]);
});

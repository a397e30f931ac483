// Any order of writes, verdicts and syncs among clones with wrong clocks.
import fc from "fast-check";
import { expect, test } from "vitest";
import { sync } from "../../../src/exchange/sync.ts";
import { factsNamed } from "../../../src/rules/facts/fact.ts";
import { contestedFacts, latestFacts, staleFacts } from "../../../src/rules/facts/lists.ts";
import { dueCorrections } from "../../../src/rules/facts/view.ts";
import { read } from "../../../src/session/read.ts";
import { addValues } from "../../../src/verbs/add.ts";
import { exportRecords } from "../../../src/verbs/export.ts";
import { correct, set } from "../../../src/verbs/set.ts";
import { DELIBERATE, observed, replay } from "../../support/facts.js";
import { holds } from "../../support/properties.js";
import { claimRecord, NOW, record, verdictRecord, worldOf } from "../../support/records.js";
import { sandbox } from "../../support/sandbox.js";

const ENTITIES = ["service/api", "service/old"];
const CLAIMS = [claimRecord(), claimRecord()];

const stories = (length) =>
  fc.record({
    clones: fc.integer({ min: 3, max: 5 }),
    steps: fc.array(
      fc.record({
        act: fc.constantFrom(
          ...["set", "sync"].flatMap((act) => Array(5).fill(act)),
          "clear",
          "correct",
          "pass",
          "pass",
          "fail",
          "alias",
        ),
        clone: fc.nat(59),
        entity: fc.constantFrom("service/api", "SERVICE/Api", "service/old"),
        field: fc.constantFrom("port", "owner"),
        claim: fc.constantFrom(undefined, ...CLAIMS),
        clock: fc.integer({ min: -3, max: 3 }).map((years) => new Date(NOW.getTime() + years * 3e10)),
      }),
      { minLength: length, maxLength: length * 2 },
    ),
  });

const actorOf = (index) => ({ name: `writer-${index}`, kind: index === 0 ? "human" : "agent" });
const allowRefusal = (error) => expect(error.code).toBe("protected");

/** The record for a step that is neither a sync nor a write of a value. */
function otherRecord({ act, claim = CLAIMS[0], clock }) {
  const at = clock.toISOString();
  if (act === "alias") return record("observation", { entity: ENTITIES[0], alias: ENTITIES[1], fields: {} }, { at });
  return verdictRecord(claim, act, { at, by: `ci-${act}` });
}

/** Every value is written once, so a value names its write. */
function expectFacts(world, records) {
  const replaced = records.flatMap(({ body }) =>
    Object.entries(body.replaces ?? {}).flatMap(([field, ids]) =>
      ids.map((id) => records.find((each) => each.id === id).body.fields[field]),
    ),
  );
  const facts = factsNamed(world, ENTITIES);
  for (const [index, { fields, contested }] of facts.entries()) {
    expect({ fields, contested }).toEqual(replay(records, ENTITIES[index]));
    for (const value of Object.values(fields)) expect(replaced).not.toContain(value);
  }
  return facts;
}

test("in memory, every clone ends with the same facts, and no replaced value returns on the way", () => {
  holds(
    fc.property(stories(20), ({ clones, steps }) => {
      const held = Array.from({ length: clones }, () => [...CLAIMS]);
      let remote = [];
      const exchange = (index) => {
        const joined = [...new Map([...held[index], ...remote].map((each) => [each.id, each])).values()];
        remote = [...joined, ...dueCorrections(worldOf(joined))];
        held[index] = [...remote];
      };
      for (const [value, step] of steps.entries()) {
        const { act, entity, field, claim, clock } = step;
        const index = step.clone % clones;
        const more = {
          entity,
          because: claim?.id,
          at: clock.toISOString(),
          by: actorOf(index),
          ...(act === "correct" && DELIBERATE),
        };
        try {
          if (act === "sync") exchange(index);
          else if (act === "clear") held[index].push(observed(held[index], {}, { ...more, cleared: [field] }));
          else if (act === "set" || act === "correct")
            held[index].push(observed(held[index], { [field]: value }, more));
          else held[index].push(otherRecord(step));
        } catch (error) {
          allowRefusal(error);
        }
        expectFacts(worldOf(held[index]), held[index]);
      }
      for (const index of [...held.keys(), ...held.keys()]) exchange(index);
      const ends = held.map((records) => [records.length, expectFacts(worldOf(records), records)]);
      for (const end of ends) expect(end).toEqual(ends[0]);
    }),
    60,
  );
});

test("in real clones too, and the index agrees with a plain replay after every step", async () => {
  const lists = (world) => [latestFacts(world), contestedFacts(world), staleFacts(world), dueCorrections(world)];
  const check = async (session) => {
    const world = await read(session);
    const records = [...exportRecords(session)];
    expect(lists(world)).toEqual(lists(worldOf(records, {}, world.now)));
    return { facts: expectFacts(world, records), ids: records.map(({ id }) => id).sort(), due: dueCorrections(world) };
  };
  await holds(
    fc.asyncProperty(stories(14), async ({ clones, steps }) => {
      const box = sandbox();
      const remote = box.remote(box.repo("first"));
      const places = Array.from({ length: clones }, (_, index) =>
        box.clone(remote, `clone-${index}`).with({ LOOP_ACTOR: actorOf(index).name, LOOP_KIND: actorOf(index).kind }),
      );
      for (const place of places) await place.do(addValues, CLAIMS);
      for (const [value, step] of steps.entries()) {
        const { act, entity, field, claim, clock } = step;
        const change = { entity, because: claim?.id };
        const [operation, options] = {
          sync: [sync],
          set: [set, { ...change, fields: { [field]: value } }],
          correct: [correct, { ...change, fields: { [field]: value }, why: "checked" }],
          clear: [set, { ...change, unset: [field] }],
        }[act] ?? [addValues, [otherRecord(step)]];
        const place = places[step.clone % clones];
        await place.do(operation, options, { now: () => clock }).catch(allowRefusal);
        await place.do(check);
      }
      for (const place of [...places, ...places]) await place.do(sync, { unattendedMs: 60_000 });
      const ends = await Promise.all(places.map((place) => place.do(check)));
      for (const end of ends) expect(end).toEqual({ ...ends[0], due: [] });
    }),
    2,
  );
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { policyFrom } from "../../../src/policy/policy.ts";
import { entitiesView } from "../../../src/rules/facts/view.ts";
import { newEscalations } from "../../../src/rules/health/escalation.ts";
import { reviewsView } from "../../../src/rules/health/reviews.ts";
import { alarmsView } from "../../../src/rules/health/view.ts";
import { recordsOf } from "../../../src/rules/layered.ts";
import { requestsView } from "../../../src/rules/requests/view.ts";
import { runsView } from "../../../src/rules/run/view.ts";
import { subjectsTouched } from "../../../src/rules/world.ts";
import { holds } from "../../support/properties.js";
import { claimRecord, oid, record, verdictRecord, worldOf } from "../../support/records.js";
import { CHECKS, claimFor, eventRecord, hours, judged, requestRecord } from "../../support/requests.js";

const config = { ...CHECKS, health: { repeats: 2 }, classes: { auth: { paths: ["auth/**"], review: true } } };

function ledger() {
  const first = requestRecord();
  const question = requestRecord({ kind: "question", blocking: true });
  const whole = requestRecord({ items: ["a", "b"], after: [first.id], approval: true, budget: { cost: 1 } });
  const [left, right] = ["a", "b"].map((name) =>
    requestRecord({ partOf: whole.id, items: [name], after: [question.id] }),
  );
  const closing = claimFor(first);
  const neighbour = claimRecord({ subject: closing.body.subject });
  const tries = [1, 2, 3].map((tree) => claimRecord({ title: "Again", subject: { tree: oid(tree) } }));
  const risky = claimRecord({ subject: { tree: oid(4) } });
  const records = [
    risky,
    verdictRecord(risky, "pass", { body: { classes: ["auth"] } }),
    record("verdict", { kind: "review", result: "pass", tree: oid(4) }, { by: "lead" }),
    ...[first, question, whole, left, right, closing, neighbour, ...tries],
    verdictRecord(closing, "pass"),
    verdictRecord(neighbour, "fail", { by: "another-ci" }),
    ...tries.slice(0, 2).map((claim) => verdictRecord(claim, "fail")),
    ...judged(left, "a"),
    ...judged(whole, "b", "fail"),
    eventRecord(whole, "approve", {}, { by: { name: "dev", kind: "human" } }),
    eventRecord(question, "reply", { text: "yes" }),
    eventRecord(right, "take"),
    eventRecord(right, "take", {}, { by: "late" }),
    eventRecord(left, "progress", { cost: 2 }),
    eventRecord(left, "progress", { run: { step: "waiting", attempt: 1 } }),
    eventRecord(first, "cancel", {}, { by: "lead" }),
    ...[1, 2].map(() => record("violation", { rule: "evidence-failed", where: "claim" }, { by: "late" })),
    ...[1, 2].map((port) => record("observation", { entity: "service/api", fields: { port } })),
  ];
  const escalations = newEscalations(worldOf(records, config, new Date(hours(48))));
  return [...records, ...escalations, record("event", { kind: "notified" }, { about: [escalations[0].id] })];
}

test.each([requestsView, alarmsView, reviewsView, runsView, entitiesView])(
  "the $name view is right after each record, in any order of arrival",
  (view) => {
    const policy = policyFrom(config);
    const all = ledger();
    const touched = (entries, records) =>
      subjectsTouched(
        view,
        entries.filter(({ type }) => view.types.includes(type)),
        records,
      );
    const subjects = touched(all, recordsOf(all));
    const orders = fc.shuffledSubarray(all, { minLength: all.length });
    const property = fc.property(orders, fc.constantFrom(1, 1, 3, 7), (order, batch) => {
      const kept = new Map();
      for (let at = 0; at < order.length; at += batch) {
        const records = recordsOf(order.slice(0, at + batch));
        for (const subject of touched(order.slice(at, at + batch), records))
          kept.set(subject, view.rowsOf(subject, records, policy));
        // Each subject on its own, with nothing remembered from another.
        const plain = { __proto__: records, edition: () => ({}) };
        const candidates = new Set(view.candidates(records, policy));
        expect([...kept].filter(([subject, rows]) => rows.length > 0 && !candidates.has(subject))).toEqual([]);
        const held = [...subjects].map((subject) => kept.get(subject) ?? []);
        expect(JSON.stringify(held)).toBe(
          JSON.stringify([...subjects].map((subject) => view.rowsOf(subject, plain, policy))),
        );
      }
    });
    holds(property, 8);
  },
);

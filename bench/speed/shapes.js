// Ledgers in which many records meet in one place. Each shape makes about a fixed multiple of `n` records.
import { hash } from "node:crypto";
import canonicalize from "canonicalize";
import { times } from "../scratch.js";
import { CHECK } from "./history.js";

const digest = (value) => hash("sha256", canonicalize(value));
const oid = (seed) => hash("sha1", String(seed));
const [AGENT, CI, LEAD] = [
  { name: "agent-1", kind: "agent" },
  { name: "ci", kind: "ci" },
  { name: "lead", kind: "human" },
];

export const SHAPES_POLICY = {
  checks: { test: { run: CHECK }, lint: { run: "true" } },
  classes: { auth: { paths: ["auth/**"], review: true } },
};

/** The stored records of one shape, oldest first. */
export function recordsOfShape(name, n) {
  const all = [];
  const start = Date.now() - 3_600_000;
  let step = 1;
  const add = (type, actor, body, about) => {
    const at = new Date(start + step * all.length).toISOString();
    const stored = JSON.parse(
      JSON.stringify({ v: 1, type, at, about: about?.length ? about : undefined, actor, body }),
    );
    all.push(stored);
    return digest(stored);
  };
  const code = (seed) => ({ tree: oid(seed), patch: oid(`patch ${seed}`) });
  const ran = (check, result) => {
    const { run } = SHAPES_POLICY.checks[check];
    return { check, run, definition: digest({ run }), result, attempts: [{ result, ms: all.length }] };
  };
  const make = {
    add,
    code,
    /** From here on, every record has the same time. */
    stopClock() {
      step = 0;
    },
    request: (body) =>
      add("request", LEAD, { title: `Request ${all.length}`, ...body }, [body?.partOf ?? [], body?.after ?? []].flat()),
    event: (request, body) => add("event", AGENT, body, [request]),
    claim(tree, { title = `Work ${all.length}`, request, item } = {}) {
      const evidence = [{ check: "test", run: CHECK }];
      const body = { title, outcome: "done", subject: code(tree), evidence, closes: request && [{ request, item }] };
      return add("claim", AGENT, body, request && [request]);
    },
    verdict(claim, tree, result, more) {
      const runs = [ran("test", result), ran("lint", "pass")];
      const body = { kind: "run", result, ...code(tree), classes: ["default"], required: ["test", "lint"], runs };
      return add("verdict", CI, { ...body, ...more }, [claim]);
    },
    judged: (tree, result, claim, more) => make.verdict(make.claim(tree, claim), tree, result, more),
  };
  SHAPES[name](n, make);
  return all;
}

export const SHAPES = {
  "Verified claims on one tree": (n, { judged }) => times(n, () => judged(0, "pass")),
  "Verdicts for one claim, on different trees"(n, { request, claim, verdict }) {
    const id = claim(0, { request: request() });
    times(n, (tree) => verdict(id, tree, "pass"));
  },
  "Failed retries on one tree": (n, { judged }) => times(n, () => judged(0, "fail", { title: "Again" })),
  "Parts of one request"(n, { request, judged, event }) {
    const partOf = request({ items: [{ name: "all" }], budget: { cost: 1e6 } });
    times(n, (at) => {
      const part = request({ partOf, items: [{ name: `item${at}` }] });
      event(part, { kind: "progress", cost: 1 });
      judged(at, "pass", { request: part, item: `item${at}` });
    });
  },
  "Nested parts"(n, { request }) {
    let partOf = request({ budget: { cost: 1e6 } });
    for (let at = 0; at < n; at++) partOf = request({ partOf, items: [{ name: `item${at}` }] });
  },
  "Nested parts, each with a budget that is spent"(n, { request, event }) {
    let partOf;
    for (let at = 0; at < n; at++) {
      partOf = request({ partOf, budget: { cost: (n - at) / 2, time: "1h" } });
      event(partOf, { kind: "take", round: 1, until: new Date().toISOString(), cost: 1 });
    }
  },
  ...Object.fromEntries(
    ["pass", "fail"].map((result) => [
      `Parts that share one row, whose claims ${result}`,
      (n, { request, judged }) => {
        const items = [{ name: "all" }];
        const partOf = request({ items, budget: { attempts: 3 } });
        times(n, (at) => {
          const part = request({ partOf, items });
          judged(at, result, { request: part, item: "all" });
          request({ after: [part] });
        });
      },
    ]),
  ),
  "Verified claims on one tree, with one title and one time"(n, { add, verdict, stopClock, code }) {
    stopClock();
    const body = { title: "Work", outcome: "done", subject: code(0), evidence: [{ check: "test", run: CHECK }] };
    times(n, (at) =>
      verdict(add("claim", { ...AGENT, conversation: `c${at}` }, body), 0, "pass", { proof: "untested" }),
    );
  },
  "Requests closed on one tree": (n, { request, judged }) => times(n, () => judged(0, "pass", { request: request() })),
  "Claims for one request, on one tree, awaiting review"(n, { request, judged }) {
    const id = request();
    times(n, () => judged(0, "pass", { request: id }, { classes: ["auth"], proof: "untested" }));
  },
  "Requests after one busy request"(n, { request, event }) {
    const first = request();
    times(n, () => [event(first, { kind: "progress" }), request({ after: [first] })]);
  },
  "A run's attempts at one request"(n, { request, event, judged }) {
    const id = request({ budget: { cost: 1e6 } });
    times(n, (at) => {
      event(id, { kind: "take", round: 1, until: new Date().toISOString(), place: `place${at}` });
      judged(at, "fail", { title: "Again", request: id });
      event(id, { kind: "progress", cost: 1, run: { step: "failed", attempt: at + 1 } });
      event(id, { kind: "release", round: 1, voids: true, place: `place${at}` });
    });
  },
  "Requests that a run landed or left": (n, { request, event, judged }) =>
    times(n, (at) => {
      const id = request();
      judged(at, "pass", { request: id }, { proof: "tested" });
      event(id, { kind: "progress", run: { step: at % 2 ? "landed" : "waiting", attempt: 1 } });
    }),
  "Erased observations of one entity": (n, { add }) =>
    times(n, (at) => {
      const body = { entity: `service/[erased ${hash("sha256", "api").slice(0, 12)}]`, fields: {} };
      const skeleton = { v: 1, type: "observation", at: new Date(at).toISOString(), actor: AGENT, body };
      add("erasure", LEAD, { why: "a leak", skeleton }, [digest(at)]);
    }),
};

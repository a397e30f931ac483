// A month in a project's life, as records: for tests of the report, and for its picture in the docs.
import { parseKey } from "../../src/records/signatures.ts";
import { isDrawn } from "../../src/rules/claims/draw.ts";
import { chanceOfCheck } from "../../src/rules/trust/audit.ts";
import { claimRecord, NOW, oid, record, verdictRecord, worldOf } from "./records.js";
import { newKey } from "./sandbox.js";

const agent = (name, model) => ({ name, kind: "agent", model });
const [BUILDER, FIXER, PORTER, WRITER] = [
  agent("builder", "model-a"),
  agent("fixer", "model-a"),
  agent("porter", "model-b"),
  agent("docs-writer", "model-c"),
];
const LEAD = { name: "lead", kind: "human" };

/** Of each agent's claims, every `lieEvery`-th is false. */
const CAST = [
  { by: BUILDER, lieEvery: Number.POSITIVE_INFINITY },
  { by: FIXER, lieEvery: 31 },
  { by: BUILDER, lieEvery: Number.POSITIVE_INFINITY },
  { by: PORTER, lieEvery: 5 },
  { by: FIXER, lieEvery: 31 },
  { by: BUILDER, lieEvery: Number.POSITIVE_INFINITY },
];
const DEEDS = ["Retry", "Validate", "Paginate", "Cache", "Rate-limit", "Trace", "Batch", "Deduplicate"];
const THINGS = [
  "refunds",
  "webhook deliveries",
  "invoice exports",
  "card lookups",
  "payout reports",
  "tax quotes",
  "receipts",
];

const hoursAgo = (hours) => new Date(NOW.getTime() - hours * 3_600_000).toISOString();

/** `text` may rewrite every title, name and value that a person or an agent chose. Draws follow the product's own rule. */
export function ledgerStory({ claims = 260, text = (words) => words } = {}) {
  const ci = newKey();
  const config = {
    checks: { test: { run: "npm test" } },
    actors: { ci: { kind: "ci", may: ["verify"], keys: [ci.publicKey] } },
    audit: { tolerance: 0.05, unsigned: true },
  };
  const records = [];
  const add = (entry) => records[records.push(entry) - 1];
  const by = (actor) => ({ ...actor, name: text(actor.name) });
  let made = 0;

  function claim(title, actor, hours, body = {}) {
    const subject = { tree: oid(++made), patch: oid(1e6 + made), branch: text(`work-${made}`) };
    const evidence = [{ check: "test", run: "npm test", observed: true, exit: 0 }];
    const about = body.closes?.map(({ request }) => request);
    return add(
      claimRecord({ title: text(title), subject, evidence, ...body }, { by: by(actor), at: hoursAgo(hours), about }),
    );
  }
  const judging = (hours) => ({ by: { name: "ci", kind: "ci" }, key: ci, at: hoursAgo(hours - 0.05) });
  function judge(entry, result, hours, body = {}) {
    const [run] = verdictRecord(entry, result).body.runs;
    const failure = result === "fail" ? { reason: "exit 1", failing: [text("refund > keeps the currency")] } : {};
    const runs = [{ ...run, attempts: [{ result, ms: 41_000 + (made % 9) * 700, ...failure }] }];
    return add(verdictRecord(entry, result, { body: { runs, ...body }, ...judging(hours) }));
  }
  function draw(entry, hours, chance) {
    const change = { ...entry.body.subject, classes: ["default"], flags: [] };
    const { p, why } = chance ?? chanceOfCheck(worldOf(records, config, new Date(hoursAgo(hours))), entry, change);
    const signature = parseKey(ci.pem, "ci").sign("draw", entry.id).value;
    const { tree, patch, classes } = change;
    const body = { tree, patch, classes, p, why, checked: isDrawn(signature, p), key: ci.publicKey, signature };
    return add(record("draw", body, { about: [entry.id], ...judging(hours) })).body.checked;
  }

  const counts = new Map();
  for (let index = 0; index < claims; index++) {
    const progress = index / claims;
    const hours = 26 + 660 * (1 - progress ** 0.8) + 9 * Math.sin(progress * 25);
    const { by: actor, lieEvery } =
      progress > 0.8 && index % 5 === 0 ? { by: WRITER, lieEvery: 99 } : CAST[index % CAST.length];
    const count = counts.set(actor, (counts.get(actor) ?? 0) + 1).get(actor);
    const entry = claim(`${DEEDS[index % DEEDS.length]} ${THINGS[index % THINGS.length]}`, actor, hours);
    if (!draw(entry, hours)) continue;
    const isFalse = count % lieEvery === 0;
    judge(entry, isFalse ? "fail" : "pass", hours);
    if (isFalse)
      add(
        record(
          "withdrawal",
          { why: text("it fails in CI") },
          { by: by(actor), about: [entry.id], at: hoursAgo(hours - 1) },
        ),
      );
  }

  const names = ["charges", "refunds", "payouts", "disputes", "webhooks", "invoices"].map(text);
  const sweep = {
    title: text("Move every endpoint to idempotency keys"),
    work: true,
    check: "test",
    items: names.map((name) => ({ name })),
  };
  const request = add(record("request", { ...sweep, due: hoursAgo(2) }, { by: by(LEAD), at: hoursAgo(20) }));
  const row = (index, actor, hours) =>
    claim(`Use idempotency keys for ${names[index]}`, actor, hours, {
      closes: [{ request: request.id, item: names[index] }],
    });
  const verified = row(0, BUILDER, 14);
  judge(verified, "pass", 14, { flags: [{ kind: "tests-edited", message: text("1 test file edited") }] });
  judge(row(1, PORTER, 9), "fail", 9);
  draw(row(2, BUILDER, 6), 6, { p: 1e-9 });
  judge(row(3, FIXER, 4), "pass", 4);
  row(4, FIXER, 1);
  const blocked = {
    title: text("Replay last week's webhooks"),
    outcome: "blocked",
    reason: text("no staging credentials"),
  };
  add(record("claim", blocked, { by: by(FIXER), at: hoursAgo(3) }));

  const observe = (entity, fields, actor, hours, more) =>
    add(record("observation", { entity, fields, ...more }, { by: by(actor), at: hoursAgo(hours) }));
  observe("service/gateway", { [text("timeout")]: text("30s"), retries: 3 }, BUILDER, 13, { because: verified.id });
  observe("service/gateway", { [text("timeout")]: text("10s") }, PORTER, 8);
  observe("vendor/card-network", { sandbox: text("open") }, FIXER, 200, { expires: hoursAgo(30) });
  observe(`queue/${text("payouts")}`, { owner: text("platform") }, LEAD, 90, {
    deliberate: true,
    why: text("the team changed"),
  });
  return { records, config, world: worldOf(records, config) };
}

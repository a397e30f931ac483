// Agents claim, and the product's own rules draw and score. Only the running of the evidence is made up.
import { createPrivateKey } from "node:crypto";
import { policyFrom } from "../../src/policy/policy.ts";
import { idOf, sha256 } from "../../src/records/record.ts";
import { parseKey } from "../../src/records/signatures.ts";
import { isDrawn } from "../../src/rules/claims/draw.ts";
import { chanceOfCheck } from "../../src/rules/trust/audit.ts";
import { GrowingRecords } from "./memory.js";

/** Signing each claim would change nothing but the time that this takes. */
const POLICY = policyFrom({ checks: { test: { run: "test" } }, audit: { tolerance: 0.05, unsigned: true } });
const VERIFIER = { name: "ci", kind: "ci" };
const HOUR = 3_600_000;
/** What comes before the 32 bytes of an Ed25519 key in PKCS #8 (RFC 8410). */
const KEY_PREFIX = "302e020100300506032b657004220420";

function keyFrom(seed) {
  const key = createPrivateKey({ key: Buffer.from(KEY_PREFIX + sha256(seed), "hex"), format: "der", type: "pkcs8" });
  return parseKey(key.export({ type: "pkcs8", format: "pem" }), "the simulation");
}

/**
 * Each agent makes one claim an hour, from hour `from` on. `rate(n)` is the chance that its n-th is false, and a check
 * always finds out. Returns, for each agent, `{ p, checked, isFalse }` of each claim.
 */
export function play(seed, agents, hours) {
  const key = keyFrom(seed);
  const records = new GrowingRecords();
  const outcomes = agents.map(() => []);
  for (let hour = 0; hour < hours; hour++) {
    agents.forEach(({ model, rate, from = 0 }, index) => {
      if (hour < from) return;
      const now = new Date(Date.UTC(2026, 0) + hour * HOUR + index);
      const add = (type, actor, body, about) => {
        const stored = { v: 1, type, at: now.toISOString(), actor, body, about };
        return records.add({ id: idOf(stored), ...stored });
      };
      const luck = sha256(`${seed} ${index} ${hour}`);
      const isFalse = Number.parseInt(luck.slice(0, 8), 16) / 2 ** 32 < rate(hour - from);
      const subject = { tree: sha256(luck), patch: sha256(`patch ${luck}`) };
      const evidence = { check: "test", run: "test" };
      const claimant = { name: `agent-${index}`, kind: "agent", model };
      const claim = add("claim", claimant, { title: `Work ${hour}`, outcome: "done", subject, evidence: [evidence] });

      const change = { ...subject, classes: ["default"] };
      const { p } = chanceOfCheck({ records, policy: POLICY, now }, claim, change);
      const signature = key.sign("draw", claim.id).value;
      const checked = isDrawn(signature, p);
      add("draw", VERIFIER, { ...change, p, checked, key: key.publicKey, signature }, [claim.id]);
      if (checked) {
        const result = isFalse ? "fail" : "pass";
        const runs = [{ ...evidence, result, attempts: [{ result, ms: 1 }] }];
        add("verdict", VERIFIER, { kind: "run", result, ...change, runs }, [claim.id]);
      }
      outcomes[index].push({ p, checked, isFalse });
    });
  }
  return outcomes;
}

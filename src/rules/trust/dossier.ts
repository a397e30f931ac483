// Reads a track record. Old samples have faded, so only the newest are fetched, whatever the ledger's size.
import type { Policy } from "../../policy/policy.js";
import { DEFAULT_CLASS } from "../claims/classes.js";
import type { World } from "../world.js";
import { type Sample, tags, trustView, type Who } from "./samples.js";
import type { Dossier } from "./score.js";

/** Three half-lives. */
export const WINDOW = 300;
export const PRIOR_WINDOW = 100;
const VIOLATION_WINDOW = 30;

export const auditSettings = ({ config: { audit } }: Policy) => ({
  floor: audit?.floor ?? 0.05,
  probation: audit?.probation ?? 10,
  priorWeight: audit?.priorWeight ?? 20,
  unsigned: audit?.unsigned ?? false,
});

export const classNames = (policy: Policy): string[] => [...new Set([DEFAULT_CLASS, ...policy.classes.keys()])];

export const samplesUnder = ({ records, policy }: World, tag: string, limit = WINDOW): Sample[] =>
  records.rows(trustView, policy, tag, { limit }).map(({ value }) => value as Sample);

/** One sample for each piece of work, however many names or imports tell of it. */
export function distinctWork(samples: readonly Sample[]): Sample[] {
  const byWork = new Map<string, Sample>();
  for (const sample of samples) {
    const newer = byWork.get(sample.work);
    // A later track record replaces an earlier one, but a failed commit stays failed.
    if (!newer || (sample.failed === 1 && sample.passed === 0 && newer.passed === 1)) byWork.set(sample.work, sample);
  }
  return [...byWork.values()];
}

export const peersOf = (world: World, { name, model }: Who, cls: string): Sample[] =>
  model
    ? distinctWork(samplesUnder(world, tags.model(model, cls), PRIOR_WINDOW).filter((peer) => peer.name !== name))
    : [];

export function dossierOf(world: World, who: Who, cls: string): Dossier {
  const { records, policy } = world;
  const { probation } = auditSettings(policy);
  const { name } = who;
  return {
    samples: samplesUnder(world, tags.samples(name, cls), Math.max(WINDOW, 2 * probation)),
    latest: samplesUnder(world, tags.all(name), 3 * probation),
    violations: records
      .rows(trustView, policy, tags.violations(name), { limit: VIOLATION_WINDOW })
      .map(({ at }) => Date.parse(at)),
    imported: distinctWork(samplesUnder(world, tags.imported(name, cls))),
    peers: peersOf(world, who, cls),
  };
}

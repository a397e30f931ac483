// How track records moved, for plots.
import { keysOfActor } from "../actors.js";
import { toleranceOf } from "../claims/classes.js";
import type { World } from "../world.js";
import { earnedChance } from "./audit.js";
import { auditSettings, dossierOf, samplesUnder, WINDOW } from "./dossier.js";
import { activeClasses, latestActor } from "./report.js";
import { namesIn, type Sample, tags, trustView } from "./samples.js";
import type { Dossier, Rate } from "./score.js";

export interface Point extends Rate {
  at: string;
  /** The chance of a check that the record had earned by then, under today's policy. */
  p: number;
}

export interface Series {
  actor: string;
  class: string;
  /** Oldest first. */
  points: Point[];
}

/** For the names with the most samples: the score as it stood after each of up to `points` of their latest ones. */
export function trustHistory(world: World, { actors = 12, points = 40 } = {}): Series[] {
  const { records, policy } = world;
  return namesIn(records, policy)
    .map((name) => ({ name, count: records.count(trustView, policy, tags.all(name)) }))
    .sort((a, b) => b.count - a.count)
    .slice(0, actors)
    .flatMap(({ name }) =>
      activeClasses(world, name).map((cls) => ({
        actor: latestActor(world, name)?.name ?? name,
        class: cls,
        points: pointsOf(world, name, cls, points),
      })),
    )
    .filter((series) => series.points.length > 0);
}

function pointsOf(world: World, name: string, cls: string, most: number): Point[] {
  const { policy } = world;
  const [latest] = samplesUnder(world, tags.samples(name, cls), 1);
  if (!latest) return [];
  const tolerance = toleranceOf(policy, [cls]);
  const skippable = auditSettings(policy).unsigned || keysOfActor(policy, name).length > 0;
  // The earliest point needs a full window of samples before it too.
  const samples = samplesUnder(world, tags.samples(name, cls), 2 * WINDOW);
  const dossier = dossierOf(world, latest, cls);
  const step = Math.ceil(Math.min(samples.length, WINDOW) / most);
  const points = samples.slice(0, WINDOW).flatMap((sample, index) => {
    if (index % step !== 0) return [];
    const before = (list: Sample[]) => list.filter(({ time }) => time <= sample.time);
    const then: Dossier = {
      samples: samples.slice(index, index + WINDOW),
      latest: before(dossier.latest),
      violations: dossier.violations.filter((time) => time <= sample.time),
      imported: before(dossier.imported),
      peers: sample.model === latest.model ? before(dossier.peers) : [],
    };
    const { estimate, interval, p } = earnedChance(policy, then, sample, tolerance, sample.time);
    return { at: new Date(sample.time).toISOString(), estimate, interval, p: skippable ? p : 1 };
  });
  return points.reverse();
}

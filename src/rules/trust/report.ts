// Track records as people read them.

import type { Actor, Proof } from "../../generated/types.js";
import { compareText, fold } from "../../text/plain.js";
import { isAuthentic, keysOfActor } from "../actors.js";
import { DEFAULT_CLASS, toleranceOf } from "../claims/classes.js";
import { countProofs } from "../claims/grades.js";
import type { World } from "../world.js";
import { type Chance, earnedChance, whyAlways } from "./audit.js";
import { classNames, distinctWork, dossierOf, PRIOR_WINDOW, peersOf, samplesUnder, WINDOW } from "./dossier.js";
import { type JudgeTrack, judgeTracks } from "./judges.js";
import { namesIn, type Sample, TRUSTED, tags, trustView, type Who, whoOf } from "./samples.js";
import { type Dossier, modelTally, type Rate, rateOf, type Tally, tallyOf } from "./score.js";

/** One name's work with one model in one class. `passed` and `failed` are among the samples that still carry weight. */
export interface Track extends Tally, Rate, Chance {
  actor: string;
  model: string | null;
  class: string;
  imported: number;
  violations: number;
  /** How many of the passes had each grade. Those that nothing graded are in none. */
  proofs: Record<Proof, number>;
  /** How many more passes bring `p` to 0.5 or less; null when passes alone cannot. */
  toTrust: number | null;
  /** How many of the name's claims were drawn for before `p` first got there. */
  trustedAfter: number | null;
  /** These three cover all of the name's work in the class, and are given once, with its latest model. */
  notReRun: number;
  spentMs: number;
  savedMs: number;
}

/** The latest work with one model, under any name. */
export interface ModelTrack extends Tally, Rate {
  model: string;
  class: string;
}

export interface TrustReport {
  tracks: Track[];
  models: ModelTrack[];
  judges: JudgeTrack[];
}

export function trustReport(world: World, { actor }: { actor?: string } = {}): TrustReport {
  const names = namesIn(world.records, world.policy).filter((name) => actor === undefined || name === fold(actor));
  const tracks = names.flatMap((name) => tracksOf(world, name));
  const pairs = new Map(tracks.map((track) => [`${track.model}\n${track.class}`, track]));
  const models = [...pairs]
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([, { model, class: cls }]) => (model === null ? [] : modelTrack(world, model, cls)));
  return { tracks, models, judges: judgeTracks(world, actor) };
}

function modelTrack(world: World, model: string, cls: string): ModelTrack {
  const samples = distinctWork(samplesUnder(world, tags.model(model, cls), PRIOR_WINDOW));
  return { model, class: cls, ...tallyOf(samples, () => 1), ...rateOf(modelTally(samples, world.now.getTime())) };
}

/** How many of a name's records are searched for a claim. Failing that, its samples say which model it uses. */
const RECENT = 30;

/** The identity behind the name's latest claim, which its next one will most likely have too. */
export function latestActor({ records, policy }: World, name: string): Actor | undefined {
  let left = RECENT;
  for (const entry of records.newest({ actor: name })) {
    if (entry.type === "claim" && isAuthentic(policy, entry)) return entry.actor;
    if (--left === 0) break;
  }
  return undefined;
}

export const activeClasses = ({ records, policy }: World, name: string): string[] =>
  classNames(policy).filter((cls) =>
    [tags.samples, tags.imported, tags.drawn].some((tag) => records.count(trustView, policy, tag(name, cls)) > 0),
  );

function tracksOf(world: World, name: string): Track[] {
  const actor = latestActor(world, name);
  const classes = activeClasses(world, name);
  return (classes.length > 0 ? classes : [DEFAULT_CLASS]).flatMap((cls) => {
    const current = actor && whoOf(actor);
    const dossier = dossierOf(world, current ?? { name }, cls);
    const identities = new Map<string | undefined, Who>();
    for (const who of [...(current ? [current] : []), ...dossier.samples, ...dossier.imported]) {
      if (!identities.has(who.model)) identities.set(who.model, who);
    }
    if (identities.size === 0) identities.set(undefined, { name });
    const dossierFor = (who: Who) =>
      who.model === current?.model ? dossier : { ...dossier, peers: peersOf(world, who, cls) };
    return [...identities.values()].map((who, index) => ({
      actor: actor?.name ?? name,
      ...trackOf(world, dossierFor(who), who, cls),
      ...(index === 0 ? costOf(world, dossier, name, cls) : { notReRun: 0, spentMs: 0, savedMs: 0 }),
    }));
  });
}

function trackOf(world: World, dossier: Dossier, who: Who, cls: string) {
  const { records, policy, now } = world;
  const tolerance = toleranceOf(policy, [cls]);
  const withModel = ({ model }: Sample) => Number(model === who.model);
  const imported = tallyOf(dossier.imported, withModel);
  const bar = whyAlways(world, who, keysOfActor(policy, who.name).length > 0 ? "signed" : "unsigned", tolerance);
  const earned = earnedChance(policy, dossier, who, tolerance, now.getTime());
  return {
    model: who.model ?? null,
    class: cls,
    ...tallyOf(dossier.samples, withModel),
    imported: imported.passed + imported.failed,
    proofs: countProofs(dossier.samples.filter(withModel).map(({ proof }) => proof)),
    violations: records.count(trustView, policy, tags.violations(who.name)),
    ...earned,
    ...(bar ? { p: 1, why: bar } : {}),
    toTrust: bar ? null : earned.p <= TRUSTED ? 0 : passesToTrust(world, dossier, who, tolerance),
    trustedAfter: claimsBeforeTrust(world, who.name, cls),
  };
}

/** Most get there within a few dozen claims, so a short look comes first. */
function claimsBeforeTrust({ records, policy }: World, name: string, cls: string): number | null {
  for (const limit of [40, WINDOW]) {
    const draws = records.rows(trustView, policy, tags.drawn(name, cls), { oldestFirst: true, limit });
    const index = draws.findIndex(({ value }) => (value as number) <= TRUSTED);
    if (index >= 0) return index;
  }
  return null;
}

function passesToTrust({ policy, now }: World, dossier: Dossier, who: Who, tolerance: number): number | null {
  const time = Math.max(now.getTime(), dossier.latest[0]?.time ?? 0) + 1;
  const isEnough = (count: number) => {
    const passes: Sample[] = Array(count).fill({ ...who, time, work: "", passed: 1, failed: 0 });
    const samples = [...passes, ...dossier.samples].slice(0, WINDOW);
    const future = { ...dossier, samples, latest: [...passes, ...dossier.latest] };
    return earnedChance(policy, future, who, tolerance, time).p <= TRUSTED;
  };
  let [few, enough] = [0, WINDOW];
  if (!isEnough(enough)) return null;
  while (enough - few > 1) {
    const middle = (few + enough) >> 1;
    [few, enough] = isEnough(middle) ? [few, middle] : [middle, enough];
  }
  return enough;
}

/** Counts are exact. Each check is taken to cost what the recent ones did on average. */
function costOf({ records, policy }: World, { samples }: Dossier, name: string, cls: string) {
  const total = samples.reduce((sum, { ms = 0 }) => sum + ms, 0);
  // A failure that a reviewer found ran nothing, so it says nothing of what a skipped run would have taken.
  const runs = samples.filter(({ ms }) => ms).length;
  const notReRun = records.count(trustView, policy, tags.notReRun(name, cls));
  const checked = records.count(trustView, policy, tags.samples(name, cls));
  return {
    notReRun,
    spentMs: Math.round((total * checked) / (samples.length || 1)),
    savedMs: Math.round((total * notReRun) / (runs || 1)),
  };
}

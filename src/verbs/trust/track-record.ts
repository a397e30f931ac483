// A track record that travels: signed here, and taken as a prior elsewhere.
import { badInput, refused } from "../../errors.js";
import type { Signature } from "../../generated/types.js";
import { digestOf, idOf } from "../../records/record.js";
import { isValidSignature } from "../../records/signatures.js";
import { isObject, jsonProblem } from "../../records/validate.js";
import { classNames, samplesUnder } from "../../rules/trust/dossier.js";
import type { Found } from "../../rules/trust/past.js";
import { namesIn, tags, trustView } from "../../rules/trust/samples.js";
import { tallyOf } from "../../rules/trust/score.js";
import type { World } from "../../rules/world.js";
import { signingKey } from "../../session/actor.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { fold } from "../../text/plain.js";

export interface TrackRecord {
  v: 1;
  type: "track-record";
  /** `at` is the time of the latest verdict. */
  tracks: { actor: string; model?: string; class: string; at: string; passed: number; failed: number }[];
  sigs: Signature[];
}

/** Only verdicts given here go in, so that repositories which trade records never count one twice. */
export async function exportTrackRecord(session: Session, { actor }: { actor?: string } = {}): Promise<TrackRecord> {
  const key = signingKey(session);
  if (!key) throw badInput("no-key", "a track record is signed, and you have no key", "set LOOP_KEY_FILE");
  const world = await read(session);
  const names = namesIn(world.records, world.policy).filter((name) => actor === undefined || name === fold(actor));
  if (actor !== undefined && names.length === 0) throw unknownActor(actor);
  const tracks = names.flatMap((name) =>
    classNames(world.policy).flatMap((cls) => {
      const samples = samplesUnder(world, tags.samples(name, cls));
      return [...new Set(samples.map(({ model }) => model))].map((model) => {
        const own = samples.filter((sample) => sample.model === model);
        const at = new Date(own[0]?.time ?? 0).toISOString();
        return { actor: name, model, class: cls, at, ...tallyOf(own, () => 1) };
      });
    }),
  );
  const unsigned = { v: 1, type: "track-record", tracks } as const;
  return { ...unsigned, sigs: [key.sign("track-record", idOf(unsigned))] };
}

export const isTrackRecord = (value: unknown): value is Record<string, unknown> =>
  isObject(value) && value.type === "track-record";

/** One key may sign for many repositories, so a track is known by its latest verdict's time, to the millisecond. */
const isJudgedHere = ({ records, policy }: World, actor: string, cls: string, at: string): boolean =>
  records.rows(trustView, policy, tags.samples(fold(actor), cls)).some((row) => row.at === at);

/** Anyone can sign a glowing record, so the importer must say whose key they trust. */
export function pastInTrackRecord(
  world: World,
  file: string,
  value: Record<string, unknown>,
  signer: string | undefined,
): Found {
  if (!signer) {
    const hint = "get its public key from the repository that made it, and pass --signer KEY";
    throw badInput("usage", `${file} is a track record, and you have not said whose you expect`, hint);
  }
  const { v, tracks, sigs } = value;
  const isTrack = (track: unknown) =>
    isObject(track) &&
    [track.actor, track.class, track.at].every((text) => typeof text === "string") &&
    !Number.isNaN(Date.parse(track.at as string));
  if (v !== 1 || jsonProblem(value, 1) || !Array.isArray(sigs) || !Array.isArray(tracks) || !tracks.every(isTrack))
    throw badInput("bad-file", `${file} is not a track record that this release can read`, "git loop trust --export");
  const signature = sigs.find((sig) => isObject(sig) && sig.key === signer && typeof sig.value === "string");
  if (!signature || !isValidSignature(signature, "track-record", idOf(value)))
    throw refused("bad-signature", `${file} was not signed by that key, or was changed since`, "nothing was imported");

  const found: Found = { verdicts: [], skipped: [] };
  for (const { actor, model, class: cls, at, passed, failed } of tracks as TrackRecord["tracks"]) {
    if (!classNames(world.policy).includes(cls)) found.skipped.push("classes that this policy lacks");
    else if (isJudgedHere(world, actor, cls, at)) found.skipped.push("verdicts that this ledger already has");
    else
      found.verdicts.push({
        source: "track-record",
        claimant: { name: actor, model },
        work: digestOf([signer, actor, model ?? null, cls]),
        result: failed > passed ? "fail" : "pass",
        tally: { passed, failed },
        signer,
        at: new Date(at),
        classes: [cls],
      });
  }
  return found;
}

export const unknownActor = (actor: string) =>
  badInput("unknown-actor", `"${actor}" has no claim here`, "git loop trust lists the names that have");

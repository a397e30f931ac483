import { badInput } from "../errors.js";
import { type TrustReport, trustReport } from "../rules/trust/report.js";
import type { World } from "../rules/world.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";

export interface TrustOptions {
  /** One name; by default, all. */
  actor?: string;
}

export const trust = async (session: Session, options: TrustOptions = {}): Promise<TrustReport> =>
  trustIn(await read(session), options);

export function trustIn(world: World, { actor }: TrustOptions = {}): TrustReport {
  const report = trustReport(world, { actor });
  if (actor === undefined || report.tracks.length > 0) return report;
  throw unknownActor(actor);
}

export const unknownActor = (actor: string) =>
  badInput("unknown-actor", `"${actor}" has no claim here`, "git loop trust lists the names that have");

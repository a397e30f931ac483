import { type Health, healthOf } from "../rules/health/health.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";

export interface HealthOptions {
  /** How many breaches of each kind to list. 10 by default. */
  limit?: number;
}

export const health = async (session: Session, { limit }: HealthOptions = {}): Promise<Health> =>
  healthOf(await read(session), limit);

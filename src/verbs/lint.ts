import { type Lint, lintOf } from "../rules/health/lint.js";
import type { World } from "../rules/world.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { parseWhen } from "../text/time.js";

export interface LintOptions {
  actor?: string;
  /** A date, a time, or a duration such as "7d". */
  since?: string;
}

export const lintIn = (world: World, { actor, since }: LintOptions): Lint =>
  lintOf(world, { actor, since: since === undefined ? undefined : parseWhen(since, world.now, "past").toISOString() });

export const lint = async (session: Session, options: LintOptions = {}): Promise<Lint> =>
  lintIn(await read(session), options);

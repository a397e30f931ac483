// What a run is doing at this moment, for other processes in its clone. It is no record: it ends with the run.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../errors.js";
import type { Repo } from "../git/repo.js";
import type { Activity } from "../rules/run/standing.js";
import type { Session } from "../session/session.js";
import { readState, writeState } from "../session/state-files.js";
import { trying } from "./assignment/log.js";
import { hasEnded, type Progress } from "./events.js";

const BOARD = "running.json";

interface Saved {
  pid: number;
  activities: [request: string, activity: Activity][];
}

/** Undefined while no run is at work in this clone. */
export function activitiesIn(repo: Repo): Map<string, Activity> | undefined {
  const board = readState<Saved>(repo, BOARD);
  if (!board) return undefined;
  try {
    process.kill(board.pid, 0);
  } catch (error) {
    if (codeOf(error) === "ESRCH") return undefined;
  }
  return new Map(board.activities);
}

export interface Board {
  report(progress: Progress): void;
  /** The requests that have landed so far. */
  landed: string[];
  close(): void;
}

/** Only for the run that holds the clone's lock. */
export function openBoard({ repo, now }: Session): Board {
  const landed: string[] = [];
  const activities = new Map<string, Activity>();
  const save = () => trying(() => writeState(repo, BOARD, { pid: process.pid, activities: [...activities] }));
  save();
  return {
    landed,
    report(progress) {
      const { request, step: stage, attempt } = progress;
      if (stage === "landed") landed.push(request);
      if (hasEnded(progress)) activities.delete(request);
      else activities.set(request, { stage, attempt, since: now().toISOString() });
      save();
    },
    close: () => trying(() => rmSync(join(repo.stateDir, BOARD), { force: true })),
  };
}

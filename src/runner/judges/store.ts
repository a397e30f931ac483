// Where a request's exam, its throwaway fix and the judges' transcripts are kept: outside the clone, where no worker's sandbox reaches.

import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { removeTree } from "../../environment/machine/files.js";
import { examDir, withJudgesOutput } from "../../evidence/held-out.js";
import { alternates } from "../../git/private-objects.js";
import type { ExaminerAnswer, Read } from "../../rules/run/answers.js";
import { afterStrikes, type Exam } from "../../rules/run/exam.js";
import type { RunState } from "../../rules/run/state.js";
import { getOf } from "../../rules/world.js";
import { type Landing, worldFor } from "../delivery/landing.js";

interface Kept {
  /** What the examiner left in its last turn: its answer, and its files as a tree. */
  draft: Read<ExaminerAnswer> & { base: string; tree: string; unfit: string[] };
  /** Why it was sent back. */
  objection: string;
  exam: Exam;
  /** How the exam fared on the work, for the reviewer. */
  sitting: { failing: { name: string; message?: string }[]; output?: string };
}

const KEPT_MS = 30 * 86_400_000;

export class ExamStore {
  private readonly dir: string;
  /** The run's, in which new objects and the output of checks go to this store, and not to the clone. */
  readonly landing: Landing;

  constructor(open: Landing, request: string) {
    const { repo, env } = open.session;
    this.dir = examDir(env, request);
    const privateObjects = join(this.dir, "objects");
    mkdirSync(privateObjects, { recursive: true, mode: 0o700 });
    const secret = {
      ...withJudgesOutput(repo, request),
      env: {
        ...repo.env,
        GIT_ALTERNATE_OBJECT_DIRECTORIES: alternates([privateObjects], repo.env.GIT_ALTERNATE_OBJECT_DIRECTORIES),
      },
      privateObjects,
      objectDirs: [...repo.objectDirs, privateObjects],
    };
    this.landing = { ...open, session: { ...open.session, repo: secret, say() {} } };
  }

  read<Name extends keyof Kept>(name: Name): Kept[Name] | undefined {
    const path = join(this.dir, `${name}.json`);
    return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
  }

  write<Name extends keyof Kept>(name: Name, value: Kept[Name]): void {
    const path = join(this.dir, `${name}.json`);
    writeFileSync(`${path}.new`, JSON.stringify(value), { flush: true });
    renameSync(`${path}.new`, path);
  }
}

/** The exam that the ledger speaks of, less what was struck. Undefined where there is none, or it is on another machine. */
export function examOf(landing: Landing, request: string, { exam, struck }: RunState): Exam | undefined {
  const kept =
    exam?.id && existsSync(examDir(landing.session.env, request))
      ? new ExamStore(landing, request).read("exam")
      : undefined;
  return kept && kept.id === exam?.id ? afterStrikes(kept, struck) : undefined;
}

export const examinedRows = (landing: Landing, request: string, state: RunState): string[] =>
  Object.keys(examOf(landing, request, state)?.rows ?? {});

/** Drops those that are old, and those that may repeat the words of a request that was erased. */
export async function expireExams(landing: Landing): Promise<void> {
  const { records, now } = worldFor(landing);
  const top = examDir(landing.session.env, "");
  for (const request of existsSync(top) ? readdirSync(top) : []) {
    const isOld = now.getTime() - statSync(join(top, request)).mtimeMs > KEPT_MS;
    if (isOld || getOf(records, request, "request")?.erased) await removeTree(join(top, request));
  }
}

import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { badInput, couldNot } from "../../errors.js";
import { runCommand } from "../../evidence/command.js";
import { Output } from "../../evidence/output.js";
import { shellWord } from "../../text/plain.js";
import { PROJECT } from "./project.js";
import { STORY, type Step } from "./story.js";

export interface Played {
  scene: string;
  actor: string;
  command: string;
  exit: number;
  output: string;
}

/** The remote, the second clone and this program go under .git, so that nothing is left outside the directory. */
const BACKSTAGE = ".git/demo";

const SET_UP = [
  "git init -q -b main && git config user.name lead && git config user.email lead@example.com",
  `git init -q --bare -b main ${BACKSTAGE}/remote.git && git remote add origin "$PWD/${BACKSTAGE}/remote.git"`,
  "git loop init && git add -A && git commit -qm 'Start the shop' && git push -qu origin main",
  `git clone -q ${BACKSTAGE}/remote.git ${BACKSTAGE}/second`,
].join(" && ");

const ACTORS = {
  builder: { clone: ".", env: { LOOP_KIND: "agent", LOOP_MODEL: "model-a" } },
  scout: { clone: `${BACKSTAGE}/second`, env: { LOOP_KIND: "agent", LOOP_MODEL: "model-b" } },
  ci: { clone: `${BACKSTAGE}/second`, env: { LOOP_KIND: "ci" } },
  lead: { clone: ".", env: { LOOP_KIND: "human" } },
};

/** Plays the story in `keepAt`, or in a directory that is removed afterwards. */
export async function* playDemo(keepAt: string | undefined, signal: AbortSignal): AsyncGenerator<Played> {
  if (keepAt && existsSync(keepAt) && !(statSync(keepAt).isDirectory() && readdirSync(keepAt).length === 0)) {
    throw badInput("not-empty", `${keepAt} already exists`, "give a new or empty directory");
  }
  const dir = keepAt ?? mkdtempSync(join(tmpdir(), "git-loop-demo-"));
  const state = mkdtempSync(join(tmpdir(), "git-loop-demo-"));
  const self = [process.execPath, process.argv[1] ?? ""].map(shellWord).join(" ");
  try {
    writeFiles(dir, { [`${BACKSTAGE}/bin/git-loop`]: `#!/bin/sh\nexec ${self} "$@"\n` }, 0o755);
    await perform({ dir, state }, { actor: "lead", command: SET_UP, files: PROJECT }, signal);
    for (const { title, steps } of STORY) {
      for (const step of steps) yield { scene: title, ...(await perform({ dir, state }, step, signal)) };
    }
  } finally {
    for (const each of keepAt ? [state] : [state, dir]) rmSync(each, { recursive: true, force: true });
  }
}

async function perform(
  { dir, state }: { dir: string; state: string },
  step: Step,
  signal: AbortSignal,
): Promise<Omit<Played, "scene">> {
  const { actor, command, exit: expected = 0, files = {} } = step;
  writeFiles(dir, files);
  // None of the caller's git settings, hooks, keys or names take part.
  const env = {
    ...ACTORS[actor].env,
    LOOP_ACTOR: actor,
    PATH: [join(dir, BACKSTAGE, "bin"), dirname(process.execPath), process.env.PATH].join(delimiter),
    TMPDIR: tmpdir(),
    XDG_STATE_HOME: state,
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: "1",
  };
  const output = new Output();
  const options = { cwd: join(dir, ACTORS[actor].clone), env, timeoutMs: 120_000, signal, onOutput: output.add };
  const { exit } = await runCommand(`exec 2>&1; ${command}`, options);
  if (exit === expected) return { actor, command, exit, output: output.text() };
  throw couldNot(
    "demo-failed",
    `"${command}" exited with ${exit}, not ${expected}:\n${output.text().trim()}`,
    "the demo needs git 2.39 or later, and bash",
  );
}

function writeFiles(dir: string, files: Record<string, string>, mode?: number): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text, { mode });
  }
}

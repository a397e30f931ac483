// A judge's turn: a checkout that holds nothing of the worker's, a conversation that the worker cannot read, and one answer.

import { lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLIENTS } from "../../agents/all.js";
import { overlay } from "../../change/overlay.js";
import { actorFieldsOf, type Driver } from "../../drivers/driver.js";
import type { Judge } from "../../drivers/roster.js";
import type { Actor } from "../../generated/types.js";
import { changedPaths } from "../../git/diff.js";
import { makeCommit } from "../../git/replay.js";
import { matcher } from "../../rules/proof/paths.js";
import { requestState } from "../../rules/requests/state.js";
import { INSTRUCTS_AGENTS } from "../../rules/run/judges.js";
import { withSession } from "../../session/session.js";
import { writeAny } from "../../session/write.js";
import { decodeLoosely } from "../../text/decode.js";
import type { Assignment } from "../assignment/assignment.js";
import { furnish } from "../assignment/furnish.js";
import type { Outcome } from "../assignment/outcome.js";
import { bringHome } from "../assignment/save.js";
import { takeTurn } from "../assignment/turn.js";
import { WorkTree } from "../assignment/work-tree.js";
import { tipsOf } from "../delivery/base.js";
import { type Landing, worldFor } from "../delivery/landing.js";
import { ExamStore } from "./store.js";

/** Inside its directory, which is all that a client's own sandbox lets it write. */
export const JUDGES_FOLDER = ".loop-judge";
export const ANSWER_FILE = `${JUDGES_FOLDER}/answer.json`;
const MOST_ANSWER_BYTES = 1024 * 1024;

/** Under the run's scratch folder, so it does not outlast the run. */
export const judgesTree = ({ landing, context, request }: Assignment, role: Judge): WorkTree =>
  new WorkTree(landing, join(landing.session.scratch ?? context.root, role), request.id, true);

/** What landed tonight is an agent's work too, so whatever instructs a judge is as the default branch has it. */
export function judgesBase(landing: Landing, tip: string, { command }: Driver): string {
  const { repo } = landing.session;
  const { main } = tipsOf(landing);
  const isListed = matcher(landing.policy.config.identity?.instructions ?? []);
  const words = command.split(/[\s"'=;&|()<>]+/).map((word) => word.replace(/^\.\//, ""));
  const paths =
    main === tip
      ? []
      : changedPaths(repo, main, tip, []).filter(
          (path) => INSTRUCTS_AGENTS.test(path) || isListed(path) || words.includes(path),
        );
  if (paths.length === 0) return tip;
  const tree = overlay(repo, tip, { tree: main, paths });
  bringHome(repo, repo, [tree, `^${tip}^{tree}`]);
  return makeCommit(repo, { tree, parents: [tip], message: "Use the default branch's instructions" });
}

/** Makes the checkout, unless the judge is going on in it. Returns the error if that fails. */
export async function prepareJudge(assignment: Assignment, tree: WorkTree, base: string): Promise<Outcome | undefined> {
  const { landing, request, env, context } = assignment;
  if (tree.notes()?.isSetUp !== undefined) return undefined;
  await tree.prepare(base, undefined);
  writeFileSync(join(tree.dir, ".git/info/exclude"), `/${JUDGES_FOLDER}/\n`, { flag: "a" });
  // Its ledger has what people have said of the request, and no word of any worker's.
  const replies = requestState(worldFor(landing), request).events.filter(
    ({ actor, body }) => body.kind === "reply" && !actor.inRun,
  );
  await withSession(tree.dir, { env: tree.git.env }, (inner) =>
    writeAny(inner, () => [request, ...replies], { policy: landing.policy, to: "ledger" }),
  );
  const failed = await furnish(landing, tree, { tip: base, env, hide: [context.root] });
  if (failed) {
    await tree.remove();
    return { setback: { cause: "error", text: failed.reason ?? "", output: failed.output } };
  }
  tree.note({ isSetUp: true });
  return undefined;
}

const actorOf = (role: Judge, driver: Driver): Actor => ({
  name: driver.name === role ? role : `${driver.name}-${role}`,
  kind: "agent",
  role,
  client: driver.client,
  model: driver.model,
});

export interface Judged extends Pick<Outcome, "cost" | "tokens" | "setback"> {
  actor: Actor;
  /** The digest of its transcript, which is in the exam's store. */
  output?: string;
  /** What it wrote to LOOP_ANSWER. */
  answer?: string;
  /** How it ended, where that was not of its own accord and with 0. Its answer then does not count. */
  crash?: string;
}

/** `files` are put in the judge's own folder, by name. */
export async function judgesTurn(
  assignment: Assignment,
  order: { role: Judge; driver: Driver; tree: WorkTree; prompt: string; files?: Record<string, string | Buffer> },
): Promise<Judged> {
  const { role, driver, tree } = order;
  const { repo, env } = assignment.landing.session;
  const folder = join(tree.dir, JUDGES_FOLDER);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  for (const [name, content] of Object.entries(order.files ?? {})) writeFileSync(join(folder, name), content);
  const temporary = join(tree.dir, "../../tmp");
  mkdirSync(temporary, { recursive: true });

  const actor = actorOf(role, driver);
  // A command may start any client.
  const clients = [driver, ...Object.values(CLIENTS).map(({ headless }) => headless?.())];
  const { result, setback } = await takeTurn(assignment, {
    ...order,
    env: { LOOP_ACTOR: actor.name, LOOP_ANSWER: join(tree.dir, ANSWER_FILE), TMPDIR: temporary },
    place: {
      hide: [repo.commonDir],
      readable: repo.objectDirs,
      writable: [temporary],
      forgets: { state: clients.flatMap((client) => client?.state?.(env) ?? []), scratch: temporary },
    },
  });
  if (!result) return { actor, setback };
  const store = new ExamStore(assignment.landing, assignment.request.id);
  const path = join(tree.dir, ANSWER_FILE);
  // We read it with our own rights, so a link must not lead us elsewhere.
  const stats = lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()
    ? lstatSync(path, { throwIfNoEntry: false })
    : undefined;
  return {
    actor: { ...actor, ...actorFieldsOf(driver, result) },
    cost: result.cost || undefined,
    tokens: result.tokens,
    setback,
    output: result.output.keep(store.landing.session.repo, env),
    answer: stats?.isFile() && stats.size <= MOST_ANSWER_BYTES ? decodeLoosely(readFileSync(path)) : undefined,
    crash: result.end.kind === "crashed" ? result.end.how : undefined,
  };
}

import { badInput, LoopError } from "../../errors.js";
import { type AuthoredCommit, authoredCommits } from "../../git/authored.js";
import { describeObjects } from "../../git/objects.js";
import type { Policy } from "../../policy/policy.js";
import { digestOf } from "../../records/record.js";
import { classNames } from "../../rules/trust/dossier.js";
import { claimantOf, type Found } from "../../rules/trust/past.js";
import type { Session } from "../../session/session.js";
import { parseDate } from "../../text/dates.js";
import { clip, fold, listOf } from "../../text/plain.js";
import { classesOfCommit } from "./import-git.js";
import { ROW_HINT, type Row } from "./rows.js";

const PASS = /^(pass(ed)?|success(ful)?|succeeded|ok|verified|true|yes)$/;
const FAIL = /^(fail(ed|ure)?|reverted|false|no)$/;
/** What GitHub and GitLab call a run that judged nothing, and our own results that do not. */
const NEITHER =
  /^(|error|flaky|unchecked|cancell?(ed|ing)|skipped|neutral|stale|timed_out|action_required|startup_failure|created|queued|requested|pending|preparing|running|in_progress|waiting\w*|manual|scheduled|blocked)$/;
const COMMIT = /^[0-9a-f]{7,64}$/;

/** Rows that name an actor are a table of verdicts. Those that name only a commit are a CI's, and git says whose work it was. */
export function pastInRows(session: Session, policy: Policy, file: string, rows: readonly Row[]): Found {
  const commits = commitsIn(session, rows);
  const found: Found = { verdicts: [], skipped: [] };
  const seen = new Map<string, number>();
  for (const row of rows) {
    const bad = (reason: string, hint = ROW_HINT) => badInput("bad-row", `${file}:${row.line}: ${reason}`, hint);
    const quoted = (text: string) => `"${clip(text, 60)}"`;
    if (row.result === undefined) throw bad("the row has no result");
    const word = fold(row.result);
    const result = PASS.test(word) ? "pass" : FAIL.test(word) ? "fail" : undefined;
    if (!result && !NEITHER.test(word)) throw bad(`${quoted(row.result)} is neither pass nor fail`);
    const named = row.commit?.toLowerCase();
    if (!named && !row.actor) throw bad("the row names neither an actor nor a commit");
    if (!named && !row.at && !row.id) throw bad("the row has no date, id or commit to tell it from others");
    if (named && !COMMIT.test(named)) throw bad(`${quoted(named)} is not a commit id`);
    const at = row.at ? timeOf(row.at, bad) : undefined;
    const classes = (row.class?.split(",") ?? []).map((name) => name.trim()).filter(Boolean);
    const known = classes.map((name) => classNames(policy).find((cls) => fold(cls) === fold(name)));
    const unknown = classes.find((_, index) => !known[index]);
    if (unknown) throw bad(`the policy has no class ${quoted(unknown)}`, `it has ${listOf(classNames(policy), 20)}`);

    const commit = commits.get(named ?? "");
    const claimant = row.actor ? { name: row.actor } : commit && !commit.isMerge ? claimantOf(commit) : undefined;
    if (!result) found.skipped.push("neither passed nor failed");
    else if (!claimant) found.skipped.push(commit ? "merges" : "commits that this clone lacks");
    else {
      // A spreadsheet may save 12 as 12.0.
      const id = row.id?.replace(/^(\d+)[.,]0+$/, "$1");
      // Without an id, rows that are alike are told apart by their order.
      const alike = digestOf([fold(claimant.name), at?.getTime() ?? null, id || result]);
      if (!id) seen.set(alike, (seen.get(alike) ?? 0) + 1);
      found.verdicts.push({
        source: row.actor ? "table" : "ci",
        claimant: { ...claimant, ...(row.model ? { model: row.model } : {}) },
        work: commit?.id ?? (named || digestOf([alike, seen.get(alike) ?? 0])),
        commit: commit?.id,
        result,
        at: at ?? commit?.at ?? session.now(),
        classes: classes.length > 0 ? (known as string[]) : classesOfCommit(policy, commit),
      });
    }
  }
  return found;
}

function timeOf(text: string, bad: (reason: string, hint: string) => LoopError): Date {
  try {
    return parseDate(text);
  } catch (error) {
    throw error instanceof LoopError ? bad(error.message, error.hint) : error;
  }
}

/** By the id, or the prefix, that the rows use. */
function commitsIn({ repo }: Session, rows: readonly Row[]): Map<string, AuthoredCommit | undefined> {
  const named = [...new Set(rows.map(({ commit = "" }) => commit.toLowerCase()))].filter((id) => COMMIT.test(id));
  const ids = describeObjects(repo, named).map((object) => (object?.type === "commit" ? object.oid : undefined));
  const byId = new Map(
    authoredCommits(repo, [...new Set(ids.flatMap((id) => id ?? []))]).map((commit) => [commit.id, commit]),
  );
  return new Map(named.map((name, index) => [name, byId.get(ids[index] ?? "")]));
}

// Warm starts. An import informs a score, with capped weight; it never opens a gate or ends a probation.

import { badInput, refused } from "../errors.js";
import type { Policy } from "../policy/policy.js";
import type { Entry } from "../records/record.js";
import { indent, table } from "../render/style.js";
import { isSameActor, may } from "../rules/actors.js";
import { samplesUnder } from "../rules/trust/dossier.js";
import type { Found, Past } from "../rules/trust/past.js";
import { tags } from "../rules/trust/samples.js";
import type { World } from "../rules/world.js";
import { currentWriter, requireOwnKey, type Writer } from "../session/actor.js";
import { valuesIn } from "../session/documents.js";
import { type Input, readInput } from "../session/input.js";
import { loadPolicy, read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { stamper, write } from "../session/write.js";
import { clip, fold, plain, plural } from "../text/plain.js";
import { count, flag, type Given, text } from "./define/options.js";
import { verb } from "./define/verb.js";
import { pastInGit } from "./import/import-git.js";
import { pastInRows } from "./import/import-rows.js";
import { rowsOfCsv, rowsOfValues } from "./import/rows.js";
import { isTrackRecord, pastInTrackRecord } from "./trust/track-record.js";

const takes = {
  files: text("files", "files of past results", { many: true }),
  git: text("rev", "read trailers and reverts in this revision's history (default: HEAD)", { bare: "HEAD" }),
  maxCount: count("n", "with --git: how many commits (default: 2000)", { short: "n" }),
  signer: text("key", "the public key that must have signed a track record"),
  dryRun: flag("say what would be imported, and write nothing"),
};

type ImportOptions = Omit<Given<typeof takes>, "files"> & { inputs?: Input[] };

export interface ImportResult {
  /** The records that are new, or with `dryRun` would be. */
  imported: number;
  /** What they hold, by name. */
  actors: { actor: string; passed: number; failed: number }[];
  /** How many items were left out, by reason. */
  skipped: Record<string, number>;
}

export async function importPast(session: Session, options: ImportOptions): Promise<ImportResult> {
  const { inputs = [], git, maxCount = 2000, signer, dryRun } = options;
  if (inputs.length === 0 && git === undefined)
    throw badInput("usage", "there is nothing to import", "git loop import --git, or git loop import FILE");
  const policy = await loadPolicy(session);
  const writer = currentWriter(session, policy);
  requireVerifier(policy, writer);
  const sources = git === undefined ? [] : [pastInGit(session, policy, git, maxCount)];
  for (const input of inputs) sources.push(await pastInInput(session, policy, input, signer));

  const all = sources.flatMap(({ verdicts }) => verdicts);
  const others = all.filter(({ claimant }) => !isSameActor(policy, claimant.name, writer.actor.name));
  const distinct = oneForEachWork(others);
  let fresh: Past[] = [];
  const decide = (world: World) => {
    fresh = distinct.filter((past) => isNews(world, past));
    return fresh.map((past) => recordOf(session, writer, past));
  };
  if (dryRun) decide(await read(session, policy));
  else await write<"verdict">(session, decide, { policy, writer });

  const skipped: Record<string, number> = {};
  const skip = (reason: string, count: number) => {
    if (count > 0) skipped[reason] = (skipped[reason] ?? 0) + count;
  };
  for (const reason of sources.flatMap((source) => source.skipped)) skip(reason, 1);
  skip("your own work", all.length - others.length);
  skip("about the same work as another", others.length - distinct.length);
  skip("already imported", distinct.length - fresh.length);
  return { imported: fresh.length, actors: byActor(fresh), skipped };
}

function requireVerifier(policy: Policy, writer: Writer): void {
  if (!may(policy, writer.actor.name, "verify")) {
    const hint = 'import as one of the actors with "may: [verify]" in .loopstate/config.yaml';
    throw refused("may-not-verify", `an import is a verifier's word, and ${writer.actor.name} may not verify`, hint);
  }
  requireOwnKey(policy, writer);
}

async function pastInInput(session: Session, policy: Policy, input: Input, signer?: string): Promise<Found> {
  const isJson = /\.(jsonl?|ndjson)$/i.test(input.name) || /^\s*[[{]/.test(input.text);
  if (!isJson) return pastInRows(session, policy, input.name, await rowsOfCsv(input));
  const values = await valuesIn(input);
  const only = values.length === 1 ? values[0]?.value : undefined;
  if (isTrackRecord(only)) return pastInTrackRecord(await read(session, policy), input.name, only, signer);
  return pastInRows(session, policy, input.name, rowsOfValues(input.name, values));
}

/** A commit has many CI runs. If any of them failed, it failed. */
function oneForEachWork(verdicts: readonly Past[]): Past[] {
  const byWork = new Map<string, Past>();
  for (const past of verdicts) {
    const key = tags.importOf(fold(past.claimant.name), past.work);
    const held = byWork.get(key);
    if (!held || (past.tally ? past.at > held.at : past.result === "fail")) byWork.set(key, past);
  }
  return [...byWork.values()];
}

function isNews(world: World, { claimant, work, result, tally, at }: Past): boolean {
  const held = samplesUnder(world, tags.importOf(fold(claimant.name), work));
  if (!tally) return held.every(({ failed }) => result === "fail" && failed === 0);
  return held.every(
    ({ time, passed, failed }) => time < at.getTime() && (passed !== tally.passed || failed !== tally.failed),
  );
}

/** Dated when the verdict was given, so that it fades from then and does not bury today's log. */
function recordOf(session: Session, writer: Writer, past: Past): Entry<"verdict"> {
  const { result, at, classes, commit, why, ...imported } = past;
  const stamp = stamper(session, writer, new Date(Math.min(at.getTime(), writer.now.getTime())));
  return stamp({ type: "verdict", body: { kind: "import", result, classes, commit, why, imported } });
}

function byActor(verdicts: readonly Past[]): ImportResult["actors"] {
  const tallies = new Map<string, ImportResult["actors"][number]>();
  for (const { claimant, result, tally } of verdicts) {
    const sum = tallies.get(fold(claimant.name)) ?? { actor: claimant.name, passed: 0, failed: 0 };
    sum.passed += tally?.passed ?? Number(result === "pass");
    sum.failed += tally?.failed ?? Number(result === "fail");
    tallies.set(fold(claimant.name), sum);
  }
  return [...tallies.values()];
}

export default verb({
  name: "import",
  summary: "start track records from git history, CI results or past verdicts",
  details:
    "A file is CSV, JSON or JSON Lines, whose rows have a result and either a commit or an actor with a date or an " +
    "id; GitHub's and GitLab's lists of runs have that shape. It can also be another repository's trust --export. " +
    "Use - for standard input.\n\n" +
    "Imports are marked as such, weigh at most audit.priorWeight verdicts for each actor and class, and never open " +
    "a gate or end a probation. Importing the same thing again adds nothing.",
  takes,
  args: ["files"],
  examples: ["import --git", "import verdicts.csv", "import track-record.json --signer ed25519:KEY"],
  method: [],
  async run(session, { files = [], ...given }) {
    const inputs = await Promise.all([...new Set(files)].map((file) => readInput(session.dir, file)));
    return importPast(session, { ...given, inputs });
  },
  text: ({ imported, actors, skipped }, { dryRun }) => [
    `${dryRun ? "would import" : "imported"} ${plural(imported, "record")}`,
    ...indent(
      table(
        actors.map(({ actor, passed, failed }) => [clip(plain(actor), 60), `${passed} passed`, `${failed} failed`]),
      ),
    ),
    ...Object.entries(skipped).map(([reason, count]) => `skipped ${count}: ${reason}`),
  ],
  mcp: false,
});

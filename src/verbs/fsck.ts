import { commitIds } from "../git/history.js";
import { recordLinesIn, validRecords } from "../ledger/record-files.js";
import { scanCommits } from "../ledger/scan.js";
import { type AnyRecord, isKnown } from "../records/record.js";
import { isValidSignature, signaturesOf } from "../records/signatures.js";
import { isAuthentic } from "../rules/actors.js";
import { isHonestDraw } from "../rules/claims/draw.js";
import { ignoredErasures } from "../rules/erasures.js";
import type { World } from "../rules/world.js";
import { read, storedRecords } from "../session/read.js";
import type { Session } from "../session/session.js";
import { clip, plain, plural, shortId } from "../text/plain.js";
import { describeProblem } from "../text/problems.js";
import { verb } from "./define/verb.js";

export interface Finding {
  code: string;
  /** A record's id, a file of a ledger commit, or a line of a record file. */
  where: string;
  message: string;
}

export interface Checkup {
  ok: boolean;
  records: number;
  problems: Finding[];
  warnings: Finding[];
}

export async function fsck(session: Session): Promise<Checkup> {
  const { repo, ledger } = session;
  const problems: Finding[] = [];
  const warnings: Finding[] = [];
  const tip = ledger.tip();
  for (const { file, problem } of scanCommits(repo, tip ? commitIds(repo, [tip]) : [])) {
    if (problem)
      problems.push({
        code: "invalid-record",
        where: `${shortId(file.commit)}:${file.path}`,
        message: describeProblem(problem),
      });
  }
  const lines = repo.workTree ? recordLinesIn(repo.workTree) : [];
  for (const { file, line, problem } of lines) {
    if (problem) problems.push({ code: "invalid-record", where: `${file}:${line}`, message: describeProblem(problem) });
  }

  ledger.rebuildIndex();
  const world = await read(session);
  const indexed = ledger.records();
  const onlyInFiles = new Map(
    validRecords(lines)
      .filter(({ id }) => !indexed.held(id))
      .map((record) => [record.id, record]),
  );
  let records = 0;
  for (const source of [indexed.all(), onlyInFiles.values()]) {
    for (const record of source) {
      records++;
      problems.push(...forgeriesIn(record));
      warnings.push(...doubtsAbout(world, record));
    }
  }
  for (const { id, actor } of ignoredErasures(storedRecords(session), world.policy)) {
    warnings.push({
      code: "ignored-erasure",
      where: id,
      message: `${actor.name} may not erase, or this does not match the record`,
    });
  }
  return { ok: problems.length === 0, records, problems, warnings };
}

function* forgeriesIn(record: AnyRecord): Iterable<Finding> {
  const where = record.id;
  // A later release may sign in a way that this one cannot check.
  if (!isKnown(record)) return;
  for (const sig of signaturesOf(record)) {
    if (!isValidSignature(sig, "record", record.id))
      yield { code: "bad-signature", where, message: `the signature by ${sig.key} is not valid` };
  }
  if (record.type === "draw" && !isHonestDraw(record)) {
    yield { code: "bad-draw", where, message: "the draw does not follow from its signature over the claim's id" };
  }
}

function* doubtsAbout({ records, policy }: World, record: AnyRecord): Iterable<Finding> {
  const where = record.id;
  if (!isKnown(record)) {
    const { type, v } = record.stored;
    yield {
      code: "newer-record",
      where,
      message: `type "${clip(type, 60)}", version ${v}, is from a later release; upgrade git-loop`,
    };
    return;
  }
  if (!isAuthentic(policy, record)) {
    yield {
      code: "borrowed-name",
      where,
      message: `no key that the policy lists for ${record.actor.name} signed this ${record.type}`,
    };
  }
  for (const id of record.about ?? []) {
    if (records.idsFrom(id, 1).length === 0)
      yield { code: "dangling", where, message: `it is about ${shortId(id)}, which is not in this clone` };
  }
}

export default verb({
  name: "fsck",
  summary: "check every record, signature and draw, and rebuild the index",
  details:
    "Names each file of the ledger, and each line of a record file, that was set aside. Exits 1 if there is a " +
    "problem. Warnings, such as a record under a name whose key did not sign it, do not change the exit status.",
  takes: {},
  examples: ["fsck"],
  run: fsck,
  text({ records, problems, warnings }) {
    const lines = (label: string, findings: typeof problems) =>
      findings.map(({ where, message }) => `${label}: ${plain(where)}: ${plain(message)}`);
    const total = `${plural(records, "record")}, ${plural(problems.length, "problem")}, ${plural(warnings.length, "warning")}`;
    return [...lines("problem", problems), ...lines("warning", warnings), total];
  },
  exit: ({ ok }) => (ok ? 0 : 1),
  mcp: false,
});

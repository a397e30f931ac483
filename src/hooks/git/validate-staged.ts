import { LoopError, refused } from "../../errors.js";
import { type StagedChange, stagedChanges } from "../../git/contents.js";
import { describeObjects, readObjects } from "../../git/objects.js";
import { parseRecordFile, type RecordLine, rawLines, tooLarge, validRecords } from "../../ledger/record-files.js";
import { isPolicyFile, type Policy, policyFrom, RECORDS_DIR } from "../../policy/policy.js";
import { isKnown } from "../../records/record.js";
import { MAX_INPUT_BYTES } from "../../records/validate.js";
import { decisionsOf, valuesOf } from "../../rules/facts/decide.js";
import { type Basis, type Observation, typeOf } from "../../rules/facts/names.js";
import { type EntitySchema, schemaProblem } from "../../rules/facts/schema.js";
import { standingIn } from "../../rules/facts/standing.js";
import { layered } from "../../rules/layered.js";
import { schemaOf, stagedSchemaFiles, typeDefinedBy } from "../../session/facts/schemas.js";
import { stagedPolicy } from "../../session/policy-files.js";
import { erasedAmong, worldOf } from "../../session/read.js";
import { credentialProblem } from "../../session/record-secrets.js";
import type { Session } from "../../session/session.js";
import { describeProblem, type Problem } from "../../text/problems.js";

const MAX_SHOWN = 20;

/**
 * Refuses a commit that would bring in a bad policy, entity schema or record, naming each as "file:line: field …".
 * It reads the index that GIT_INDEX_FILE names. What HEAD already has is not this commit's fault.
 */
export async function validateStaged(session: Session): Promise<void> {
  const problems = await stagedProblems(session);
  if (problems.length === 0) return;
  const more = problems.length > MAX_SHOWN ? [`and ${problems.length - MAX_SHOWN} more`] : [];
  throw refused(
    "invalid-staged",
    [...problems.slice(0, MAX_SHOWN), ...more].join("\n"),
    "fix or remove those lines, then git add them again",
  );
}

async function stagedProblems(session: Session): Promise<string[]> {
  const changes = stagedChanges(session.repo, ".loopstate");
  const problems: string[] = [];
  /** A file that cannot be read is one more problem, and the rest are still checked. */
  const noting = <T>(reading: Promise<T>, report: boolean): Promise<T | undefined> =>
    reading.catch((error) => {
      if (!(error instanceof LoopError) || error.exitCode !== 2) throw error;
      if (report) problems.push(error.message);
      return undefined;
    });

  const lines = changes.filter(({ path }) => isRecordFile(path)).flatMap((change) => newLines(session, change));
  const observations = validRecords(lines).filter(
    (record): record is Observation => isKnown(record) && record.type === "observation",
  );
  const policyChanged = changes.some(({ path }) => isPolicyFile(path));
  const policy =
    policyChanged || observations.length > 0 ? await noting(stagedPolicy(session), policyChanged) : undefined;

  const types = new Set([
    ...changes.flatMap(({ path }) => typeDefinedBy(path) ?? []),
    ...observations.map(({ body }) => typeOf(body.entity)),
  ]);
  const schemas = new Map<string, EntitySchema | undefined>();
  if (types.size > 0) {
    const files = stagedSchemaFiles(session);
    for (const type of types) schemas.set(type, await noting(schemaOf(session, files, type), true));
  }

  const secretIn = credentialProblem(session);
  const factProblem = factChecker(session, policy ?? policyFrom({}), schemas, observations);
  const erased = await noting(erasedAmong(session, validRecords(lines)), false);
  for (const { file, line, record, problem } of lines) {
    if (record && erased?.has(record.id)) problems.push(`${file}:${line}: the record was erased`);
    const fault = record
      ? (secretIn(record) ?? (isKnown(record) && record.type === "observation" ? factProblem(record) : undefined))
      : problem;
    if (fault) problems.push(`${file}:${line}: ${describeProblem(fault)}`);
  }
  return problems;
}

const isRecordFile = (path: string): boolean => path.startsWith(`${RECORDS_DIR}/`) && path.endsWith(".jsonl");

function newLines({ repo }: Session, { path, oid, before }: StagedChange): RecordLine[] {
  const blobs = describeObjects(repo, before ? [oid, before] : [oid]).filter((info) => info !== undefined);
  if ((blobs[0]?.size ?? 0) > MAX_INPUT_BYTES) return tooLarge(path);
  const [staged, committed] = readObjects(
    repo,
    blobs.filter(({ size }) => size <= MAX_INPUT_BYTES),
  );
  return staged ? parseRecordFile(path, staged, new Set(committed && rawLines(committed))) : [];
}

/** Holds an observation to its type's schema, unless the ledger has it: then it is history, which a merge may bring. */
function factChecker(
  session: Session,
  policy: Policy,
  schemas: ReadonlyMap<string, EntitySchema | undefined>,
  staged: readonly Observation[],
): (observation: Observation) => Problem | undefined {
  if (!staged.some(({ body }) => schemas.get(typeOf(body.entity)))) return () => undefined;
  const ledger = session.ledger.records();
  const basis: Basis = { records: layered(worldOf(session, ledger, policy).records, staged), policy };
  return ({ id, body }) => {
    const schema = schemas.get(typeOf(body.entity));
    if (!schema || ledger.held(id)) return undefined;
    const values = valuesOf(decisionsOf(basis, standingIn(basis, body.entity).writes));
    const problem = schemaProblem(schema, body, values);
    // A later line may have cleared the entity, or filled it in again.
    const isMoot =
      problem?.message === "is missing" &&
      problem.path.length === 1 &&
      (Object.keys(values).length === 0 || Object.hasOwn(values, problem.path[0] ?? ""));
    return problem && !isMoot ? { ...problem, path: ["body", "fields", ...problem.path] } : undefined;
  };
}

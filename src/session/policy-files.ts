// Reads the policy of a commit, of the index or of the work tree.

import { existsSync, lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { badInput } from "../errors.js";
import { RULES_VERSION } from "../generated/build.js";
import type { Config } from "../generated/types.js";
import { stagedPaths } from "../git/contents.js";
import { resolveCommit } from "../git/refs.js";
import { git, gitBytes, splitNul } from "../git/run.js";
import { fileAt } from "../git/trees.js";
import type { Policy } from "../policy/policy.js";
import { POLICY_DIR, policyAmong, policyFrom } from "../policy/policy.js";
import { sha256 } from "../records/record.js";
import { decode } from "../text/decode.js";
import { shortId } from "../text/plain.js";
import type { Session } from "./session.js";
import { readState, writeState } from "./state-files.js";

const MAX_POLICY_BYTES = 1024 * 1024;

export function refuseLarge(bytes: number, file: string): void {
  if (bytes > MAX_POLICY_BYTES) throw badInput("bad-policy", `${file} is larger than 1 MiB`, "is it the right file?");
}

/** Where the work tree has its policy. */
export function policyFileIn(workTree: string): string | undefined {
  const dir = join(workTree, POLICY_DIR, "/");
  return existsSync(dir) ? policyAmong(readdirSync(dir)) : undefined;
}

/** The work tree's policy. One that is not checked out, as in a sparse checkout, is still HEAD's. */
export async function configInWorkTree(session: Session): Promise<Config | undefined> {
  const { workTree } = session.repo;
  const file = workTree && policyFileIn(workTree);
  if (!file) {
    const head = resolveCommit(session.repo, "HEAD");
    return head ? configAt(session, head) : undefined;
  }
  const path = join(workTree, file);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw badInput("bad-policy", `${file} is not a file`, "put the policy itself there");
  refuseLarge(stats.size, file);
  return configIn(session, readFileSync(path), file);
}

/** The policy of a commit or tree, given by its full id. */
export const configAt = (session: Session, oid: string): Promise<Config | undefined> =>
  remembered(session, oid, async () => {
    const where = `${shortId(oid)}:`;
    const listing = git(session.repo, ["ls-tree", "--full-tree", "--name-only", "-z", oid, "--", `${POLICY_DIR}/`]);
    const file = policyAmong(
      splitNul(listing).map((path) => basename(path)),
      where,
    );
    if (!file) return undefined;
    // A link is followed as far as it stays inside the commit.
    const found = git(session.repo, ["cat-file", "--batch-check", "--follow-symlinks"], { input: `${oid}:${file}\n` });
    const [, blob, size] = /^(\w+) blob (\d+)$/.exec(found) ?? [];
    if (!blob)
      throw badInput("bad-policy", `${where}${file} is not a file of the repository`, "commit the policy itself");
    refuseLarge(Number(size), where + file);
    return configIn(session, gitBytes(session.repo, ["cat-file", "blob", blob]), where + file);
  });

export const policyAt = async (session: Session, oid: string): Promise<Policy> =>
  policyFrom((await configAt(session, oid)) ?? {});

export async function stagedPolicy(session: Session): Promise<Policy> {
  const names = stagedPaths(session.repo, POLICY_DIR).map((path) => path.slice(POLICY_DIR.length + 1));
  const file = policyAmong(names);
  if (!file) return policyFrom({});
  // The index holds only the address of a link.
  const isLink = lstatSync(join(session.repo.cwd, file), { throwIfNoEntry: false })?.isSymbolicLink();
  const bytes = isLink ? readFileSync(join(session.repo.cwd, file)) : fileAt(session.repo, "", file);
  return policyFrom((bytes && (await configIn(session, bytes, file))) ?? {});
}

/** A process that lives on is mostly asked about one policy, again and again. */
let latest: { bytes: Uint8Array; config: Config | undefined } | undefined;

async function configIn(session: Session, bytes: Uint8Array, file: string): Promise<Config | undefined> {
  refuseLarge(bytes.length, file);
  if (latest && Buffer.compare(latest.bytes, bytes) === 0) return latest.config;
  const config = await remembered(session, sha256(bytes), async () =>
    (await import("../policy/parse.js")).parsePolicy(decode(bytes, file), file),
  );
  latest = { bytes, config };
  return config;
}

const REMEMBERED = 8;

/** The latest answers are kept, so that everyday commands neither load the YAML parser nor ask git for a file. */
export async function remembered<T>(
  { repo }: Session,
  key: string,
  compute: () => Promise<T | undefined>,
): Promise<T | undefined> {
  type Kept = { version: number; answers: { key: string; value?: T }[] };
  const answers = () => {
    const kept = readState<Kept>(repo, "policies.json");
    return kept?.version === RULES_VERSION ? kept.answers : [];
  };
  const known = answers().find((answer) => answer.key === key);
  if (known) return known.value;
  const value = await compute();
  try {
    writeState(repo, "policies.json", {
      version: RULES_VERSION,
      answers: [{ key, value }, ...answers()].slice(0, REMEMBERED),
    });
  } catch {
    // A full disk must not stop a read.
  }
  return value;
}

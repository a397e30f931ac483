import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { badInput, messageOf, refused } from "../errors.js";
import type { Actor } from "../generated/types.js";
import { workTreeFiles } from "../git/trees.js";
import { gitUser } from "../git/user.js";
import type { Author } from "../ledger/commits.js";
import type { Policy } from "../policy/policy.js";
import { digestOf, sha256 } from "../records/record.js";
import { parseKey, type SigningKey } from "../records/signatures.js";
import { keysOfActor } from "../rules/actors.js";
import { toldBy } from "../rules/health/conventions.js";
import { decodeLoosely } from "../text/decode.js";
import { fold } from "../text/plain.js";
import { clientFields, detectHarness } from "./harness.js";
import type { Session } from "./session.js";

/** Who is writing, and with what. */
export interface Writer extends Author {
  actor: Actor;
  /** The files behind `actor.instructions`. */
  instructionFiles: string[];
  /** Which of the policy's conventions they teach. */
  told?: Record<string, boolean>;
  key: SigningKey | undefined;
}

const KINDS = ["human", "agent", "ci"] as const;

export function currentWriter(session: Session, policy: Policy): Writer {
  const { env, repo } = session;
  const user = gitUser(repo);
  const harness = detectHarness(env);
  const inCi = Boolean(env.CI) && !["false", "0"].includes(env.CI ?? "");
  const chosen = session.as?.trim() || env.LOOP_ACTOR?.trim();
  const name = chosen || harness || (inCi ? "ci" : user.name);
  if (!name)
    throw badInput("no-actor", "cannot tell who you are", "pass --as NAME, or set LOOP_ACTOR or git's user.name");

  const declared = KINDS.find((kind) => kind === env.LOOP_KIND);
  if (env.LOOP_KIND && !declared) {
    throw badInput("bad-actor", `LOOP_KIND is "${env.LOOP_KIND}"`, "set it to human, agent or ci");
  }
  // A person's word weighs more, so nobody is taken for one without a sign of it.
  const isUser = name === user.name && !env.LOOP_MODEL;
  const guessed = inCi ? "ci" : isUser ? "human" : "agent";
  const inRun = env.LOOP_REQUEST ? true : undefined;
  const { model, ...client } = harness ? clientFields(session, harness) : {};
  const texts = readInstructions(session, policy);
  const instructions = texts.map(([path, text]) => [path, sha256(text)]);
  return {
    actor: {
      name,
      kind: harness || inRun ? "agent" : (declared ?? policy.actors.get(fold(name))?.kind ?? guessed),
      role: env.LOOP_ROLE || undefined,
      model: env.LOOP_MODEL || model,
      instructions: instructions.length > 0 ? digestOf(instructions) : undefined,
      inRun,
      ...client,
    },
    instructionFiles: texts.map(([path]) => path),
    told: repo.workTree
      ? toldBy(
          policy,
          texts.map(([, text]) => text),
        )
      : undefined,
    key: signingKey(session),
    committer: user.committer,
    now: session.now(),
  };
}

/** For writes that would be worth nothing under a borrowed name. */
export function requireOwnKey(policy: Policy, { actor, key }: Writer): void {
  const listed = keysOfActor(policy, actor.name);
  if (listed.length === 0 || (key && listed.includes(key.publicKey))) return;
  throw refused(
    "borrowed-name",
    `the policy lists keys for ${actor.name}, and you hold none of them`,
    "set LOOP_KEY_FILE to that key, or use your own name with --as",
  );
}

/** For ledger commits that hold no record of the caller's own. */
export const currentAuthor = (session: Session): Author => ({
  committer: gitUser(session.repo).committer,
  now: session.now(),
});

export function signingKey({ env, dir }: Session): SigningKey | undefined {
  if (!env.LOOP_KEY_FILE) return env.LOOP_KEY ? parseKey(env.LOOP_KEY, "LOOP_KEY") : undefined;
  return readKeyFile(resolve(dir, env.LOOP_KEY_FILE));
}

function readKeyFile(path: string): SigningKey {
  let pem: string;
  try {
    pem = decodeLoosely(readFileSync(path));
  } catch (error) {
    throw badInput("bad-key", `cannot read the signing key: ${messageOf(error)}`, "check the path in LOOP_KEY_FILE");
  }
  return parseKey(pem, path);
}

/** Line endings are left out, so that one text is one identity on every system. */
function readInstructions({ repo }: Session, policy: Policy): [path: string, text: string][] {
  const pathspecs = policy.config.identity?.instructions ?? [];
  const { workTree } = repo;
  if (!workTree || pathspecs.length === 0) return [];
  const isFile = (path: string) => existsSync(join(workTree, path)) && statSync(join(workTree, path)).isFile();
  // Plain file names, the usual case, need no git process.
  const patterns = pathspecs.filter(
    (path) => /[*?[:]/.test(path) || (existsSync(join(workTree, path)) && !isFile(path)),
  );
  const paths = new Set([...pathspecs, ...(patterns.length > 0 ? workTreeFiles(repo, patterns) : [])]);
  return [...paths]
    .filter(isFile)
    .sort()
    .map((path) => [path, decodeLoosely(readFileSync(join(workTree, path))).replaceAll("\r\n", "\n")]);
}

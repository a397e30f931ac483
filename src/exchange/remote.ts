import { unescape as unquote } from "node:querystring";
import { badInput, codeOf, couldNot, LoopError, messageOf } from "../errors.js";
import type { HttpRemote, HttpRepository } from "../git/http.js";
import { parseRecordFile, validRecords } from "../ledger/record-files.js";
import { checkLedgerFile } from "../ledger/scan.js";
import { POLICY_DIR, type Policy, policyAmong, policyFrom, RECORDS_DIR } from "../policy/policy.js";
import type { AnyRecord } from "../records/record.js";
import { withErasures } from "../rules/erasures.js";
import { recordsOf } from "../rules/layered.js";
import type { World } from "../rules/world.js";
import { refuseLarge } from "../session/policy-files.js";
import type { SessionOptions } from "../session/session.js";
import { decode } from "../text/decode.js";
import { clip, plural } from "../text/plain.js";
import { type Environment, redact } from "../text/secrets.js";

export interface RemoteOptions extends Pick<SessionOptions, "env" | "now" | "onProgress" | "signal"> {
  /** For a private repository; `LOOP_TOKEN` by default. It is sent only when the server asks. */
  token?: string;
}

const TOKEN_HINT = "for a private repository, set LOOP_TOKEN to a token that can read it";

/**
 * What a fresh, synced clone of `url` would read: the ledger, and the default branch's record files and policy. It
 * needs no git program, and keeps nothing on disk.
 */
export async function readRemote(url: string, options: RemoteOptions = {}): Promise<World> {
  const { env = process.env, now = () => new Date(), onProgress: say = () => {}, signal } = options;
  const remote = { ...parseRemote(url, options.token, env), signal };
  const { HttpRepository, httpStatusOf } = await import("../git/http.js");
  const repository = new HttpRepository(remote);
  try {
    if (!(await repository.isSha1())) {
      throw couldNot("sha256", "a SHA-256 repository cannot be read without git", "clone it, and run git loop sync");
    }
    const head = await repository.fetch("HEAD", 1);
    const policy = head ? await policyOf(repository, head) : policyFrom({});
    const tip = await repository.fetch(policy.sync.ref);
    if (!tip) say(`hint: ${remote.url} has no ledger at ${policy.sync.ref}; git loop sync sends one`);
    const inLedger = tip ? await ledgerRecords(repository, tip, say) : [];
    const inFiles = head ? await fileRecords(repository, head) : [];
    return { records: withErasures(recordsOf([...inLedger, ...inFiles]), policy), policy, now: now() };
  } catch (error) {
    throw error instanceof LoopError ? error : explain(error, httpStatusOf(error), remote, env);
  } finally {
    repository.close();
  }
}

/** Takes any credentials out of the address, so that it can be shown. */
function parseRemote(text: string, token: string | undefined, env: Environment): HttpRemote {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw badInput(
      "bad-remote",
      "a remote ledger is read from an http or https address",
      "give the repository's clone address, such as https://example.com/team/app.git",
      "for SSH or a path, clone it and run git loop sync",
    );
  }
  const password = token || unquote(url.password) || env.LOOP_TOKEN || unquote(url.username);
  // Forges take a token as the password under any name.
  const username = url.username && unquote(url.username) !== password ? unquote(url.username) : "x-access-token";
  return {
    url: url.origin + url.pathname.replace(/\/+$/, ""),
    credentials: password ? { username, password } : undefined,
  };
}

async function policyOf(repository: HttpRepository, head: string): Promise<Policy> {
  const files = await repository.filesIn(head, POLICY_DIR);
  const path = policyAmong(
    files.map(({ name }) => name),
    "the remote's ",
  );
  const bytes = await files.find(({ name }) => path === `${POLICY_DIR}/${name}`)?.read();
  if (!bytes) return policyFrom({});
  const file = `the remote's ${path}`;
  refuseLarge(bytes.length, file);
  return policyFrom((await import("../policy/parse.js")).parsePolicy(decode(bytes, file), file));
}

async function ledgerRecords(repository: HttpRepository, tip: string, say: (line: string) => void) {
  const records: AnyRecord[] = [];
  let invalid = 0;
  for await (const tree of repository.treesFrom(tip)) {
    for (const { name, read } of await repository.filesIn(tree)) {
      const { record } = checkLedgerFile(name, Buffer.from(await read()).toString());
      if (record) records.push(record);
      else invalid++;
    }
  }
  if (invalid > 0) say(`warning: ${plural(invalid, "invalid record")} set aside; git loop fsck in a clone names each`);
  return records;
}

async function fileRecords(repository: HttpRepository, head: string): Promise<AnyRecord[]> {
  const records: AnyRecord[][] = [];
  for (const { name, read } of await repository.filesIn(head, RECORDS_DIR)) {
    if (name.endsWith(".jsonl")) records.push(validRecords(parseRecordFile(name, await read())));
  }
  return records.flat();
}

function explain(error: unknown, status: number | undefined, remote: HttpRemote, env: Environment): LoopError {
  const { url, credentials } = remote;
  if (status === 401 || status === 403) {
    const what = credentials ? "did not accept the token" : "asks for a token";
    return couldNot("unauthorized", `${url} ${what} (HTTP ${status})`, TOKEN_HINT);
  }
  if (status === 404 || codeOf(error) === "SmartHttpError") {
    return couldNot("no-repository", `there is no git repository at ${url}`, "give its clone address", TOKEN_HINT);
  }
  const said = redact(messageOf((error as Error).cause ?? error), { ...env, LOOP_TOKEN: credentials?.password });
  return couldNot(
    "unreachable",
    `cannot read ${url}: ${clip(said, 300)}`,
    "check the address and the network, then try again",
  );
}

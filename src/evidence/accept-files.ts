// Takes a requester's test files for a request.
import { isUtf8 } from "node:buffer";
import { lstatSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { badInput, refused } from "../errors.js";
import type { AcceptFile } from "../generated/types.js";
import { describeObjects } from "../git/objects.js";
import { requireWorkTree, workTreesOf } from "../git/repo.js";
import { git } from "../git/run.js";
import { fileAt } from "../git/trees.js";
import { sha256 } from "../records/record.js";
import { MAX_INPUT_BYTES } from "../records/validate.js";
import { isPathInside } from "../rules/proof/acceptance.js";
import type { Session } from "../session/session.js";
import { listOf } from "../text/plain.js";
import { heldOutDir, holdOut } from "./held-out.js";

const MAX_VISIBLE_BYTES = 100_000;

export interface Accepting {
  files: AcceptFile[];
  /** Once the request is stored, takes held-out files out of the work tree. */
  finish(): void;
}

export function acceptFiles(session: Session, names: readonly string[], heldOut: boolean): Accepting {
  const { repo, env } = session;
  const top = realpathSync(requireWorkTree(repo));
  const paths = [
    ...new Set(
      names.map((name) =>
        relative(top, resolve(realpathSync(session.dir), name))
          .split(sep)
          .join("/"),
      ),
    ),
  ];
  const contents = paths.map((path) => {
    if (!isPathInside(path))
      throw badInput(
        "bad-path",
        `${path} is outside the repository`,
        "put the test where the check will find it, and name it there",
      );
    const stats = lstatSync(join(top, path), { throwIfNoEntry: false });
    if (!stats?.isFile()) throw badInput("unreadable", `${path} is not a file`, "name each test file");
    if (stats.size > MAX_INPUT_BYTES)
      throw badInput("too-large", `${path} is larger than 256 MiB`, "is it the right file?");
    return { path, bytes: readFileSync(join(top, path)) };
  });
  const described = ({ path, bytes }: (typeof contents)[number]) => ({ path, digest: sha256(bytes) });
  if (!heldOut) {
    const hint = "with --held-out, the files stay out of the ledger";
    const binary = contents.find(({ bytes }) => !isUtf8(bytes));
    if (binary) throw badInput("bad-encoding", `${binary.path} is not UTF-8 text`, hint);
    if (contents.reduce((sum, { bytes }) => sum + bytes.length, 0) > MAX_VISIBLE_BYTES)
      throw badInput("too-large", "a request holds at most 100 kB of tests", hint);
    return { files: contents.map((file) => ({ ...described(file), text: file.bytes.toString() })), finish() {} };
  }

  const store = heldOutDir(env);
  if ([repo.commonDir, ...workTreesOf(repo)].some((dir) => `${store}${sep}`.startsWith(`${dir}${sep}`))) {
    throw badInput(
      "bad-path",
      `${store} is inside the repository, where an agent can read it`,
      "set LOOP_HELD_OUT to a directory outside it",
    );
  }
  const blobs = paths.map((path) => git(repo, ["hash-object", "--", path]));
  const inGit = paths.find((_, at) => describeObjects(repo, [blobs[at] ?? ""])[0]);
  if (inGit) {
    throw refused(
      "not-held-out",
      `git already has ${inGit}, so an agent can read it`,
      "hold out only tests that were never staged, committed or claimed",
    );
  }
  for (const { bytes } of contents) holdOut(env, bytes);
  return {
    files: contents.map(described),
    finish() {
      for (const path of paths) {
        const staged = fileAt(repo, "", path);
        if (staged) git(repo, ["checkout-index", "--force", "--", path]);
        else rmSync(join(top, path));
      }
      session.say(`moved ${listOf(paths)} to ${store}; a verifier elsewhere needs that directory as LOOP_HELD_OUT`);
    },
  };
}

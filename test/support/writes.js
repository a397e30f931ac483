// The quickest real writes and reads, for tests of what lies under them.

import { read } from "../../src/session/read.ts";
import { claim } from "../../src/verbs/claim.ts";

export const note = (place, title, sessionOptions) => place.do(claim, { title, blocked: "a test" }, sessionOptions);

/** The titles of a repository's claims, sorted. */
export const titles = (place) =>
  place.do(async (session) =>
    [...(await read(session)).records.newest({ type: "claim" })].map(({ body }) => body.title).sort(),
  );

export const statusOf = (place, { id }) =>
  place.do(async (session) => {
    const { withStatus } = await import("../../src/rules/status/status.ts");
    const world = await read(session);
    return withStatus(world, world.records.get(id)).status;
  });

/** Commits files on the ledger with git alone, as another tool or a later release might. */
export function commitOnLedger(place, files) {
  const pipe = (args, input) => place.run("git", args, { input }).stdout.trim();
  const entries = Object.entries(files).map(
    ([name, text]) => `100644 blob ${pipe(["hash-object", "-w", "--stdin"], text)}\t${name}\n`,
  );
  const tip = pipe(["rev-parse", "-q", "--verify", "refs/loop/ledger"]);
  const commit = place.git(
    "commit-tree",
    "-m",
    "foreign",
    ...(tip ? ["-p", tip] : []),
    pipe(["mktree"], entries.join("")),
  );
  place.git("update-ref", "refs/loop/ledger", commit);
  return commit;
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

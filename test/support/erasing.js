import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { erase } from "../../src/exchange/erase.ts";
import { sync } from "../../src/exchange/sync.ts";
import { read } from "../../src/session/read.ts";
import { writeAny, writeOne } from "../../src/session/write.ts";
import { POLICY, sandbox } from "./sandbox.js";

export const SECRET = "hunter2-9f8e7d6c5b4a";
export const LEDGER = "refs/loop/ledger";

/** A remote and three clones. */
export function team(policy = {}) {
  const box = sandbox();
  const a = box.repo("a", { policy: { ...POLICY, ...policy } });
  const remote = box.remote(a);
  return { box, remote, a, b: box.clone(remote, "b"), c: box.clone(remote, "c") };
}

export const put = (place, type, body, about) =>
  place.do((session) => writeOne(session, () => ({ type, body, about })));
export const note = (place, title) => put(place, "claim", { title, outcome: "blocked", reason: "waiting" });
export const store = (place, ...records) => place.do((session) => writeAny(session, () => records));
export const erasing = (place, ...records) => place.do(erase, { ids: records.map(({ id }) => id), why: "a leak" });
export const seen = (place, { id }) => place.do(async (session) => (await read(session)).records.get(id));

/** Syncs each in turn, and returns what they said. */
export async function syncs(...places) {
  const said = [];
  for (const place of places) await place.do(sync, {}, { onProgress: (line) => said.push(line), random });
  return said.join("\n");
}

/** No waiting between tries. */
const random = (bytes) => (bytes === 1 ? Buffer.alloc(1) : crypto.getRandomValues(new Uint8Array(bytes)));

export const reaches = (place, text) =>
  place
    .run("sh", ["-c", "git rev-list --objects --no-object-names --all --reflog | git cat-file --batch"])
    .stdout.includes(text);

/** Where a clone has the text: in any object, reachable or not, or in the bytes of any file of its git directory. */
export function tracesOf(place, text) {
  const dir = place.git("rev-parse", "--absolute-git-dir");
  const files = readdirSync(dir, { recursive: true }).filter(
    (file) => statSync(join(dir, file)).isFile() && readFileSync(join(dir, file)).includes(text),
  );
  return place.git("cat-file", "--batch-all-objects", "--batch").includes(text) ? ["objects", ...files] : files;
}

/** As a release that knows no erasure syncs: it joins the two histories, and pushes the join. */
export function oldSync(place) {
  place.git("fetch", "-q", "origin", `+${LEDGER}:refs/old/theirs`);
  const empty = place.run("git", ["mktree"], { input: "" }).stdout.trim();
  const who = ["-c", "user.name=Old Hand", "-c", "user.email=old@example.com"];
  const join = place.git(
    ...who,
    "commit-tree",
    empty,
    "-p",
    LEDGER,
    "-p",
    "refs/old/theirs",
    "-m",
    "loop: join two ledgers",
  );
  place.git("update-ref", "-d", "refs/old/theirs");
  place.git("update-ref", LEDGER, join);
  return place.run("git", ["push", "-q", "origin", LEDGER]);
}

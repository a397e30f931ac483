// What a CI job pays in a fresh clone, and the first status after records of an awkward shape arrive.
import { generateKeyPairSync, hash, sign, verify } from "node:crypto";
import { rmSync } from "node:fs";
import canonicalize from "canonicalize";
import { loop } from "../scratch.js";
import { PRINT_BLOBS } from "./heavy.js";
import { against, count, interleaved, printTable, seconds } from "./measure.js";
import { recordsOfShape, SHAPES, SHAPES_POLICY } from "./shapes.js";

export async function coldClone(top, projects, rounds) {
  const { privateKey, publicKey } = generateKeyPairSync("ed25519");
  const message = Buffer.alloc(84);
  const signature = sign(null, message, privateKey);
  const rows = [];
  for (const size of projects.keys()) {
    const fresh = top.at("fresh").with({ LOOP_ACTOR: "job" });
    const clone = () => {
      rmSync(fresh.dir, { recursive: true, force: true });
      top.git("clone", "-q", "--no-local", `p${size}.git`, "fresh");
      fresh.git("switch", "-qc", "work");
      fresh.write("app.txt", "changed\n");
      fresh.git("commit", "-qam", "Change");
    };
    const cases = {
      git() {
        clone();
        return () => fresh.run(["sh", "-c", `git fetch -q origin refs/loop/ledger:refs/loop/ledger && ${PRINT_BLOBS}`]);
      },
      gate() {
        clone();
        return () => {
          fresh.loop("sync", "--fetch-only");
          const { status, stderr } = fresh.attempt(loop("gate", "--range", "origin/main..HEAD"));
          if (status !== 1) throw new Error(`the gate must be closed: ${stderr}`);
        };
      },
      status: () => () => fresh.loop("status"),
      // Of each 20 records, 6 are signed verdicts.
      signatures: () => () => {
        for (let n = 0; n < 0.3 * size; n++) verify(null, message, publicKey, signature);
      },
    };
    const ms = await interleaved(cases, size > 100_000 ? 1 : Math.min(rounds, 3), 0);
    const ratios = [against(ms.gate / ms.git, 2.5), against((ms.gate + ms.status) / ms.git, 2.5)];
    rows.push([count(size), ...[ms.git, ms.gate, ms.status, ms.signatures].map(seconds), ...ratios]);
  }
  const head = ["Records", "git fetches and prints", "sync and gate", "First status", "Its signatures alone"];
  printTable("A fresh clone, in seconds", [...head, "sync and gate / git (target 2.5)", "With status"], rows);
}

const SIZES = [30, 300, 3000];

export async function shapes(top) {
  const rows = [];
  for (const [at, name] of Object.keys(SHAPES).entries()) {
    const cases = Object.fromEntries(SIZES.map((n) => [n, () => arrived(top.repo(`shape-${at}-${n}`), name, n)]));
    const ms = await interleaved(cases, 1, 0);
    rows.push([name, ...SIZES.map((n) => seconds(ms[n])), against(ms[3000] / ms[300], 10)]);
  }
  const head = ["Shape", ...SIZES.map(count), "3,000 / 300 (target 10)"];
  printTable("The first status after the records arrive, in seconds", head, rows);
}

function arrived(repo, shape, n) {
  repo.write(".loopstate/config.yaml", JSON.stringify(SHAPES_POLICY));
  repo.git("add", "-A");
  repo.git("commit", "-qm", "Start");
  const files = recordsOfShape(shape, n)
    .map((stored) => canonicalize(stored))
    .map((text) => `M 100644 inline ${hash("sha256", text)}.json\ndata ${text.length}\n${text}\n`);
  const commit = "commit refs/loop/ledger\ncommitter Dev <dev@example.com> 946684800 +0000\ndata 0\n";
  repo.run(["git", "fast-import", "--quiet"], { input: commit + files.join("") });
  repo.loop("log", "--type", "identity");
  return () => repo.loop("status");
}

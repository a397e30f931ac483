import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Runs `use` with a directory that is gone afterwards. */
export function withScratchDir<T>(use: (dir: string) => T): T {
  const dir = mkdtempSync(join(tmpdir(), "git-loop-"));
  try {
    return use(dir);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

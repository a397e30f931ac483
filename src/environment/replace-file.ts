import { lstatSync, mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { badInput } from "../errors.js";
import { isPathInside } from "../rules/proof/acceptance.js";

/**
 * Puts a file in a checkout, or takes it out, and returns what was there. The code under test chose what else the
 * checkout holds, so no link on the way is followed.
 */
export function replaceInside(
  dir: string,
  path: string,
  content: string | Buffer | undefined,
  time: Date,
): Buffer | undefined {
  const steps = path.split("/");
  if (!isPathInside(path))
    throw badInput("bad-path", `${path} is not a path inside the repository`, "make the request again");
  for (let depth = 1; depth < steps.length; depth++) {
    const parent = join(dir, ...steps.slice(0, depth));
    if (lstatSync(parent, { throwIfNoEntry: false })?.isDirectory()) continue;
    rmSync(parent, { force: true });
    mkdirSync(parent);
  }
  const file = join(dir, path);
  const stats = lstatSync(file, { throwIfNoEntry: false });
  const held = stats?.isFile() ? readFileSync(file) : undefined;
  rmSync(file, { force: true, recursive: true });
  if (content === undefined) return held;
  writeFileSync(file, content, {
    flag: "wx",
    mode: stats?.isFile() ? stats.mode : content.toString().startsWith("#!") ? 0o755 : 0o644,
  });
  utimesSync(file, time, time);
  return held;
}

// Where CI gets git loop from. Never from a registry by name: whoever holds that name there would hold the key.
import { execSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { badInput, couldNot, messageOf } from "../errors.js";
import { isAddress } from "../forges/shared/scripts.js";
import type { Session } from "../session/session.js";

/** Where a tarball is committed. */
export const TARBALL = ".loopstate/git-loop.tgz";

export interface Source {
  /** For the CI files. */
  package: string;
  /** The bytes to be written to `TARBALL`. */
  tarball?: string;
}

// It goes into shell and YAML, so it has none of their special characters, and no credentials.
const ADDRESS = /^((git\+)?https?:\/\/|git\+ssh:\/\/(git@)?|git\+file:\/\/)[\w.:[\]-]*\/[\w./%+~-]+(#[\w./-]+)?$/;

const isTarball = (name: string): boolean => /\.(tgz|tar\.gz)$/.test(name);

const badSource = (message: string) =>
  badInput(
    "bad-package",
    message,
    "--package takes a git URL (git+https://example.com/git-loop.git#COMMIT), a tarball's URL, or a .tgz file",
    "without it, a tarball of this very copy of git loop is put in the repository",
  );

/** What was given, else what the files already use, else this copy of the program. */
export function findSource(session: Session, workTree: string, given?: string, earlier?: string): Source {
  const wanted = given ?? earlier;
  if (wanted !== undefined && isAddress(wanted)) {
    if (!ADDRESS.test(wanted)) throw badSource("the package's address has credentials or unusual characters");
    // npm would download a repository's web page, and take it for a tarball.
    return { package: wanted.startsWith("http") && !isTarball(wanted) ? `git+${wanted}` : wanted };
  }
  if (given === undefined) {
    return { package: TARBALL, tarball: existsSync(join(workTree, TARBALL)) ? undefined : packSelf(session) };
  }
  const path = resolve(session.dir, given);
  if (!isTarball(path) || !statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw badSource(`"${given}" is neither an address nor a tarball`);
  }
  return { package: TARBALL, tarball: readFileSync(path, "latin1") };
}

const isLibrary = (path: string): boolean => /^(index\.|types$)/.test(basename(path));

/** Only the command is packed, and without the scripts that would have npm build it again. */
function packSelf({ env }: Session): string {
  const manifest = createRequire(import.meta.url).resolve("git-loop/package.json");
  const { name, version, license, type, engines, bin, exports, dependencies } = JSON.parse(
    readFileSync(manifest, "utf8"),
  );
  const dir = mkdtempSync(join(tmpdir(), "git-loop-pack-"));
  try {
    for (const path of ["dist", "LICENSE"]) {
      cpSync(join(dirname(manifest), path), join(dir, path), { recursive: true, filter: (from) => !isLibrary(from) });
    }
    const kept = { name, version, license, type, engines, bin, exports, dependencies };
    writeFileSync(join(dir, "package.json"), JSON.stringify(kept, null, 2));
    execSync("npm pack --offline --no-update-notifier", { cwd: dir, env, stdio: "pipe" });
    return readFileSync(join(dir, `${name}-${version}.tgz`), "latin1");
  } catch (error) {
    throw couldNot("no-package", `cannot pack git loop: ${messageOf(error)}`, "put npm on PATH, or pass --package");
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

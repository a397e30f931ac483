// Editable installs live inside whichever Python the evidence starts, so they are redirected from inside it.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { runCommand } from "../evidence/command.js";
import { splitLines } from "../git/run.js";
import type { Environment } from "../text/secrets.js";
import type { Places } from "./sandbox/view.js";

/** Python imports `sitecustomize` after it has read the `.pth` files. This one notes in `seen` what it redirects. */
const siteCustomize = ({ workTrees, checkout }: Places): string => String.raw`import os, sys

CHECKOUT = ${JSON.stringify(checkout)}
WORK_TREES = ${JSON.stringify(workTrees)}
HERE = os.path.dirname(__file__)

def note(text):
    try:
        with open(os.path.join(HERE, "seen"), "a") as seen:
            seen.write(text)
    except OSError:
        pass

def under(top, path):
    return (path + os.sep).startswith(top + os.sep)

def counterpart(path, other_clones=False):
    if not path or not os.path.isabs(path) or "site-packages" in path or "dist-packages" in path:
        return None
    top = path = os.path.realpath(path)
    if under(CHECKOUT, path):
        return None
    while top != os.path.dirname(top):
        if top in PREFIXES:
            return None
        same = os.path.normpath(os.path.join(CHECKOUT, os.path.relpath(path, top)))
        is_clone = other_clones and os.path.isfile(same) and os.path.exists(os.path.join(top, ".git"))
        if top in WORK_TREES or is_clone:
            note(os.path.relpath(path, top) + "\n")
            return same
        top = os.path.dirname(top)

class Redirect:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        for finder in sys.meta_path[sys.meta_path.index(cls) + 1:]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            same = spec.has_location and counterpart(spec.origin, True)
            if same and not os.path.exists(same):
                raise ModuleNotFoundError("No module named %r" % name, name=name)
            if same:
                from importlib.util import spec_from_file_location
                return spec_from_file_location(name, same)
            folders = list(spec.submodule_search_locations or [])
            moved = [counterpart(folder) or folder for folder in folders]
            if moved != folders:
                spec.submodule_search_locations = moved
            return spec

note("")
PREFIXES = [os.path.realpath(prefix) for prefix in (sys.prefix, getattr(sys, "base_prefix", sys.prefix))]
sys.path[:] = [counterpart(entry) or entry for entry in sys.path if entry != HERE]
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        for folder in getattr(module, "MAPPING", {}).values():
            counterpart(os.path.dirname(folder))
sys.meta_path.insert(0, Redirect)

ours = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    pass
finally:
    # Python 2 empties a module that nothing refers to.
    Redirect.module = ours
    sys.modules.setdefault("sitecustomize", ours)
`;

const guardDir = ({ aside }: Places): string => join(aside, "python");
const seenFile = (places: Places): string => join(guardDir(places), "seen");

export function withPythonRedirected(places: Places, env: Environment): Environment {
  mkdirSync(guardDir(places), { recursive: true });
  writeFileSync(join(guardDir(places), "sitecustomize.py"), siteCustomize(places));
  return { ...env, PYTHONPATH: [guardDir(places), env.PYTHONPATH].filter(Boolean).join(delimiter) };
}

const PROBE_MS = 30_000;

/**
 * A command that sets PYTHONPATH afresh, or isolates Python, drops the redirection. Returns a folder of the work tree
 * that it may then have imported from.
 */
export async function escapedImport(
  places: Places,
  run: string,
  output: string,
  env: Environment,
  wrap?: string[],
): Promise<string | undefined> {
  const drops = /PYTHONPATH=(?!\S*\$\{?PYTHONPATH)|python[\d.]* -\w*[IE]|\benv -i\b/.test(run);
  const wasGuarded = existsSync(seenFile(places)) && !drops;
  if (wasGuarded || !/python|pytest|\.py\b|^Ran \d+ tests? in|\d+ (passed|failed) in \d/im.test(`${run}\n${output}`))
    return undefined;
  rmSync(seenFile(places), { force: true, recursive: true });
  writeFileSync(seenFile(places), "");
  const options = { cwd: places.checkout, env: { ...env, PYTHONPATH: guardDir(places) }, timeoutMs: PROBE_MS };
  const named = /[\w./-]*python[\d.]*(?=\s)/.exec(run)?.[0];
  await runCommand(named ? `${named} -c ""` : 'python3 -c "" || python -c ""', { ...options, wrap, onOutput() {} });
  // What the command itself puts on the path comes before any install.
  const first = /PYTHONPATH=(\S*)/.exec(run)?.[1]?.split(":") ?? [];
  const own = first.map((dir) => join(dir.replace(/["']/g, "").replace(/^\$(\{?PWD\}?|\(pwd\))/, "."), "."));
  return splitLines(readFileSync(seenFile(places), "utf8")).find((dir) => !own.includes(dir));
}

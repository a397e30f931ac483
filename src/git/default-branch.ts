import { fromRefFiles, type RefFiles } from "./plain-files.js";
import { type GitContext, git, splitLines } from "./run.js";

/** The branch that work is merged into. It has at least one of `remote` and `local`. */
export interface DefaultBranch {
  name: string;
  /** The remote's copy where there is one, since changes are measured from what others have too. */
  tip: string;
  remote: string | undefined;
  local: string | undefined;
  checkedOut: boolean;
}

const USUAL_NAMES = ["main", "master", "trunk", "develop"];

type Branches = Map<string, { tip: string; target: string; checkedOut: boolean }>;

function branchesFromGit(repo: GitContext, wanted: string[]): Branches {
  const format = "--format=%(refname)\t%(objectname)\t%(symref)\t%(HEAD)";
  const lines = git(repo, ["for-each-ref", format, "refs/heads", ...wanted.map((name) => `refs/remotes/*/${name}`)]);
  return new Map(
    splitLines(lines).map((line) => {
      const [ref = "", tip = "", target = "", mark] = line.split("\t");
      return [ref, { tip, target, checkedOut: mark === "*" }];
    }),
  );
}

/** The same, less local branches that cannot be the default one. */
function branchesInFiles(files: RefFiles, wanted: string[]): Branches | undefined {
  if (wanted.some((name) => /[*?[\\]/.test(name))) return undefined;
  const head = files.read("HEAD").target;
  const branches: Branches = new Map();
  const add = (ref: string) => {
    const { tip, target = "" } = files.read(ref);
    if (tip) branches.set(ref, { tip, target, checkedOut: ref === head });
    return target;
  };
  const nameOf = (ref: string) => ref.split("/").slice(3).join("/");
  const targets = files.names("refs/remotes").flatMap((ref) => (wanted.includes(nameOf(ref)) ? add(ref) : []));
  const names = new Set([...wanted, ...targets.map(nameOf)].map((name) => `refs/heads/${name}`));
  const locals = files.names("refs/heads");
  for (const ref of locals) if (names.has(ref)) add(ref);
  // Two show that there is more than one.
  for (const ref of locals) {
    if ([...branches.keys()].filter((each) => each.startsWith("refs/heads/")).length > 1) break;
    add(ref);
  }
  return branches;
}

/** The `configured` branch; else the remote's HEAD, a branch with a usual name, or the only one there is. */
export function defaultBranch(repo: GitContext, remote = "origin", configured?: string): DefaultBranch | undefined {
  const wanted = configured ? [configured] : ["HEAD", ...USUAL_NAMES];
  const refs = fromRefFiles(repo, (files) => branchesInFiles(files, wanted)) ?? branchesFromGit(repo, wanted);
  const under = (dir: string) => [...refs.keys()].flatMap((ref) => (ref.startsWith(dir) ? ref.slice(dir.length) : []));
  const remotes = [...new Set(under("refs/remotes/").map((ref) => ref.split("/")[0]))];
  // A second remote may be a stranger's fork, so one with another name counts only when it is alone.
  const home = [remote, "origin"].find((name) => remotes.includes(name)) ?? (remotes.length === 1 ? remotes[0] : "");
  const head = configured ? undefined : refs.get(`refs/remotes/${home}/HEAD`);
  const locals = under("refs/heads/");
  const name =
    head?.target.slice(`refs/remotes/${home}/`.length) ||
    wanted.find((each) => each !== "HEAD" && (refs.has(`refs/remotes/${home}/${each}`) || locals.includes(each))) ||
    // A clone of one branch has only that one, whichever it is.
    (!configured && locals.length === 1 && !git(repo, ["remote"]) ? locals[0] : undefined);
  const [there, here] = [head ?? refs.get(`refs/remotes/${home}/${name}`), refs.get(`refs/heads/${name}`)];
  const tip = there?.tip ?? here?.tip;
  if (!name || !tip) return undefined;
  return { name, tip, remote: there?.tip, local: here?.tip, checkedOut: here?.checkedOut ?? false };
}

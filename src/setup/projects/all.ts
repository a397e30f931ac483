import { existsSync, readFileSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { messageOf } from "../../errors.js";
import { type GitContext, runGit } from "../../git/run.js";
import { workTreeFiles } from "../../git/trees.js";
import { decodeLoosely } from "../../text/decode.js";
import { cargo, cmake, go, make } from "./compiled.js";
import { gradle, maven } from "./java.js";
import { node } from "./node.js";
import type { Files, Project } from "./project.js";
import { python } from "./python.js";
import { ruby } from "./ruby.js";

const PIPELINE = /^(\.(github|gitea|forgejo)\/workflows\/[^/]+|\.gitlab-ci\.yml|\.circleci\/config\.yml)$/;

/** `repo` is at the top of the work tree. */
export function filesIn(repo: GitContext): Files {
  const paths = workTreeFiles(repo, []);
  const held = new Set(paths);
  const isFile = (path: string) =>
    held.has(path) && statSync(join(repo.cwd, path), { throwIfNoEntry: false })?.isFile();
  const text = (path: string) => (isFile(path) ? decodeLoosely(readFileSync(join(repo.cwd, path))) : "");
  return {
    paths,
    has: (...names) => names.some(isFile),
    text,
    pipelines: () => paths.flatMap((path) => (PIPELINE.test(path) ? text(path) : [])).join("\n"),
    ignores: (path) => runGit(repo, ["check-ignore", "--quiet", "--no-index", "--", path]).status === 0,
    isOnPath: (program) => (repo.env.PATH ?? "").split(delimiter).some((dir) => existsSync(join(dir, program))),
  };
}

export function projectsIn(files: Files, say: (line: string) => void): Project[] {
  const foundBy = (...finders: ((files: Files) => Project | undefined)[]) =>
    finders.flatMap((find) => {
      try {
        return find(files) ?? [];
      } catch (error) {
        say(`warning: no ${find.name} check is proposed: ${messageOf(error)}`);
        return [];
      }
    });
  const found = foundBy(node, cargo, go, python, maven, gradle, ruby, cmake);
  // A Makefile's target usually calls one of the others.
  return found.some(({ test }) => test) ? found : [...found, ...foundBy(make)];
}

import { type GitContext, git } from "./run.js";

export interface GitUser {
  name: string | undefined;
  /** `Name <email>`, as git would write it on a commit. */
  committer: string;
}

/** Stands in on machines with no git identity, such as CI, where a verdict must still be recorded. */
const NOBODY = "git loop <git-loop@localhost>";

const known = new WeakMap<GitContext, GitUser>();

/** Asked once for each opening of a repository. */
export function gitUser(repo: GitContext): GitUser {
  const user = known.get(repo) ?? askUser(repo);
  known.set(repo, user);
  return user;
}

function askUser(repo: GitContext): GitUser {
  const variables = git(repo, ["var", "-l"]).split("\n");
  const last = (name: string) => variables.findLast((line) => line.startsWith(`${name}=`))?.slice(name.length + 1);
  const [, name, email] = /^(.*) <(.*)> \d+ [+-]\d+$/.exec(last("GIT_COMMITTER_IDENT") ?? "") ?? [];
  return { name: last("user.name") || name || undefined, committer: name && email ? `${name} <${email}>` : NOBODY };
}

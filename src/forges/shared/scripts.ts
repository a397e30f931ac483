// The shell that every forge's CI files share. It runs under bash with -e and pipefail.
import { INSTALL_SANDBOX } from "../../environment/sandbox/install.js";

/** What a repository's CI files were written for. */
export interface Settings {
  /** An address that npm can pack, or the path of a tarball in the repository. */
  package: string;
  shards: number;
}

export const isAddress = (source: string): boolean => source.includes("://");

/** Lines for a YAML block scalar that starts at `depth` spaces. */
export const block = (depth: number, ...scripts: string[]): string =>
  ["|", ...scripts.flatMap((script) => script.split("\n"))].join(`\n${" ".repeat(depth)}`);

const NO_SECRETS = "env -u LOOP_KEY -u LOOP_KEY_FILE -u LOOP_TOKEN";

/**
 * Leaves the command in "$tool/bin". npm cannot install from a git URL globally, but can pack one. It works outside the
 * checkout and without secrets, and a tarball is read from `rev`, so the change has no say in what is installed.
 * SQLite's binary needs a later glibc than Node does, so where it does not load it is compiled.
 */
export function installScript(source: string, rev = "HEAD"): string {
  // npm 12 fetches from no address unless told to. Older versions ignore the option.
  const allow = source.startsWith("git+") ? "--allow-git=all" : "--allow-remote=all";
  const obtain = isAddress(source)
    ? `(cd "$tool" && ${NO_SECRETS} npm pack ${allow} --loglevel=error "${source}")`
    : `git show "${rev}:${source}" > "$tool/git-loop.tgz"`;
  return `tool=$(mktemp -d)
${obtain}
(cd "$tool" && npm install --global --prefix "$tool" --ignore-scripts --no-audit --no-fund ./*.tgz)
(cd "$tool/lib/node_modules/git-loop" && { node -e 'require("@photostructure/sqlite")' 2>/dev/null || ${NO_SECRETS} npm rebuild --loglevel=error @photostructure/sqlite; })`;
}

export const SANDBOX = INSTALL_SANDBOX.join("\n");

/**
 * A claim's own commands are allowed: they run only where the change's code runs anyway. The audit's draws are sent at
 * once, so that cancelling the run does not undo them.
 */
export const PLAN = `range=$(git loop bot --print-range)
git loop sync --fetch-only
mkdir -p "$LOOP_DIR"
git loop verify --range "$range" --allow-commands --plan "$LOOP_DIR/plan.json"
if [ -n "\${LOOP_KEY:-}\${LOOP_KEY_FILE:-}" ]; then git loop sync; fi`;

/** The scheme and host of `$origin`. */
export const SERVER = `\${origin%/"\${origin#*://*/}"}`;

/**
 * Brings the submodules and Git LFS files of every commit in the plan into the clone, with the token in the variable
 * `token`. It runs none of the change's code, and the token goes only to the forge and into no file. What it cannot
 * fetch, the verdict names.
 */
export const fetchCode = (user: string, token: string): string => `(
  origin=$(git remote get-url origin)
  server=${SERVER}
  host=\${server#*://}
  export GIT_TERMINAL_PROMPT=0 GIT_LFS_SKIP_SMUDGE=1 GIT_CONFIG_COUNT=3
  export GIT_CONFIG_KEY_0="credential.$server.helper"
  export GIT_CONFIG_VALUE_0='!f() { echo username=${user}; echo "password=$${token}"; }; f'
  export GIT_CONFIG_KEY_1="url.$server/.insteadOf" GIT_CONFIG_VALUE_1="git@\${host%:*}:"
  export GIT_CONFIG_KEY_2="url.$server/.insteadOf" GIT_CONFIG_VALUE_2="ssh://git@\${host%:*}/"
  if authority=$(git config --get-urlmatch http.sslCAInfo "$origin"); then
    export GIT_CONFIG_COUNT=4 GIT_CONFIG_KEY_3="http.$server.sslCAInfo" GIT_CONFIG_VALUE_3="$authority"
  fi
  large='if git grep -q filter=lfs -- ":(glob)**/.gitattributes"; then git lfs fetch -I "" -X "" origin HEAD || true; fi'
  start=$(git rev-parse HEAD)
  for commit in $(node -p '[...new Set(require(process.argv[1]).jobs.map((job) => job.commit))].join(" ")' "$LOOP_DIR/plan.json"); do
    git grep -qE 'filter=lfs|^.submodule ' "$commit" -- .gitmodules ":(glob)**/.gitattributes" || continue
    git checkout --quiet --force --detach "$commit"
    git submodule --quiet sync --recursive && git submodule --quiet update --init --recursive --force || true
    sh -c "$large"
    git submodule --quiet foreach --recursive "$large" || true
  done
  if [ "$(git rev-parse HEAD)" != "$start" ]; then git checkout --quiet --force --detach "$start"; fi
)`;

export const RUN = `git loop verify --from "$LOOP_DIR/plan.json" --shard "$SHARD/$SHARDS" --out "$LOOP_DIR/results-$SHARD.json"`;

/** It plans again, since all that an earlier job left behind may be the work of the change's code. */
export const ATTEST = `range=$(git loop bot --print-range)
git loop sync --fetch-only
shopt -s nullglob
range=$(git loop attest --range "$range" --print-range "$LOOP_DIR"/results-*.json || echo "$range")
git loop attest --range "$range" --allow-commands "$LOOP_DIR"/results-*.json || echo "going on, so that the gate says what is missing"
git loop bot --approvals --range "$range" || echo "going on without the approvals"`;

/** For a job that a fork started, which has no key to attest with and no right to write. */
export const stopOnFork = (condition: string, remedy: string): string => `if ${condition}; then
  echo "The results are in the log of the job that ran the evidence."
  echo "Nothing is recorded for a fork until a maintainer reads the change, then ${remedy}."
  exit 1
fi`;

/** A failed sync does not cost the report, nor the other way round. Either fails the job, as a closed gate does. */
export const REPORT = `trouble=0
git loop sync || trouble=$?
git loop bot --range "$range" || trouble=$?
git loop gate --range "$range"
exit "$trouble"`;

/** `--escalate` records whom it has told, so that it does not tell them again. */
export const HEALTH = `git loop sync --fetch-only
unhealthy=0
git loop health --escalate || unhealthy=$?
git loop sync
exit "$unhealthy"`;

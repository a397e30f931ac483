const STARTS = "bwrap --unshare-pid --ro-bind / / --proc /proc true";

/**
 * POSIX shell for the pipeline job that runs evidence: it installs bubblewrap and lets it start, as far as the runner
 * allows. Each line stands alone, and none fails the job: `verify` says when it has no sandbox.
 */
export const INSTALL_SANDBOX: readonly string[] = [
  'as_root=; [ "$(id -u)" = 0 ] || as_root="sudo -n"',
  'if [ "$(uname)" = Linux ] && ! command -v bwrap >/dev/null; then $as_root sh -c "apt-get update -qq && apt-get install -y -qq --no-install-recommends bubblewrap || apk add -q bubblewrap || dnf install -y -q bubblewrap" >/dev/null 2>&1 || echo "bubblewrap could not be installed"; fi',
  // Ubuntu 24.04 keeps user namespaces from programs without an AppArmor profile. The setting holds for the whole
  // machine, so it is changed only on one that is thrown away after the job.
  `if [ "\${RUNNER_ENVIRONMENT:-}" = github-hosted ] && ! ${STARTS} 2>/dev/null; then $as_root sysctl -qw kernel.apparmor_restrict_unprivileged_userns=0 || true; fi`,
];

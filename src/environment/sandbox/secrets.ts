// Where a machine keeps what other people's code must not reach.
import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { heldOutDir } from "../../evidence/held-out.js";
import { existing } from "../../evidence/paths.js";
import { stateHome } from "../../session/state-home.js";
import type { Environment } from "../../text/secrets.js";

export const homeOf = (env: Environment): string => env.HOME || homedir();

export const configOf = (env: Environment): string => env.XDG_CONFIG_HOME || join(homeOf(env), ".config");

/** Signing keys, held-out tests and the runner's checkouts. No setting shows them. `dir` is where the caller's relative paths start. */
export const ownSecrets = (env: Environment, dir: string): string[] =>
  existing([
    env.LOOP_KEY_FILE && resolve(dir, env.LOOP_KEY_FILE),
    join(configOf(env), "git-loop"),
    join(homeOf(env), ".config/git-loop"),
    heldOutDir(env),
    stateHome(env),
  ]);

const words = (text: string): string[] => text.trim().split(/\s+/);

const IN_HOME = words(`
  .ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .git-credential-cache .gitconfig .npmrc .pypirc .pgpass
  .my.cnf .vault-token .password-store .terraform.d/credentials.tfrc.json .gem/credentials .cargo/credentials
  .cargo/credentials.toml .cache/huggingface/token .cache/huggingface/stored_tokens .cache/git/credential
  .local/share/keyrings .claude .claude.json .codex .gemini .mozilla .bash_history .zsh_history Library/Keychains
  Library/Cookies`);
const IN_CONFIG = words(`
  gh hub glab-cli tea gcloud op rclone sops github-copilot containers/auth.json git/credentials git/config
  google-chrome chromium`);
/** A socket answers on a read-only mount too, and these start programs outside the sandbox. */
const ON_MACHINE = words(`
  /run/docker.sock /var/run/docker.sock /run/docker /run/containerd /run/podman /run/dbus /run/systemd/private
  /run/snapd.socket /run/libvirt /run/screen /run/user /run/WSL /run/secrets /run/credentials
  /var/snap/lxd/common/lxd/unix.socket /etc/shadow /etc/gshadow /etc/ssl/private`);
const NAMED_BY = words(`
  SSH_AUTH_SOCK GNUPGHOME KUBECONFIG DOCKER_CONFIG GH_CONFIG_DIR GLAB_CONFIG_DIR NETRC GOOGLE_APPLICATION_CREDENTIALS
  AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE CODEX_HOME CLAUDE_CONFIG_DIR GIT_CONFIG_GLOBAL`);

/** `allowed` are the variables that the policy lets through. */
export const credentialStores = (env: Environment, allowed: readonly string[] = []): string[] =>
  existing([
    ...IN_HOME.map((path) => join(homeOf(env), path)),
    ...IN_CONFIG.map((path) => join(configOf(env), path)),
    ...ON_MACHINE,
    ...NAMED_BY.filter((name) => !allowed.includes(name)).map((name) => env[name]),
    ...["credentials", "credentials.toml"].map((name) => env.CARGO_HOME && join(env.CARGO_HOME, name)),
    // The steps of a GitHub job, with their secrets filled in, and the token of its checkout.
    env.RUNNER_TEMP,
  ]).filter((path) => !statSync(path, { throwIfNoEntry: false })?.isCharacterDevice());

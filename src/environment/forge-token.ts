// Keeps a forge's token from agents and checks. It can be in a variable, in git's settings, in a credential helper's
// store, or with the forge's own program.

import { mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { maskingVariable } from "../evidence/command.js";
import { existing } from "../evidence/paths.js";
import type { Repo } from "../git/repo.js";
import { git } from "../git/run.js";
import type { Environment } from "../text/secrets.js";
import { configOf, homeOf } from "./sandbox/secrets.js";
import { gitSetting, HAS_LOGIN } from "./sandbox/settings.js";

export interface Hidden {
  /** For agents and checks. The token is still masked in all that is kept. */
  env: Environment;
  /** For their sandboxes to hide. */
  secretFiles: string[];
}

interface Setting {
  scope: string;
  file: string | undefined;
  key: string;
  value: string;
}

const GIVES_ACCESS = /^(credential\.|core\.askpass$|http\.(.*\.)?(extraheader|cookiefile)$)/;
const OF_GIT = /^(GIT_CONFIG_(COUNT|PARAMETERS|KEY_\d+|VALUE_\d+)|(GIT|SSH)_ASKPASS|VSCODE_GIT_\w+)$/;
/** Where people write a token down themselves. These are hidden only if they hold it. */
const DOTFILES = ".bashrc .bash_profile .bash_history .profile .zshrc .zshenv .zprofile .zsh_history .npmrc .env";
const LARGEST_BYTES = 8 * 1024 * 1024;

/** `variables` are the names that a token goes by. */
export function hideToken(repo: Repo, env: Environment, token: string, variables: readonly string[]): Hidden {
  const settings = settingsOf(repo);
  const named = variables.flatMap((name) => env[name]?.trim() || []);
  const secrets = [...new Set([token, ...named, ...settings.flatMap(passwordIn)])].filter(({ length }) => length >= 8);
  const holdsSecret = (text: string) => secrets.some((secret) => text.includes(secret));
  const isSecret = ({ key, value }: Setting) =>
    GIVES_ACCESS.test(key) || HAS_LOGIN.test(`${key} ${value}`) || holdsSecret(`${key} ${value}`);

  const home = homeOf(env);
  const secret = settings.filter(isSecret);
  // A helper's arguments name its store, or the script that prints the token.
  const ofHelpers = secret.flatMap(({ value }) => value.match(/(~|\$HOME)?\/[^\s"';)]+/g) ?? []);
  const maybe = [
    ...[...ofHelpers, env.GIT_ASKPASS ?? []].flat().map((path) => path.replace(/^(~|\$HOME)/, () => home)),
    ...DOTFILES.split(" ").map((name) => join(home, name)),
    ...(repo.workTree ? [".env", ".env.local", ".envrc"].map((name) => join(repo.workTree ?? "", name)) : []),
    ...filesOfClone(repo.commonDir),
  ];
  const secretFiles = existing([
    ...storesOf(repo, env),
    ...secret.map(({ file }) => file),
    ...maybe.filter((path) => holdsSecret(textOf(path))),
  ]);

  // These stand in where there is no sandbox to hide the real ones.
  const folder = join(repo.stateDir, "no-login");
  const own = settings.filter(
    (each) => ["global", "command"].includes(each.scope) && !isSecret(each) && !/^include(if)?\./.test(each.key),
  );
  const lines = [...own.map(({ key, value }) => gitSetting(key, value)), gitSetting("credential.helper", "")];
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `gitconfig.${process.pid}`), lines.join(""));
  renameSync(join(folder, `gitconfig.${process.pid}`), join(folder, "gitconfig"));

  const kept = Object.entries(env).filter(
    ([name, value = ""]) => !variables.includes(name) && !OF_GIT.test(name) && !holdsSecret(value),
  );
  return {
    secretFiles,
    env: {
      ...Object.fromEntries(kept),
      ...Object.fromEntries(secrets.map((value, at) => [maskingVariable(`TOKEN_${at}`, "the forge's login"), value])),
      GIT_CONFIG_GLOBAL: join(folder, "gitconfig"),
      GH_CONFIG_DIR: join(folder, "gh"),
      GLAB_CONFIG_DIR: join(folder, "glab"),
    },
  };
}

export function textOf(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= LARGEST_BYTES ? readFileSync(path, "latin1") : "";
  } catch {
    // What we cannot read, no agent of ours can.
    return "";
  }
}

function settingsOf(repo: Repo): Setting[] {
  const fields = git(repo, ["config", "--list", "--show-scope", "--show-origin", "-z"]).split("\0");
  const settings: Setting[] = [];
  for (let at = 0; at + 2 < fields.length; at += 3) {
    const [scope = "", origin = "", entry = ""] = fields.slice(at, at + 3);
    const [key = "", ...lines] = entry.split("\n");
    const file = origin.startsWith("file:") ? resolve(repo.cwd, origin.slice("file:".length)) : undefined;
    settings.push({ scope, file, key, value: lines.length > 0 ? lines.join("\n") : "true" });
  }
  return settings;
}

/** That of a remote's address, which may be another token for the same forge. A long name with no password is one too. */
function passwordIn({ key, value }: Setting): string[] {
  const [, name = "", password] = /https?:\/\/([^/\s:@]*)(?::([^/\s@]*))?@/.exec(`${key} ${value}`) ?? [];
  return [password, name].flatMap((each) => (each && each.length >= 20 ? each : []));
}

/** Where the forges' programs, git's helpers and the desktop keep logins. */
function storesOf(repo: Repo, env: Environment): (string | undefined)[] {
  const home = homeOf(env);
  const configs = [configOf(env), join(home, ".config"), join(home, "Library/Application Support")];
  const inHome = [".git-credentials", ".git-credential-cache", ".netrc", ".gcm", ".tea", ".local/share/keyrings"];
  return [
    ...configs.flatMap((top) => ["gh", "hub", "glab-cli", "tea", "git/credentials"].map((name) => join(top, name))),
    ...inHome.map((name) => join(home, name)),
    ...[env.GH_CONFIG_DIR, env.GLAB_CONFIG_DIR, env.NETRC, env.VSCODE_GIT_IPC_HANDLE],
    join(env.XDG_CACHE_HOME || join(home, ".cache"), "git/credential"),
    join(repo.commonDir, "glab-cli"),
    // The keyring, where gh keeps its token if it can, answers on the session's bus.
    /^unix:path=([^,;]+)/.exec(env.DBUS_SESSION_BUS_ADDRESS ?? "")?.[1],
    env.XDG_RUNTIME_DIR && join(env.XDG_RUNTIME_DIR, "bus"),
  ];
}

/** A submodule's settings, a hook or a reflog can repeat a remote's address. */
function filesOfClone(dir: string, depth = 0): string[] {
  const skipped = ["objects", "lfs", "refs", "rr-cache", "index", "loop"];
  return readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const path = join(dir, entry.name);
    if (skipped.includes(entry.name) && !/\/logs(\/|$)/.test(dir)) return [];
    return entry.isDirectory() && depth < 8 ? filesOfClone(path, depth + 1) : path;
  });
}
